"""The passes that draw a group of views into tiles."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from stillmesh.packet.layout import CLEAR_COLOR, CLEAR_DEPTH, TargetKind, TextureFormat
from stillmesh.planning.batching.batch import Batch, DrawMode
from stillmesh.planning.batching.order import make_batches
from stillmesh.planning.culling.view import View
from stillmesh.planning.encoding import blocks
from stillmesh.planning.encoding.draw_list import Drawing
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.encoding.prelighting import MatteLight, matte_light
from stillmesh.planning.encoding.variants import PassFeatures, PassKind, Sensors, Tiles
from stillmesh.planning.lights.local_lights import bind_local_lights
from stillmesh.planning.output import Output
from stillmesh.planning.passes.color import clear_area, clear_picture, color_features
from stillmesh.planning.passes.context import QUALITIES
from stillmesh.planning.residency.channel import DataTexture, HostChannel
from stillmesh.planning.residency.needs import Needs
from stillmesh.planning.residency.store import PassNeeds
from stillmesh.planning.residency.textures import UNIT_OF
from stillmesh.planning.sources.source import Placement
from stillmesh.planning.tiling.layout import CROSSES, ROW_BITS, VIEW_BITS, TooManyTiles
from stillmesh.planning.tiling.sighting import TileSighting, TileSource, sight
from stillmesh.planning.tiling.splitting import TileGroup
from stillmesh.planning.tiling.views import TileViews
from stillmesh.recording.views.flattening import FlatTable
from stillmesh.world.camera import Lens
from stillmesh.world.instances.facts import STROKE
from stillmesh.world.lighting import has_following_sun
from stillmesh.world.materials.pixels import PixelCell, Pixels
from stillmesh.world.materials.snapshot import ADDITIVE

# Batches are sorted as if by this view, along whose axis the entries' depths are laid.
_ALONG_Z = View(np.zeros(3), np.diag([-1.0, 1, -1]), Lens(1, 1), True, (1, 1), 1.0, np.zeros(3))
# With fewer geometries than this, each is one instanced call, however few the views are.
_FEWEST_TO_MERGE = 64
_ROLE = "tiles"


class TilePass(NamedTuple):
    """A group, and what its views see."""

    group: TileGroup
    source: TileSource
    views: TileViews
    seen: TileSighting
    needs: Needs

    @staticmethod
    def of(
        group: TileGroup, flat: FlatTable, source: TileSource, size: tuple[int, int], max_size: int
    ) -> "TilePass":
        """Raises `TooManyTiles` if the group must be divided."""
        if len(flat.views) > 1 << ROW_BITS:
            raise TooManyTiles(len(group.views) // 4)
        source.update(flat.table)
        if source.items.any_traits & STROKE or any(map(_reads_its_pixel, flat.table.items.pages)):
            raise TooManyTiles
        views = TileViews(group.cameras, group.origin, size)
        seen = sight(source, flat.views, views, len(group.views), group.recordings[0].culling)
        if max(seen.tiling.whole) > max_size:
            raise TooManyTiles(len(group.views) // 2)
        return TilePass(group, source, views, seen, Needs(seen.selections, depth_only=False))

    def pixels_of(self, cell: PixelCell, draw: int) -> Pixels:
        return self.group.passes[0].calls.history.pixels(cell, 0)

    def pass_needs(self) -> PassNeeds:
        placements = [Placement(self.source, None, 0, 0, 0)]
        return PassNeeds(placements, [self.needs], self.pixels_of, bool(self.group.origin.any()))


def draw_tiles(encoder: Encoder, output: Output, tiles: TilePass) -> tuple[int, int]:
    """The targets that hold the pictures and the sensors' images. They may be the same."""
    group, source, views, seen, needs = tiles
    output, area = output._replace(size=seen.tiling.whole), (0, 0, *seen.tiling.whole)
    batches, view = _batches(encoder, tiles), views.view(0)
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
    table = encoder.transient.get("views", _vectors)
    table.upload(views.table(tiles.seen.tiling, own))
    encoder.bind_texture(UNIT_OF["views"], table.id)
    encoder.upload_block("Camera", _ROLE, blocks.camera_block(view, views.log_depth))
    encoder.upload_block("Lighting", _ROLE, blocks.lighting_block(first, view, up, None, grid))
    return Tiles(own_cameras=not views.is_shared, own_suns=bool(own)), grid is not None


def _batches(encoder: Encoder, tiles: TilePass) -> list[Batch]:
    batches = make_batches(
        tiles.seen.selections,
        encoder.residency.storage_of,
        _ALONG_Z,
        keep_blended_order=tiles.group.recordings[0].transparency == "recorded",
        most_pulled_triangles=encoder.profile.most_pulled_triangles,
        merge=int(np.count_nonzero(tiles.source.items.instances)) >= _FEWEST_TO_MERGE,
    )
    placed = tiles.source.placed_items()
    for batch in batches:
        entries = np.asarray(batch.rows)
        items = placed[entries & (1 << ROW_BITS) - 1]
        batch.uniform = bool(items.min() == items.max())
        # Clipping slows a software driver by a tenth, so it is on only where it is needed.
        batch.clipped = bool(entries.max() >= CROSSES)
        if batch.mode is DrawMode.INSTANCED:  # it is also quicker when it fills tile after tile
            views = (entries >> ROW_BITS & (1 << VIEW_BITS) - 1).astype(np.uint16)
            batch.rows = entries[views.argsort(kind="stable")]
    return batches


def _reads_its_pixel(items: Sequence[Any]) -> bool:
    """Whether a shader of these items uses gl_FragCoord, which its tile would shift."""
    revisions = {part.material.revision for item in items for part in item.levels}
    return any(each and "gl_FragCoord" in each.fragment for each in revisions)


def _vectors(channel: HostChannel) -> DataTexture:
    return DataTexture(channel, TextureFormat.VECTORS)
