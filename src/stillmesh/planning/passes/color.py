"""The colour pass.

Reads: the visible batches, the shadow atlas and the lights.
Writes: the picture's colour and depth, within the pass's viewport.
"""

from stillmesh.core.color import Rgba, linear_rgba
from stillmesh.packet.layout import CLEAR_COLOR, CLEAR_DEPTH, TargetKind
from stillmesh.planning.encoding import blocks
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.encoding.variants import PassFeatures, PassKind
from stillmesh.planning.lights.local_lights import bind_local_lights
from stillmesh.planning.output import Output
from stillmesh.planning.passes.context import PassContext
from stillmesh.world.lighting import split_lights


def clear_picture(encoder: Encoder, output: Output, background: Rgba) -> int:
    """The colour target, filled with the background."""
    picture = encoder.target(TargetKind.COLOR, output, output.samples)
    *color, alpha = linear_rgba(background)
    premultiplied = (*(value * alpha for value in color), alpha)
    encoder.begin(picture, (0, 0, *output.size), CLEAR_COLOR, premultiplied)
    return picture


def draw_color(encoder: Encoder, output: Output, context: PassContext, picture: int) -> None:
    visibility, lighting, number = context.visibility, context.lighting, context.number
    view, shadows = visibility.view, visibility.shadows
    grid = bind_local_lights(encoder, lighting, context.quality.lights_per_cell, number)
    features = PassFeatures(
        PassKind.COLOR,
        log_depth=view.log_depth,
        lit=lighting.lit,
        suns=len(split_lights(lighting)[0]),
        shadow_taps=context.quality.shadow_taps if shadows else 0,
        local_lights=grid is not None,
        fog=lighting.fog is not None,
        tone_mapping=lighting.tone_mapping,
        centroid=output.samples > 1,
        # Otherwise the order of drawing would decide where a cut-out's holes are.
        centroid_for_masks=output.samples > 1 and not encoder.profile.centroids_follow_depth,
    )
    encoder.begin(picture, context.area, CLEAR_DEPTH)
    encoder.bind_camera(view, context.role)
    if visibility.lighting is not lighting:
        visibility.lighting = lighting
        visibility.lighting_block = blocks.lighting_block(
            lighting, view, context.camera.up, shadows, grid
        )
    encoder.upload_block("Lighting", number, visibility.lighting_block)
    encoder.draw(visibility.batches, context.drawing(features), ("color", context.role))
