"""The object that a frame loop draws into."""

from collections.abc import Iterable
from struct import error as PackError
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from stillmesh.core.checks import as_size, as_tuple, require_choice, require_type
from stillmesh.core.color import ColorLike, Rgba, parse_color
from stillmesh.core.tracking import snapshot_of
from stillmesh.recording import overlay
from stillmesh.recording.annotations import Annotating, Annotations
from stillmesh.recording.content import Bulk, Immediate
from stillmesh.recording.culling import Culling
from stillmesh.recording.cuts import Cuts, check_cuts
from stillmesh.recording.overlaying import Overlaying
from stillmesh.recording.passes import PassRecorder
from stillmesh.recording.picking.search import Hit, pick
from stillmesh.recording.sealed import Recording, Scenery, Transparency
from stillmesh.recording.strokes import POINTS, SEGMENTS, STRIP, stroke_call
from stillmesh.world.camera import Camera
from stillmesh.world.instances.part import Part
from stillmesh.world.instances.placements import plain_positions, read_columns, to_rows
from stillmesh.world.instances.row_recorder import ORIGIN, pack_row
from stillmesh.world.instances.rows import Rows
from stillmesh.world.instances.snapshots import Drawable, freeze
from stillmesh.world.lighting import Lighting
from stillmesh.world.materials.material import Material
from stillmesh.world.materials.texture import Texture
from stillmesh.world.meshes.geometry import Geometry, extras_of
from stillmesh.world.meshes.mesh import Mesh
from stillmesh.world.models.states import check_states

if TYPE_CHECKING:
    from stillmesh.world.environments.environment import Environment

_LIGHTING, _CULLING = Lighting(), Culling()
_ONE = 1


class Frame(Annotating, Overlaying):
    """A recording of what to draw. It holds no GPU state, and later edits do not alter it.

    Any screen may show it any number of times.

    Args:
        camera: With None, a viewer gets its own orbit camera and an image frames the content.
        background: A colour, an `Environment`, or a `Texture` that is stretched over the picture.
        transparency: "sorted" draws blended things last, far to near. "recorded" keeps their order.
            "exact" blends the nearest 8 layers of each pixel in depth order, whatever their meshes.
        clip: Up to eight planes, as (point, normal). What lies on the normal's side of any is left
            out of colour, shadows, sensors and `pick`, in every pass. Annotations are not cut.
    """

    _cuts: Cuts = ()

    def __init__(
        self,
        camera: Camera | None = None,
        *,
        lighting: Lighting = _LIGHTING,
        background: "ColorLike | Environment | Texture" = "#1e222b",
        culling: Culling = _CULLING,
        transparency: Transparency = "sorted",
        clip: Iterable[tuple[ArrayLike, ArrayLike]] | None = None,
    ) -> None:
        self._passes: list[PassRecorder] = []
        self._overlays: list[overlay.Overlay] = []
        self._pick_camera: Camera | None = None
        self._start_pass(PassRecorder(None, None, None))
        self.camera = camera
        self.lighting = lighting
        self.background = background
        self.culling = culling
        self.transparency = transparency
        if clip is not None:
            self.clip = clip

    @property
    def camera(self) -> Camera | None:
        """The camera of the first pass, and of later ones that name none. Assignable."""
        return self._passes[0].camera

    @camera.setter
    def camera(self, camera: Camera | None) -> None:
        require_type(camera, "camera", Camera, optional=True)
        self._passes[0].camera = camera

    @property
    def lighting(self) -> Lighting:
        """The lighting of every pass that names none. Assignable."""
        return self._lighting

    @lighting.setter
    def lighting(self, lighting: Lighting) -> None:
        require_type(lighting, "lighting", Lighting)
        self._lighting = lighting

    @property
    def background(self) -> "Rgba | Environment | Texture":
        """The colour, which may be "transparent", or the image behind everything. Assignable."""
        return self._pictured or self._background

    @background.setter
    def background(self, background: "ColorLike | Environment | Texture") -> None:
        self._pictured: Environment | Texture | None
        self._scenery: Scenery | None
        if type(background) in (str, tuple):
            self._background = parse_color(background, "background")
            self._pictured = self._scenery = None
        else:
            from stillmesh.recording.backgrounds import read_background

            self._background, self._pictured, self._scenery = read_background(background)

    @property
    def culling(self) -> Culling:
        """Assignable."""
        return self._culling

    @culling.setter
    def culling(self, culling: Culling) -> None:
        require_type(culling, "culling", Culling)
        self._culling = culling

    @property
    def transparency(self) -> Transparency:
        """Assignable."""
        return self._transparency

    @transparency.setter
    def transparency(self, transparency: Transparency) -> None:
        require_choice(transparency, "transparency", ("sorted", "recorded", "exact"))
        self._transparency = transparency

    @property
    def clip(self) -> Cuts:
        """The planes that cut the world, as (point, normal). Assignable."""
        return self._cuts

    @clip.setter
    def clip(self, clip: Iterable[tuple[ArrayLike, ArrayLike]] | None) -> None:
        self._cuts = check_cuts(clip)

    def draw(
        self,
        what: Drawable,
        position: ArrayLike = ORIGIN,
        rotation: ArrayLike | None = None,
        scale: ArrayLike = 1,
        matrix: ArrayLike | None = None,
        color: ColorLike | None = None,
        material: Material | None = None,
        id: int = 0,
    ) -> bool:
        """Draw a mesh, geometry, LOD chain, model, pose or scene.

        Args:
            rotation: An (x, y, z, w) quaternion.
            scale: A number or (x, y, z).
            matrix: A 4x4 transform, in place of position, rotation and scale.
            color: Multiplies the surface's own. An alpha below 1 makes the draw blended.
            material: Replaces the materials of `what`.
            id: What id images and `pick` report, from 1 to 2**32 - 1.

        Returns:
            False, with nothing drawn, if the transform is not finite, singular or not affine.
        """
        # `_frozen` is read directly, since a function call would add a third to the cost.
        try:
            frozen = what._frozen
            kind = self._numbers.get(
                frozen if material is None else (frozen, snapshot_of(material).key)
            )
        except AttributeError:
            kind = frozen = None
        if kind is None:
            if material is None and type(frozen) is Part:  # a mesh, for the first time in this pass
                kinds = self._pass.kinds
                kinds.append(frozen)
                kind = self._numbers[frozen] = len(kinds) - 1
            else:
                kind = self._new_kind(what, material)
        if rotation is None and color is None and matrix is None and scale is _ONE:
            # The commonest call, spared a function call and the cost of chained comparisons.
            # Anything odd takes the full path.
            try:
                x, y, z = position.tolist() if type(position) is ndarray else position  # type: ignore[misc, str-unpack]
                if x < 1e30 and y < 1e30 and z < 1e30 and x > -1e30 and y > -1e30 and z > -1e30:  # type: ignore[operator]
                    self._rows += pack_row(kind, id, x, y, z)
                    return True
            except (TypeError, ValueError, PackError):
                pass
        if self._recorder.record(kind, position, rotation, scale, matrix, color, id):
            return True
        self._pass.rejected += 1
        return False

    def draw_many(
        self,
        what: Drawable,
        positions: ArrayLike | None = None,
        *,
        rotations: ArrayLike | None = None,
        scales: ArrayLike | None = None,
        matrices: ArrayLike | None = None,
        colors: ColorLike | None = None,
        material: Material | None = None,
        ids: ArrayLike | None = None,
        views: ArrayLike | None = None,
        joints: ArrayLike | None = None,
        links: Any = None,
    ) -> int:
        """Draw one instance for each row of the arrays, and return how many had good transforms.

        A single value applies to all. `scales` is (N,) or (N, 3); write one (x, y, z) scale for
        all as `[[x, y, z]]`.

        Args:
            views: The one view of `render_many` in which each row appears. Without it, rows appear
                in all. `render`, `pick` and every other screen see view 0.
            joints: For a model, (N, J) values in the order of `model.joints`. `ids` may then be
                (N, L), one for each link. A row that is not finite is left out.
            links: In place of `joints`, (N, L, 4, 4) matrices in the model's space and in the
                order of `model.links`, or a list of `MjData`.
        """
        frozen = freeze(what, material)
        if views is not None or joints is not None or links is not None:
            states = None
            if joints is not None or links is not None:
                states, ids = check_states(freeze(what), joints, links, ids)
            columns = read_columns(positions, rotations, scales, matrices, colors, ids)
            return self._pass.record_rows(frozen, columns, states, views)
        only_positions = rotations is scales is matrices is colors is ids is None
        if only_positions and (plain := plain_positions(positions)) is not None:
            self._pass.record_unplaced(Bulk(frozen, Rows(plain.copy())))
            return int(plain.shape[1])
        columns = read_columns(positions, rotations, scales, matrices, colors, ids)
        rows, good = to_rows(columns.spread(1 if columns.count is None else columns.count))
        if good is not None:
            self._pass.rejected += len(rows) - int(good.sum())
            rows = rows.take(np.flatnonzero(good))
        if len(rows):
            self._pass.record_unplaced(Bulk(frozen, rows))
        return len(rows)

    def draw_immediate(
        self,
        mesh: Mesh | Geometry,
        position: ArrayLike = ORIGIN,
        rotation: ArrayLike | None = None,
        scale: ArrayLike = 1,
        matrix: ArrayLike | None = None,
        color: ColorLike | None = None,
        material: Material | None = None,
        id: int = 0,
    ) -> bool:
        """Like `draw`, but its vertices are streamed each frame, and no opaque draw passes it."""
        part = freeze(mesh, material)
        if not isinstance(part, Part):
            raise TypeError(f"mesh is {mesh!r:.60}, expected a Mesh or Geometry. Use draw for it.")
        if extras_of(part.geometry).is_sensed:  # `lines` and `points` are the calls that stream
            return self.draw(mesh, position, rotation, scale, matrix, color, material, id)
        kind = self._numbers.get(("immediate", part.key))
        if kind is None:
            kind = self._numbers["immediate", part.key] = self._pass.add_kind(Immediate(part))
        good = self._recorder.record(kind, position, rotation, scale, matrix, color, id)
        self._pass.rejected += not good
        return good

    def lines(
        self,
        points: ArrayLike,
        color: ColorLike = "white",
        width: float = 1,
        *,
        strip: bool = False,
        annotation: bool = False,
    ) -> None:
        """Draw unlit segments in the world, `width` logical pixels wide.

        Args:
            points: (N, 2, 3) or (2N, 3) ends; with `strip`, the (N, 3) points of one joined line.
            color: One for all, for each segment or for each point.
            annotation: Leave them out of framing, and out of the colour with `overlays=False`.
        """
        shape = STRIP if strip else SEGMENTS
        if annotation:
            self._annotations().strokes.append(stroke_call(0, shape, points, color, width))
        else:
            self._pass.record_stroke(shape, points, color, width)

    def points(
        self,
        positions: ArrayLike,
        color: ColorLike = "white",
        size: float = 4,
        *,
        annotation: bool = False,
    ) -> None:
        """Draw unlit round dots at (N, 3) positions, `size` logical pixels across.

        Args:
            annotation: As for `lines`.
        """
        if annotation:
            self._annotations().strokes.append(stroke_call(0, POINTS, positions, color, size))
        else:
            self._pass.record_stroke(POINTS, positions, color, size)

    def begin_pass(
        self,
        *,
        camera: Camera | None = None,
        lighting: Lighting | None = None,
        viewport: ArrayLike | None = None,
    ) -> None:
        """Send the following draws to a new pass, which clears the depth of its viewport.

        Args:
            viewport: (x, y, width, height) in logical pixels from the top left; the default is all.
        """
        require_type(camera, "camera", Camera, optional=True)
        require_type(lighting, "lighting", Lighting, optional=True)
        area: Any = None if viewport is None else as_tuple(viewport, "viewport", 4)
        if area and (min(area[2:]) < 1 or max(map(abs, area)) > 1e6):
            raise ValueError(f"viewport is {area}, expected (x, y, width, height) in pixels.")
        self._start_pass(PassRecorder(camera, lighting, area))

    def pick(
        self, pixel: ArrayLike, size: tuple[int, int], camera: Camera | None = None
    ) -> Hit | None:
        """The `id`, `point` and `distance` of the surface under a pixel, or None if there is none.

        Args:
            pixel: (x, y) from the top left, in a picture of `size`.
            camera: Replaces the first pass's, as it does in `show`.
        """
        require_type(camera, "camera", Camera, optional=True)
        x, y = as_tuple(pixel, "pixel", 2)
        if camera is None and self.camera is None:
            camera = self._pick_camera
        return pick(seal(self), (x, y), as_size(size), camera)

    def _annotations(self) -> Annotations:
        self._pass.annotations = self._pass.annotations or Annotations([], [], [], [])
        return self._pass.annotations

    def _start_pass(self, recorder: PassRecorder) -> None:
        self._passes.append(recorder)
        self._aim_at(recorder)

    def _aim_at(self, recorder: PassRecorder) -> None:
        self._pass = recorder
        self._numbers, self._recorder = recorder.history.numbers, recorder.recorder
        self._rows = recorder.recorder.rows

    def _new_kind(self, what: Drawable, material: Material | None) -> int:
        frozen = freeze(what, material)
        own = what._frozen
        key = own if material is None else (own, snapshot_of(material).key)
        if key in self._numbers:
            return self._numbers[key]
        kind = self._pass.add_kind(frozen)
        if own is not None:  # None only if another thread has just changed it
            self._numbers[key] = kind
        return kind

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_numbers": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._aim_at(self._passes[-1])


def seal(frame: Frame) -> Recording:
    """An immutable copy of what has been recorded so far, for a screen to plan."""
    passes = [recorder.seal(frame._lighting) for recorder in frame._passes]
    overlays = tuple(frame._overlays)
    return Recording(
        tuple(passes),
        overlays,
        frame._background,
        frame._culling,
        frame._transparency,
        frame._cuts,
        frame._scenery,
    )


def set_pick_camera(frame: Frame, camera: Camera | None) -> None:
    """Name the camera that `pick` looks through when neither it nor the frame has one."""
    frame._pick_camera = camera
