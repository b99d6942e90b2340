"""The shadow pass of a group of views.

Reads: the casters that `casters.py` found.
Writes: the atlas, unless it holds the same already, and every view's windows; and binds both.
"""

from collections.abc import Hashable

import numpy as np

from stillmesh.packet.layout import CLEAR_DEPTH, WINDOWS_BLOCK, TargetKind
from stillmesh.planning.encoding import blocks
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.encoding.setups import Drawing
from stillmesh.planning.encoding.variants import PassFeatures, PassKind, Tiles
from stillmesh.planning.residency.needs import Needs, PixelsOf
from stillmesh.planning.residency.textures import UNIT_OF
from stillmesh.planning.tiling.casters import FILTER_REACH, ShadowArea, TileShadows
from stillmesh.planning.tiling.lists import bind_views, tile_batches

_CASTING = PassFeatures(PassKind.DEPTH, two_sided=True, tiles=Tiles())
_SIZE_STEP = 512  # so that casters which move a little do not need a new target


def draw_tile_shadows(
    encoder: Encoder, shadows: TileShadows, needs: Needs, pixels_of: PixelsOf
) -> None:
    def draw(target: int, area: ShadowArea, role: Hashable) -> None:
        encoder.begin(target, (*area.corner, *area.tiling.whole), CLEAR_DEPTH)
        bind_views(encoder, role, area.tiling.table())
        encoder.upload_block("Camera", role, blocks.camera_block(area.light))
        drawing = Drawing(area.light, _CASTING, pixels_of, needs.texture_keys)
        encoder.draw(tile_batches(encoder, area.selections, None), drawing, role)

    fit = shadows.fit
    atlas = encoder.targets.get("tile atlas", TargetKind.SHADOW, (fit.atlas, fit.atlas))
    setting = fit.cascades, fit.axes.tobytes(), encoder.residency.programs.version
    contents = setting, shadows.stamp, set(needs.texture_keys)
    if atlas.contents != contents:
        atlas.contents = contents
        for number, area in enumerate(shadows.atlas):
            draw(atlas.id, area, ("tile atlas", number))
    target = atlas.id
    if shadows.windows:
        width, height = (-(-side // _SIZE_STEP) * _SIZE_STEP for side in shadows.windows_size)
        target = encoder.targets.get("tile windows", TargetKind.SHADOW, (width, height)).id
        for number, area in shadows.windows.items():
            draw(target, area, ("tile windows", number))
    encoder.bind_texture(UNIT_OF["shadow_map"], atlas.id)
    encoder.bind_texture(UNIT_OF["shadow_windows"], target)
    encoder.upload_block(WINDOWS_BLOCK, "tiles", _windows_block(shadows))


def _windows_block(shadows: TileShadows) -> bytes:
    """The block that shadow.glsl declares."""
    bounds, places, columns = np.zeros((4, 4)), np.zeros((4, 4)), np.ones((1, 4))
    for number, (_, corner, tiling, _, low) in shadows.windows.items():
        bounds[number] = (*np.add(low, FILTER_REACH), *np.add(low, tiling.size) - FILTER_REACH)
        places[number] = (*np.subtract(corner, low) + tiling.gutter, *tiling.pitch)
        columns[0, number] = tiling.columns
    return np.concatenate([bounds, places, columns], dtype=np.float32).tobytes()
