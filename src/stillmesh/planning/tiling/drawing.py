"""The passes that draw a group of views into tiles."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any, NamedTuple

from stillmesh.core.boxes import union
from stillmesh.packet.layout import CLEAR_COLOR, CLEAR_DEPTH, TargetKind
from stillmesh.planning.batching.batch import Batch
from stillmesh.planning.culling.view import View
from stillmesh.planning.encoding import blocks
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.encoding.prelighting import MatteLight, matte_light
from stillmesh.planning.encoding.setups import Drawing
from stillmesh.planning.encoding.variants import Effects, PassFeatures, PassKind, Sensors, Tiles
from stillmesh.planning.lights.local_lights import bind_local_lights
from stillmesh.planning.output import Output
from stillmesh.planning.passes.color import clear_area, clear_picture, color_features
from stillmesh.planning.passes.context import QUALITIES
from stillmesh.planning.residency.needs import Needs
from stillmesh.planning.residency.store import PassNeeds
from stillmesh.planning.sources.source import Placement
from stillmesh.planning.tiling.casters import CasterSearch, TileShadows, common_fit
from stillmesh.planning.tiling.layout import ROW_BITS, TooManyTiles
from stillmesh.planning.tiling.lists import ALONG_Z, bind_views, tile_batches
from stillmesh.planning.tiling.pairs import TileSource
from stillmesh.planning.tiling.shadows import draw_tile_shadows
from stillmesh.planning.tiling.sighting import TileSighting, find_sighting
from stillmesh.planning.tiling.splitting import TileGroup, casts_shadows
from stillmesh.planning.tiling.views import TileViews
from stillmesh.recording.views.flattening import FlatTable
from stillmesh.world.instances.facts import STROKE
from stillmesh.world.lighting import has_following_sun
from stillmesh.world.materials.pixels import PixelCell, Pixels
from stillmesh.world.materials.snapshot import ADDITIVE, EDGED, TRANSMITS

_ROLE = "tiles"


class TilePass(NamedTuple):
    """A group, and what its views see."""

    group: TileGroup
    source: TileSource
    views: TileViews
    seen: TileSighting
    needs: Needs
    shadows: TileShadows | None
    caster_needs: Needs

    @staticmethod
    def of(
        group: TileGroup, flat: FlatTable, source: TileSource, size: tuple[int, int], max_size: int
    ) -> "TilePass":
        """Raises `TooManyTiles` if the group must be divided."""
        if len(flat.views) > 1 << ROW_BITS:
            raise TooManyTiles(len(group.views) // 4)
        source.update(flat.table)
        needs_whole_target = source.items.any_traits & (STROKE | EDGED | TRANSMITS)
        if needs_whole_target or any(map(_reads_its_pixel, flat.table.items.pages)):
            raise TooManyTiles
        views, culling = TileViews(group.cameras, group.origin, size), group.recordings[0].culling
        seen = find_sighting(source, flat.views, views, len(group.views), culling)
        if max(seen.tiling.whole) > max_size:
            raise TooManyTiles(len(group.views) // 2)
        shadows, casters = None, []
        if casts_shadows(lighting := group.passes[0].lighting) and seen.selections:
            atlas = min(QUALITIES[lighting.quality].shadow_atlas, max_size)
            fit = common_fit(views, lighting, seen.contents, atlas, culling.max_distance)
            search = CasterSearch(source, views, fit, culling.max_distance)
            shadows = search.find(flat.views, len(group.views), union(seen.contents), max_size)
            areas = (*shadows.atlas, *shadows.windows.values())
            casters = [selection for each in areas for selection in each.selections]
        needs = Needs(seen.selections, depth_only=False)
        return TilePass(group, source, views, seen, needs, shadows, Needs(casters, depth_only=True))

    def pixels_of(self, cell: PixelCell, draw: int) -> Pixels:
        return self.group.passes[0].calls.history.pixels(cell, 0)

    def images(self) -> set[Pixels]:
        lighting = self.group.passes[0].lighting
        if not lighting.environment:
            return set()
        from stillmesh.planning.effects.scenery import images_for

        return images_for(None, [lighting])

    def pass_needs(self) -> PassNeeds:
        placements = [Placement(self.source, None, 0, 0, 0)]
        areas = self.shadows.atlas if self.shadows else ()
        far = bool(self.group.origin.any()) or any(each.light.is_far for each in areas)
        return PassNeeds(placements, [self.needs, self.caster_needs], self.pixels_of, far)


def draw_tiles(encoder: Encoder, output: Output, tiles: TilePass) -> tuple[int, int]:
    """The targets that hold the pictures and the sensors' images. They may be the same."""
    group, source, views, seen, needs, shadows, caster_needs = tiles
    if shadows:
        draw_tile_shadows(encoder, shadows, caster_needs, tiles.pixels_of)
    output, area = output._replace(size=seen.tiling.whole), (0, 0, *seen.tiling.whole)
    keep_order = group.recordings[0].transparency == "recorded"
    batches, view = tile_batches(encoder, seen.selections, ALONG_Z, keep_order), views.view(0)
    together = Sensors.of(output) if output.samples == 1 and not seen.any_blended else Sensors.NONE
    backgrounds = [each.background for each in group.recordings]
    picture = clear_picture(encoder, output, backgrounds[0], together)
    for background, corner in zip(backgrounds, seen.tiling.corners().tolist(), strict=False):
        if background != backgrounds[0]:
            clear_area(encoder, picture, (*corner, *views.size), background)
    encoder.begin(picture, area, CLEAR_DEPTH)
    differences, local_lights = _bind_views(encoder, tiles, view)

    def draw(features: PassFeatures, some: list[Batch], light: MatteLight | None = None) -> None:
        features = features._replace(log_depth=views.log_depth, tiles=differences)
        drawing = Drawing(view, features, tiles.pixels_of, needs.texture_keys, light)
        encoder.draw(some, drawing, (_ROLE, features.kind))

    lighting = group.passes[0].lighting
    features = color_features(encoder, output, lighting, local_lights)._replace(sensors=together)
    if shadows:
        features = features._replace(shadow_taps=QUALITIES[lighting.quality].shadow_taps)
    if lighting.lit and lighting.environment:
        from stillmesh.planning.effects.scenery import bind_environment

        bind_environment(encoder, lighting.environment, _ROLE)
        features = features._replace(effects=Effects(environment=True))
    draw(features, batches, None if differences.own_suns else matte_light(lighting))
    sensors = picture if together else 0
    if Sensors.of(output) and not together:
        kind = TargetKind.SENSOR_NORMALS if output.normals else TargetKind.SENSOR
        sensors = encoder.target(kind, output)
        encoder.begin(sensors, area, CLEAR_COLOR | CLEAR_DEPTH)
        solid = [each for each in batches if not source.items.traits[each.leaf] & ADDITIVE]
        draw(PassFeatures(PassKind.SENSOR), solid)
    encoder.command("clip_distances", 0)
    encoder.resolve(picture)
    return picture, sensors


def _bind_views(encoder: Encoder, tiles: TilePass, view: View) -> tuple[Tiles, bool]:
    """Bind the cameras and lights. Returns which differ, and whether there are local lights."""
    views, lightings = tiles.views, [each.lighting for each in tiles.group.passes]
    first, up = lightings[0], views.cameras.ups[:, 0].tolist()
    grid = bind_local_lights(encoder, first, QUALITIES[first.quality].lights_per_cell, 0)
    own = []
    turning = not views.is_shared and any(map(has_following_sun, lightings))
    if turning or lightings.count(first) < len(lightings):
        own = [
            blocks.lighting_block(each, views.view(number) if turning else view, up, None, None)
            for number, each in zip(range(len(tiles.group.views)), cycle(lightings))
        ]
    bind_views(encoder, _ROLE, views.table(tiles.seen.tiling, own))
    fit = tiles.shadows.fit if tiles.shadows else None
    encoder.upload_block("Camera", _ROLE, blocks.camera_block(view, views.log_depth))
    encoder.upload_block("Lighting", _ROLE, blocks.lighting_block(first, view, up, fit, grid))
    return Tiles(own_cameras=not views.is_shared, own_suns=bool(own)), grid is not None


def _reads_its_pixel(items: Sequence[Any]) -> bool:
    """Whether a shader of these items uses gl_FragCoord, which its tile would shift."""
    revisions = {part.material.revision for item in items for part in item.levels}
    return any(each and "gl_FragCoord" in each.fragment for each in revisions)
