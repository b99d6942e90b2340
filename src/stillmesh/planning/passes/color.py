"""The colour pass.

Reads: the visible batches, the shadow atlas and the lights.
Writes: the picture's colour and depth, within the pass's viewport; and perhaps the sensors' images.
"""

from stillmesh.core.color import Rgba, linear_rgba
from stillmesh.packet.layout import CLEAR_COLOR, CLEAR_DEPTH, TargetKind
from stillmesh.planning.encoding import blocks
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.encoding.variants import PassFeatures, PassKind, Sensors
from stillmesh.planning.lights.local_lights import bind_local_lights
from stillmesh.planning.output import Output
from stillmesh.planning.passes.context import PassContext
from stillmesh.world.lighting import Lighting, has_following_sun, split_lights

_KINDS = {
    Sensors.NONE: TargetKind.COLOR,
    Sensors.DEPTH: TargetKind.COLOR_DEPTH,
    Sensors.IDS: TargetKind.COLOR_SENSOR,
    Sensors.NORMALS: TargetKind.COLOR_SENSOR_NORMALS,
}


def clear_picture(
    encoder: Encoder, output: Output, background: Rgba, sensors: Sensors = Sensors.NONE
) -> int:
    """The colour target, filled with the background."""
    picture = encoder.target(_KINDS[sensors], output, output.samples)
    clear_area(encoder, picture, (0, 0, *output.size), background)
    return picture


def clear_area(encoder: Encoder, picture: int, area: tuple[int, ...], background: Rgba) -> None:
    *color, alpha = linear_rgba(background)
    encoder.begin(picture, area, CLEAR_COLOR, (*(value * alpha for value in color), alpha))


def color_features(
    encoder: Encoder, output: Output, lighting: Lighting, local_lights: bool
) -> PassFeatures:
    """Those that do not depend on the view."""
    return PassFeatures(
        PassKind.COLOR,
        lit=lighting.lit,
        suns=len(split_lights(lighting)[0]),
        local_lights=local_lights,
        fog=lighting.fog is not None,
        tone_mapping=lighting.tone_mapping,
        centroid=output.samples > 1,
        # Otherwise the order of drawing would decide where a cut-out's holes are.
        centroid_for_masks=output.samples > 1 and not encoder.profile.centroids_follow_depth,
    )


def begin_color(
    encoder: Encoder, output: Output, context: PassContext, picture: int, with_sensors: bool
) -> PassFeatures:
    """Clear the pass's depth, and bind its camera and lights."""
    visibility, lighting, number = context.visibility, context.lighting, context.number
    view, shadows = visibility.view, visibility.shadows
    grid = bind_local_lights(encoder, lighting, context.quality.lights_per_cell, number)
    steered = context.viewpoint.steerable and has_following_sun(lighting)
    features = color_features(encoder, output, lighting, grid is not None)._replace(
        steered_suns=steered,
        eye_dome=lighting.eye_dome > 0,
        log_depth=view.log_depth,
        reach=view.reach is not None,
        shadow_taps=context.quality.shadow_taps if shadows else 0,
    )
    if with_sensors:  # one program serves any choice of them, as a target drops what it lacks
        features = features._replace(sensors=Sensors.NORMALS)
    encoder.begin(picture, context.area, CLEAR_DEPTH)
    encoder.bind_camera(view, context.role)
    if visibility.lighting is not lighting:
        visibility.lighting = lighting
        visibility.lighting_block = blocks.lighting_block(
            lighting, view, context.camera.up, shadows, grid, steered=steered
        )
    encoder.upload_block("Lighting", number, visibility.lighting_block)
    return features
