"""Several meshes that are drawn as one thing."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from stillmesh.core.arrays import Array, read_only
from stillmesh.core.checks import as_number, as_numbers, require_finite
from stillmesh.core.tracking import Tracked, snapshot_of
from stillmesh.core.transforms import AFFINE_SLACK, as_matrices
from stillmesh.world.camera import Camera
from stillmesh.world.instances.pages import FrozenItems, FrozenRows, RowPages, to_records
from stillmesh.world.instances.part import Deformation, Item, Part
from stillmesh.world.instances.rows import Rows
from stillmesh.world.instances.snapshots import SceneIdentity, SceneSnapshot
from stillmesh.world.lighting import PointLight, SpotLight, Sun
from stillmesh.world.meshes.geometry import Geometry, Topology, extras_of
from stillmesh.world.meshes.lod import Lod
from stillmesh.world.meshes.mesh import Mesh, mesh_from
from stillmesh.world.models.bounds import exact_bounds
from stillmesh.world.models.clips import Animation
from stillmesh.world.models.deforming import DeformBounds, deformed_positions
from stillmesh.world.models.pose import Pose, RestPose
from stillmesh.world.models.rig import Deformer, Rig

Light: TypeAlias = Sun | PointLight | SpotLight
_Leaf: TypeAlias = Mesh | Geometry | Lod

# With more rows than this, a model keeps its placements on the GPU, as a scene does.
_RESIDENT_ABOVE = 64
_MOST_NAMES_LISTED = 30


class Model(Tracked[RestPose]):
    """Meshes that are drawn as one thing: a file from `sm.load`, or parts of several materials.

    It follows its meshes, so their edits show in the next frame.

    Args:
        parts: Meshes, geometries or LOD chains, each alone or paired with its position or its 4x4
            matrix.
    """

    def __init__(self, parts: Iterable[_Leaf | tuple[_Leaf, ArrayLike]]) -> None:
        if not isinstance(parts, Iterable) or isinstance(parts, str):
            raise TypeError(
                f"parts is {parts!r:.60}, expected a list of meshes. Files are opened with sm.load."
            )
        numbers: dict[_Leaf, int] = {}
        items, matrices = [], []
        for index, entry in enumerate(parts):
            placed = isinstance(entry, tuple | list) and len(entry) == 2
            part, place = entry if placed else (entry, np.eye(4))  # type: ignore[misc]
            if not isinstance(part, Mesh | Geometry | Lod):
                raise TypeError(
                    f"parts[{index}] is {entry!r:.60}, expected a Mesh, Geometry or Lod, "
                    "alone or paired with a position or a 4x4 matrix."
                )
            items.append(numbers.setdefault(part, len(numbers)))
            name = f"the place of parts[{index}]"
            matrices.append(_check_matrix(as_matrices(place, name), name))
        layout = Rows.from_matrices(np.reshape(matrices, (-1, 4, 4)), np.array(items, np.int32))
        leaves = [mesh_from(part) if isinstance(part, Geometry) else part for part in numbers]
        self._assemble(leaves, Rig(layout, np.zeros(len(layout), np.intp)))

    def _assemble(
        self, leaves: Sequence[Mesh | Lod], rig: Rig, animations: Sequence[Animation] = ()
    ) -> None:
        """`rig.layout.item` indexes `leaves`. A mesh is listed once for each way that it bends."""
        self._leaves, self._rig, self._animations = leaves, rig, tuple(animations)
        self._clips: dict[Any, Animation] = {c.name: c for c in reversed(animations) if c.name}
        self._cameras: tuple[Camera, ...] = ()
        self._lights: tuple[Light, ...] = ()
        (self._rows,), self._joints = rig.place(rig.rest[None])
        self._identity = SceneIdentity()
        self._pages: FrozenRows | None = None
        self._bent: dict[int, tuple[int, Deformation]] = {}  # by item, for a geometry id
        self._reaches: dict[int, DeformBounds] = {}  # by geometry id
        self._bounds: tuple[RestPose, Array] | None = None
        for leaf in leaves:
            self._follow(leaf)

    @property
    def bounds(self) -> Array:
        """The exact (2, 3) minimum and maximum of the vertices, with no clip playing."""
        frozen = self._freeze()
        if self._bounds is None or self._bounds[0] is not frozen:
            self._bounds = frozen, exact_bounds(frozen)
        return self._bounds[1]

    @property
    def triangle_count(self) -> int:
        """How many triangles there are, counting each instance and a LOD chain's finest level."""
        return self._count("triangles")

    @property
    def meshes(self) -> tuple[Mesh, ...]:
        """Each of its meshes once. Edit one, or assign its material, to change the model."""
        chains = (leaf.meshes if isinstance(leaf, Lod) else (leaf,) for leaf in self._leaves)
        return tuple(dict.fromkeys(mesh for chain in chains for mesh in chain))

    @property
    def animations(self) -> tuple[Animation, ...]:
        """The file's clips in its order, each with a `name` and a `duration` in seconds."""
        return self._animations

    @property
    def cameras(self) -> tuple[Camera, ...]:
        """The file's cameras, in the model's space."""
        return self._cameras

    @property
    def lights(self) -> tuple[Light, ...]:
        """The file's lights, exposed for `Lighting(lights=...)`. Suns come first, by brightness."""
        return self._lights

    @cached_property
    def nodes(self) -> Mapping[str, Array]:
        """The read-only 4x4 local matrix of each node at rest, by the names that `pose` takes."""
        rest = read_only(self._rig.rest.copy())
        return MappingProxyType({name: rest[node] for name, node in self._rig.names.items()})

    def pose(
        self,
        clip: str | int | None = None,
        time: float = 0,
        *,
        nodes: Mapping[str, ArrayLike] | None = None,
        loop: bool = True,
    ) -> Pose:
        """The model at one moment: a drawable with `bounds`, which uploads no geometry.

        Args:
            clip: A name, an index or one of `animations`. None leaves the nodes at rest.
            time: Seconds into the clip.
            nodes: 4x4 local matrices by node name, which replace the clip's or the resting ones.
            loop: Whether time wraps around the clip's duration. Otherwise its ends are held.
        """
        animation = None if clip is None else self._find_clip(clip)
        time = as_number(time, "time")
        if loop and animation is not None and animation.duration > 0:
            time %= animation.duration
        return Pose(self, animation, time, None if nodes is None else self._check_nodes(nodes))

    def _find_clip(self, clip: Any) -> Animation:
        clips = self._animations
        if isinstance(clip, str):
            if clip in self._clips:
                return self._clips[clip]
        elif isinstance(clip, int | np.integer):
            if -len(clips) <= clip < len(clips):
                return clips[clip]
        elif not isinstance(clip, Animation):
            raise TypeError(
                f"clip is {clip!r:.60}, expected a name or an index. Time comes second."
            )
        elif clip in clips:
            return clip
        known = _listing([each.name or index for index, each in enumerate(clips)])
        raise ValueError(f"clip is {clip!r}, but the model's clips are: {known}.")

    def _check_nodes(self, nodes: Mapping[str, ArrayLike]) -> dict[int, Array]:
        if not isinstance(nodes, Mapping):
            raise TypeError(f"nodes is {nodes!r:.60}, expected a dict of names and 4x4 matrices.")
        names = self._rig.names
        for name in nodes:
            if name not in names:
                known = _listing(list(names))
                raise ValueError(f"nodes names {name!r}, but the model's nodes are: {known}.")
        return {names[name]: _check_matrix(m, f"nodes[{name!r}]") for name, m in nodes.items()}

    def _count(self, topology: Topology) -> int:
        uses = np.bincount(self._rig.layout.column("item"), minlength=len(self._leaves)).tolist()
        finest = (_item_of(leaf).levels[0].geometry for leaf in self._leaves)
        return sum(
            count * len(geometry.indices)
            for count, geometry in zip(uses, finest, strict=True)
            if extras_of(geometry).topology == topology
        )

    def _snapshot(self) -> RestPose:
        items: list[Item] = [_item_of(leaf) for leaf in self._leaves]
        known, self._reaches, reaches = self._reaches, {}, []
        for deformer in self._rig.deformers:
            (part,) = items[deformer.item].levels
            geometry = part.geometry
            items[deformer.item] = Part(geometry, part.material, self._at_rest(deformer, geometry))
            reach = (
                self._reaches.get(geometry.id) or known.get(geometry.id) or DeformBounds(geometry)
            )
            reaches.append(self._reaches.setdefault(geometry.id, reach))
        group = RestPose(items, self._rows, rig=self._rig, reaches=reaches)
        if len(self._rows) > _RESIDENT_ABOVE:
            if self._pages is None:
                pages = RowPages()
                records = to_records(self._rows, np.arange(len(self._rows)))
                pages.write(pages.allocate(self._rows), records)
                self._pages = pages.freeze()
            group.resident = SceneSnapshot(self._identity, self._pages, FrozenItems.of(group.items))
        return group

    def _at_rest(self, deformer: Deformer, geometry: Geometry) -> Deformation:
        item, skin, targets = deformer
        known = self._bent.get(item)
        if known is None or known[0] != geometry.id:
            joints = None if skin is None else self._joints[skin][0]
            weights = None if targets is None else self._rig.weights[targets].astype(np.float32)
            points = deformed_positions(geometry, joints, weights)
            box = (*points.min(axis=0).tolist(), *points.max(axis=0).tolist())
            known = self._bent[item] = geometry.id, Deformation(box, joints, weights)
        return known[1]

    def __reduce__(self) -> tuple[Any, ...]:
        parts = self._leaves, self._rig, self._animations, self._cameras, self._lights
        return assemble_model, (*parts, type(self))

    def __repr__(self) -> str:
        counts = f"{len(self.meshes)} meshes, {self.triangle_count} triangles"
        return f"<Model: {counts}, {len(self._animations)} clips>"


def assemble_model(
    leaves: Sequence[Mesh | Lod],
    rig: Rig,
    animations: Sequence[Animation] = (),
    cameras: Sequence[Camera] = (),
    lights: Sequence[Light] = (),
    cls: type[Model] = Model,
) -> Model:
    """A model from checked parts, as a file reader has them. `rig.layout.item` indexes `leaves`."""
    model = cls.__new__(cls)
    model._assemble(leaves, rig, animations)
    set_cameras_and_lights(model, cameras, lights)
    return model


def set_cameras_and_lights(
    model: Model, cameras: Sequence[Camera], lights: Sequence[Light]
) -> None:
    """For a reader that needs the model's bounds before it can place them."""
    model._cameras, model._lights = tuple(cameras), tuple(lights)


def _item_of(leaf: Mesh | Lod) -> Item:
    return snapshot_of(cast(Tracked[Item], leaf))


def _check_matrix(value: Any, name: str) -> Array:
    matrix = as_numbers(value, name).astype(np.float64)
    if matrix.shape != (4, 4):
        raise ValueError(f"{name} has shape {matrix.shape}, expected (4, 4).")
    require_finite(matrix, name)
    x, y, z, w = matrix[3].tolist()
    if abs(x) + abs(y) + abs(z) + abs(w - 1) > AFFINE_SLACK:
        raise ValueError(
            f"{name} has the last row {[x, y, z, w]}, expected [0, 0, 0, 1]. "
            "The translation goes in the last column, so perhaps transpose it."
        )
    return matrix


def _listing(names: Sequence[object]) -> str:
    more = len(names) - _MOST_NAMES_LISTED
    shown = ", ".join(map(repr, names[:_MOST_NAMES_LISTED])) or "none"
    return f"{shown} and {more} more" if more > 0 else shown
