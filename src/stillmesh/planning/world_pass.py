"""Planning one 3D pass: what it sees, its shadows and lights, and its draws."""

import math
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from stillmesh.packet.layout import CLEAR_DEPTH, MAIN_CAMERA_ID, TargetKind, TextureFormat
from stillmesh.planning import blocks, occlusion
from stillmesh.planning.batching import Batch, make_batches
from stillmesh.planning.detail import choose_levels
from stillmesh.planning.encoder import Encoder
from stillmesh.planning.light_grid import LightGrid, build_grid
from stillmesh.planning.output import Delivery, Output
from stillmesh.planning.residency.holding import Holding
from stillmesh.planning.residency.link import Block, DataTexture, Link, Target
from stillmesh.planning.residency.textures import UNIT_OF
from stillmesh.planning.shadows import ShadowFit, fit_shadows
from stillmesh.planning.sources import SceneSource
from stillmesh.planning.variants import Purpose, Setting
from stillmesh.planning.view import View
from stillmesh.planning.visibility import Region, Selection, select
from stillmesh.processing.arrays import Array
from stillmesh.processing.boxes import distances_to, union
from stillmesh.recording.passes import RecordedPass
from stillmesh.recording.sealed import Recording
from stillmesh.world.camera import Camera
from stillmesh.world.item_table import ADDITIVE, CASTS, SHADOW_ONLY, STROKE
from stillmesh.world.lighting import Sun


class Quality(NamedTuple):
    shadow_atlas: int
    shadow_taps: int  # along each axis
    lights_per_cell: int


QUALITIES = {
    "low": Quality(1024, 1, 4),
    "medium": Quality(2048, 2, 64),
    "high": Quality(4096, 3, 512),
}
_LONGEST_LIST = {Delivery.DIRECT: 4096, Delivery.WIRE: 768, Delivery.REPLAY: 768}


class _ShadowMap(Target):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.contents: dict[int, Hashable] = {}  # what each cascade was last drawn from


class _HeldLights:
    def __init__(self, link: Link) -> None:
        self.key: Any = None
        self.grid: LightGrid | None = None
        self.lights = DataTexture(link, TextureFormat.VECTORS)
        self.cells = DataTexture(link, TextureFormat.WORDS)

    def delete(self) -> None:
        self.lights.delete()
        self.cells.delete()


class _HeldPayoff(occlusion.Payoff):
    def delete(self) -> None:
        """It has nothing on the host."""


class WorldPass:
    def __init__(
        self,
        encoder: Encoder,
        recording: Recording,
        output: Output,
        number: int,
        recorded: RecordedPass,
        camera: Camera,
        holdings: list[Holding],
        steerable: bool,
    ) -> None:
        self.area = _area(recorded, output)
        self.view = View.of(camera, self.area[2:], output.scale)
        self._encoder, self._scratch = encoder, encoder.residency.scratch
        self._recording, self._output, self._number = recording, output, number
        self._lighting, self._camera, self._steerable = recorded.lighting, camera, steerable
        self._holdings = {h.source: h for h in holdings if h.source.box is not None}
        boxes = [source.box for source in self._holdings]
        self.content = union(np.array(boxes).T) if boxes else None
        self.view.fit_depth(camera, self.content, self._boxes_within)
        self._selections: list[Selection] = []
        self._batches: list[Batch] = []

    def find_visible(self, samples: int) -> None:
        """This may send and read back a packet, so every pass does it before any draws."""
        view, culling = self.view, self._recording.culling
        far = bool(view.origin.any())
        for holding in self._holdings.values():
            holding.upload_table(far)
        margin = 1 + max((source.items.widest_stroke for source in self._holdings), default=0)
        culls = culling.frustum and not self._steerable
        found = self._select(view.planes(margin) if culls else None, remember=True)
        stats = self._encoder.link.stats
        stats.culled += sum(s.count for s in self._holdings) - sum(s.instances for s in found)
        self._selections = _with_traits(found, unwanted=SHADOW_ONLY)
        has_scene = any(isinstance(source, SceneSource) for source in self._holdings)
        if culling.occlusion and has_scene and self._output.read:
            self._drop_hidden(samples)

    def draw_shadows(self) -> ShadowFit | None:
        lighting, sun = self._lighting, self._lighting.sun
        if not (lighting.lit and sun and sun.shadows and self.content is not None):
            return None
        encoder, view, culling = self._encoder, self.view, self._recording.culling
        atlas = min(QUALITIES[lighting.quality].shadow_atlas, encoder.link.capabilities.max_size)
        ends = view.far, lighting.fog and lighting.fog.end, culling.max_distance
        reach = None if self._steerable else min(end for end in ends if end)
        fit = fit_shadows(np.array(sun.direction), self.content, atlas, self._camera, view, reach)
        shadow_map = self._scratch.get(("shadows", self._number), _ShadowMap)
        is_new = shadow_map.shape(TargetKind.SHADOW, (atlas, atlas))
        if is_new or self._output.delivery is Delivery.REPLAY:
            shadow_map.contents = {}
        casters = self._caster_key()
        kept, shadow_map.contents = shadow_map.contents, {}
        for number, cascade in enumerate(fit.cascades):
            shadow_map.contents[number] = casters, sun.direction, cascade
            if kept.get(number) == shadow_map.contents[number]:
                continue
            light, role = fit.view(cascade), ("shadow", self._number, number)
            found = self._select(light.planes() if culling.frustum else None, remember=False)
            batches = make_batches(_with_traits(found, wanted=CASTS), self._storage, None)
            encoder.begin(shadow_map.id, (*cascade.corner, *light.size), CLEAR_DEPTH)
            encoder.show_block("Camera", role, blocks.camera_block(light))
            encoder.draw(
                batches, self._holdings, light, Setting(Purpose.DEPTH, two_sided=True), role
            )
        encoder.bind_texture(UNIT_OF["shadow_map"], shadow_map.id)
        return fit

    def draw_color(self, target: int, shadows: ShadowFit | None) -> None:
        encoder, view, lighting = self._encoder, self.view, self._lighting
        grid = self._light_grid() if lighting.lit else None
        setting = Setting(
            Purpose.COLOR,
            log_depth=view.log_depth,
            lit=lighting.lit,
            suns=len(blocks.suns_of(lighting)),
            shadow_taps=QUALITIES[lighting.quality].shadow_taps if shadows else 0,
            local_lights=grid is not None,
            fog=lighting.fog is not None,
            tone_mapping=lighting.tone_mapping,
        )
        encoder.begin(target, self.area, CLEAR_DEPTH)
        self._bind_camera()
        data = blocks.lighting_block(lighting, view, self._camera.up, shadows, grid)
        encoder.show_block("Lighting", self._number, data)
        # Over a wire, an order that holds still is worth more, until the eye is among the objects.
        near_first = self._output.delivery is Delivery.DIRECT or (
            self.content is not None and not distances_to(self.content[:, None], view.eye)[0]
        )
        self._batches = make_batches(
            self._selections,
            self._storage,
            view,
            near_first=near_first,
            keep_blended_order=self._recording.transparency == "recorded",
        )
        encoder.draw(self._batches, self._holdings, view, setting, ("color", self._number))

    def draw_sensors(self, target: int) -> None:
        """In the picture's own order, so that equal depths go to the same surface in both."""
        self._encoder.begin(target, self.area, CLEAR_DEPTH)
        self._bind_camera()
        solid = [
            b for b in self._batches if not b.source.items.traits[b.leaf] & (STROKE | ADDITIVE)
        ]
        # With the same batches, the picture's lists serve again and nothing more is sent.
        role = "color" if len(solid) == len(self._batches) else "sensor", self._number
        setting = Setting(Purpose.SENSOR, log_depth=self.view.log_depth)
        self._encoder.draw(solid, self._holdings, self.view, setting, role)

    def _storage(self, source: Any) -> Any:
        return self._holdings[source].storage()

    def _boxes_within(self, reach: float) -> Array:
        found = [source.boxes_within(self.view.eye, reach) for source in self._holdings]
        return np.concatenate([np.zeros((6, 0)), *found], axis=1)

    def _bind_camera(self) -> None:
        data = blocks.camera_block(self.view)
        if self._number:
            self._encoder.show_block("Camera", self._number, data)
        else:  # always sent, since a player may have steered it
            self._encoder.bind_block("Camera", Block(self._encoder.link, MAIN_CAMERA_ID).show(data))

    def _select(self, planes: Array | None, *, remember: bool) -> list[Selection]:
        max_distance = None if self._steerable else self._recording.culling.max_distance
        region = Region(planes, self.view.eye, max_distance, _LONGEST_LIST[self._output.delivery])
        found = []
        for source, holding in self._holdings.items():
            for selection in select(source, region):
                if not self._steerable:
                    selection, levels = choose_levels(selection, self.view, holding.levels)
                    if remember and levels is not None:
                        holding.levels = levels
                found.append(selection)
        return found

    def _drop_hidden(self, samples: int) -> None:
        view, output = self.view, self._output
        payoff = self._scratch.get(("payoff", self._number), lambda _: _HeldPayoff())
        if not payoff.is_due():
            return
        overhead = occlusion.overhead(view, output.software)
        outlines = occlusion.outlines(self._selections, view, 2 * overhead)
        if not outlines:
            return
        occluders = occlusion.choose_occluders(outlines)
        gain = -overhead
        if occluders:
            tile = occlusion.tile_size(view)
            depths = occlusion.FarthestDepths(self._probe(occluders, samples, tile))
            shown = {}
            for outline in outlines:
                hidden = depths.hides(outline, tile)
                selection = outline.selection
                shown[id(selection)] = selection.where(~hidden)
                self._encoder.link.stats.culled += (
                    selection.instances - shown[id(selection)].instances
                )
                gain += outline.triangles[hidden].sum() - 0.15 * outline.triangles.sum()
            self._selections = [shown.get(id(s), s) for s in self._selections]
        payoff.note(gain > 0)

    def _probe(self, occluders: list[Selection], samples: int, tile: int) -> Array:
        """Draw the occluders' depth, and read back the farthest of each tile."""
        encoder, view = self._encoder, self.view
        depth = self._scratch.get(("probe", view.size), Target)
        depth.shape(TargetKind.DEPTH, view.size, samples)
        encoder.begin(depth.id, (0, 0, *view.size), CLEAR_DEPTH)
        self._bind_camera()
        batches = make_batches(occluders, self._storage, view)
        encoder.draw(batches, self._holdings, view, Setting(Purpose.DEPTH), ("probe", self._number))
        size = math.ceil(view.size[0] / tile), math.ceil(view.size[1] / tile)
        tiles = self._scratch.get(("tiles", size), Target)
        tiles.shape(TargetKind.FLOAT, size)
        encoder.begin(tiles.id, (0, 0, *size), 0)
        program = encoder.residency.programs.simple(
            "fill.vert", "farthest.frag", SAMPLES=samples, TILE=tile
        )
        encoder.use(program, 0, 0)
        encoder.command("state", 0, False, False, False, False)
        encoder.command("values", view.size[0] - 1, view.size[1] - 1, 0, 0, 0, 0, 0, 0)
        encoder.bind_texture(UNIT_OF["picture"], depth.id)
        encoder.call("fill")
        encoder.flush(ends_frame=False)
        assert self._output.read
        return self._output.read(tiles.id)[..., 0]

    def _caster_key(self) -> Hashable:
        """Equal for as long as the casters would draw the same shadow map."""
        casting = [h for s, h in self._holdings.items() if (s.items.traits & CASTS).any()]
        key: list[Hashable] = [(h.id, h.source.version, h.tail) for h in casting]
        key += self._encoder.residency.programs.version, self._recording.culling
        chooses = any(h.source.items.width > 1 for h in casting)
        if chooses or self._recording.culling.max_distance is not None:
            key += self._camera, self.view.size
        return tuple(key)

    def _light_grid(self) -> LightGrid | None:
        lighting = self._lighting
        if not lighting.lights:
            return None
        held = self._scratch.get(("lights", self._number), _HeldLights)
        key = lighting.lights, lighting.quality
        if key != held.key:
            local = [light for light in lighting.lights if not isinstance(light, Sun)]
            held.key, held.grid = key, None
            if local:
                held.grid = build_grid(local, QUALITIES[lighting.quality].lights_per_cell)
                held.lights.show(held.grid.lights.view(np.uint32))
                held.cells.show(held.grid.words)
        if held.grid:
            self._encoder.bind_texture(UNIT_OF["lights"], held.lights.id)
            self._encoder.bind_texture(UNIT_OF["light_grid"], held.cells.id)
        return held.grid


def _with_traits(found: list[Selection], wanted: int = 0, unwanted: int = 0) -> list[Selection]:
    """The entries that have a geometry, all `wanted` traits and no `unwanted` one."""
    kept = []
    for selection in found:
        items = selection.source.items
        fits = (items.traits & (wanted | unwanted) == wanted) & (items.geometry != 0)
        kept.append(selection.where(fits[selection.leaf]))
    return kept


def _area(recorded: RecordedPass, output: Output) -> tuple[int, int, int, int]:
    """A pass's viewport in pixels, from the bottom left."""
    if recorded.viewport is None:
        return 0, 0, *output.size
    x, y, width, height = recorded.viewport
    left, top, right, bottom = (round(v * output.scale) for v in (x, y, x + width, y + height))
    return left, output.size[1] - bottom, max(1, right - left), max(1, bottom - top)
