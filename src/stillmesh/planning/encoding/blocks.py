"""The contents of uniform blocks."""

import math
from array import array
from itertools import accumulate
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array, Vector
from stillmesh.core.color import Rgba, linear_rgba
from stillmesh.packet.layout import BLOCKS, OPTIONAL_BLOCKS
from stillmesh.planning.culling.view import View, origin_near
from stillmesh.planning.lights.cascades import ShadowFit
from stillmesh.planning.lights.light_grid import GridShape
from stillmesh.planning.residency.records import pack_materials
from stillmesh.recording.cuts import MOST_CUTS, Cuts, unit_normal
from stillmesh.world.instances.rows import Rows
from stillmesh.world.lighting import Lighting, direction_of, split_lights
from stillmesh.world.materials.layers import LAYER_MAPS
from stillmesh.world.materials.snapshot import MAPS, MaterialSnapshot


def _layout(members: dict[str, int]) -> tuple[dict[str, int], int]:
    *starts, size = (4 * vectors for vectors in accumulate(members.values(), initial=0))
    return dict(zip(members, starts, strict=True)), size


_LAYOUTS = {name: _layout(members) for name, members in (BLOCKS | OPTIONAL_BLOCKS).items()}


def pack_block(name: str, **members: Any) -> bytes:
    """Members are flat runs of numbers. Whatever is left out or left short is zero."""
    starts, size = _LAYOUTS[name]
    numbers = [0.0] * size
    for member, values in members.items():
        values = values.ravel().tolist() if isinstance(values, np.ndarray) else values
        numbers[starts[member] : starts[member] + len(values)] = values
    return array("f", numbers).tobytes()


def camera_block(view: View, log_depth: bool = False) -> bytes:
    """With `log_depth`, it serves logarithmic depth even if the view has no need of that."""
    spread = 1 / math.log2(view.far / view.near) if log_depth or view.log_depth else 0
    least, most = view.reach or (0, 0)
    return pack_block(
        "Camera",
        clip=[value for column in zip(*view.clip_rows(), strict=True) for value in column],
        eye=(*(view.eye - view.origin).tolist(), view.orthographic),
        origin=(*view.origin.tolist(), least),
        forward=(*view.forward.tolist(), most),
        viewport=(*view.size, view.scale),
        depth=(view.near, view.far, spread),
    )


def ambient_of(lighting: Lighting) -> Vector:
    """As a linear colour."""
    ambient: Any = lighting.ambient
    return linear_rgba(ambient)[:3] if isinstance(ambient, tuple) else (ambient,) * 3


def lighting_block(
    lighting: Lighting,
    view: View,
    up: Any,
    shadows: ShadowFit | None,
    grid: GridShape | None,
    *,
    steered: bool = False,
) -> bytes:
    """With `steered`, suns that follow the camera stay in its space, since a player moves it."""
    members: dict[str, Any] = {"sun_directions": [], "sun_colors": [], "up": _unit(up)}
    for sun in split_lights(lighting)[0]:
        is_left_to_shader = steered and sun.follows_camera
        x, y, z, _ = _unit(sun.direction if is_left_to_shader else direction_of(sun, view.axes))
        members["sun_directions"] += -x, -y, -z, is_left_to_shader
        members["sun_colors"] += [value * sun.intensity for value in linear_rgba(sun.color)]
    members["ambient"] = (*ambient_of(lighting), lighting.exposure)
    members["eye_dome"] = (lighting.eye_dome,)
    if fog := lighting.fog:
        members.update(
            fog_color=linear_rgba(fog.color), fog_range=(fog.start, 1 / (fog.end - fog.start))
        )
    if shadows:
        atlas, cascades, origin = shadows.atlas, shadows.cascades, shadows.axes @ view.origin
        sizes = 1 / atlas, cascades[0].pixels / atlas, len(cascades)
        members.update(
            shadow_axes=np.column_stack([shadows.axes, sizes]),
            cascade_centers=np.array(
                [(*(c.center - origin), c.width / c.pixels) for c in cascades]
            ),
            cascade_scales=np.array(
                [(1 / c.width, 1 / c.depth, *np.divide(c.corner, atlas)) for c in cascades]
            ),
        )
        radius = math.radians(lighting.sun.angular_diameter if lighting.sun else 0) / 2
        members["fog_range"] = (*members.get("fog_range", (0, 0)), math.tan(radius))
    if grid:
        members.update(
            grid_corner=(*(grid.corner - view.origin), 1 / grid.cell), grid_size=grid.size
        )
    return pack_block("Lighting", **members)


def material_block(material: MaterialSnapshot, stroke: float) -> bytes:
    rows: list[float] = []
    for name in MAPS:
        sampling = material.maps[name].sampling if name in material.maps else None
        transform = sampling.transform if sampling else (0.0,) * 6
        uv_set, taps = (sampling.uv_set, sampling.most_taps) if sampling else (0, 0)
        rows += (*transform[:3], uv_set, *transform[3:], taps)
    color, emissive, surface, sheen = pack_materials([material])[0].tolist()
    return pack_block(
        "Material",
        color=color,
        emissive=emissive,
        surface=surface,
        sheen=sheen,
        stroke=(stroke,),
        edges=linear_rgba(material.params.edges) if material.params.edges else (),
        uv_rows=rows,
    )


def layers_block(material: MaterialSnapshot) -> bytes:
    assert material.layers
    rows = np.zeros((len(LAYER_MAPS), 8), np.float32)
    for row, name in zip(rows, LAYER_MAPS, strict=True):
        if name in material.maps:
            *_, uv_set, transform, strength = material.maps[name].sampling
            row[:] = (*transform[:3], uv_set, *transform[3:], strength)
    return material.layers.numbers + rows.tobytes()


def custom_block(material: MaterialSnapshot) -> bytes:
    """A shader's uniforms: one vec4 for each number or vector, and for each row of the rest."""
    vectors: list[float] = []
    for shape, numbers in material.values.values():
        width = shape[-1] if shape else 1
        for start in range(0, len(numbers), width):
            vectors += (*numbers[start : start + width], *(0.0,) * (4 - width))
    return np.array(vectors, np.float32).tobytes()


def cuts_block(cuts: Cuts, view: View) -> bytes:
    planes = np.zeros((MOST_CUTS, 4), np.float32)
    for plane, (point, normal) in zip(planes, cuts, strict=False):
        unit, nearby = unit_normal(normal), np.subtract(point, view.origin)
        # Moved by a few roundings, so that a face which lies in the plane stays whole.
        plane[:] = (*unit, -(unit @ nearby) - 1e-6 * (np.abs(unit) @ np.abs(nearby)))
    return planes.tobytes()


def scene_origin(root: Rows, view: View) -> Array:
    """The point of a placed scene's own space that its positions are made relative to."""
    linear = root.column("linear")[:, :, 0].astype(np.float64)
    return origin_near(np.linalg.lstsq(linear, view.eye - root.translation[:, 0])[0], 1.0)


def root_block(root: Rows, view: View, origin: Array) -> bytes:
    linear = root.column("linear")[:, :, 0].astype(np.float64)
    columns = np.zeros((4, 4))
    columns[:3, :3], columns[3, :3] = (
        linear.T,
        linear @ origin + root.translation[:, 0] - view.origin,
    )
    red, green, blue, alpha = (root.column("tint").view(np.uint8) / 255).tolist()
    tint: Rgba = red, green, blue, alpha
    high, low = divmod(int(root.column("id")[0]), 1 << 16)
    return pack_block(
        "Root",
        root_columns=columns,
        root_origin=origin,
        root_tint=linear_rgba(tint),
        root_id=(low, high),
    )


def _unit(vector: Any) -> list[float]:
    length = math.hypot(*vector)
    return [*(value / length for value in vector), 0.0]
