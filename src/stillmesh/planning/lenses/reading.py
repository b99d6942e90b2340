"""Putting the sensors' images together from those of a frame's layers and their faces."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.planning.lenses.depths import depths_along_rays
from stillmesh.planning.lenses.layers import Layer, Sheet
from stillmesh.planning.output import Targets
from stillmesh.world.camera import camera_points, opencv_axes, to_pixels

Read = Callable[[Targets, str], Array]  # gives an image from the top down
_EMPTY: dict[str, tuple[Any, tuple[int, ...], float]] = {
    "depth": (np.float32, (), np.inf),
    "ids": (np.uint32, (), 0),
    "normals": (np.float32, (3,), 0),
    "flow": (np.float32, (2,), np.nan),
}
_SAME_DEPTH = 1e-4  # a scene's root is applied with other rounding when its rows are drawn again
_PIXELS_AT_ONCE = 1 << 15  # so that the arrays of each step stay in the processor's cache


def read_layers(
    layers: list[Layer], size: tuple[int, int], names: Collection[str], read: Read
) -> dict[str, Array]:
    """Where layers overlap, a pixel is that of the last one which has a surface there."""
    if len(layers) == 1 and layers[0].sight.area == (0, 0, *size):
        return _read_layer(layers[0], names, read)
    images = {name: _empty(name, size[::-1]) for name in names}
    for layer in layers:
        own, (into, out_of) = _read_layer(layer, {*names, "depth"}, read), layer.sight.windows(size)
        filled = own["depth"][out_of] < np.inf
        for name in names:
            images[name][into][filled] = own[name][out_of][filled]
    return images


def _read_layer(layer: Layer, names: Collection[str], read: Read) -> dict[str, Array]:
    camera, (_, _, width, height) = layer.sight
    needs_depth = "depth" in names or "flow" in names
    wanted = ["depth"] * needs_depth + [name for name in ("ids", "normals") if name in names]
    images: dict[str, Array] = {}
    moved: list[tuple[Array, Array]] = []
    for sheet in layer.sheets:
        face = sheet.face
        for name in wanted:
            values = drawn = read(sheet.targets, name)
            values = values.reshape(-1, *_EMPTY[name][1])
            if name == "depth" and sheet.motion:
                moved.append(_moved_pixels(sheet, sheet.motion, drawn, read))
            if face:
                is_depth = name == "depth"
                values = depths_along_rays(face, drawn) if is_depth else values.take(face.texels, 0)
                if is_depth and (camera.near or camera.far):  # a plane was followed past them
                    np.clip(values, camera.near, camera.far, out=values, where=values < np.inf)
            if face is None or isinstance(face.rays, slice):
                images[name] = values
            else:
                if name not in images:
                    images[name] = _empty(name, (width * height,))
                images[name][face.rays] = values
    for name in wanted:
        flat = images[name] if layer.sheets else _empty(name, (width * height,))
        images[name] = flat.reshape(height, width, *_EMPTY[name][1])
    if "flow" in names:
        images["flow"] = _flow(layer, images["depth"], moved)
    return {name: images[name] for name in names}


def _moved_pixels(sheet: Sheet, motion: Targets, depth: Array, read: Read) -> tuple[Array, Array]:
    """The pixels whose surface has moved, and (N, 4): how far back it was, and whether it was."""
    own, depth, face = read(motion, "depth").ravel(), depth.ravel(), sheet.face
    texels = np.flatnonzero(own < np.inf)
    pixels = texels = texels[np.abs(own[texels] - depth[texels]) <= _SAME_DEPTH * abs(own[texels])]
    if face:
        is_moved = np.zeros(len(own), bool)
        is_moved[texels] = True
        pixels = np.flatnonzero(is_moved[face.texels])
        texels = face.texels[pixels]
        pixels = pixels if isinstance(face.rays, slice) else face.rays[pixels]
    return pixels, read(motion, "motion").reshape(-1, 4).take(texels, axis=0)


def _flow(layer: Layer, depth: Array, moved: list[tuple[Array, Array]]) -> Array:
    if layer.earlier is None:
        return _empty("flow", depth.shape)
    (camera, area), (earlier, old_area) = layer.sight, layer.earlier
    (height, width), axes = depth.shape, opencv_axes(earlier)
    turn = (axes @ opencv_axes(camera).T).tolist()
    shift = (axes @ np.subtract(camera.position, earlier.position)).tolist()
    back = None
    if moved:
        back = np.zeros((3, height, width), np.float32)
        for pixels, motion in moved:
            turned = axes.astype(np.float32) @ motion[:, :3].T
            turned[:, motion[:, 3] < 0.5] = np.nan
            for plane, values in zip(back, turned, strict=True):
                plane.ravel()[pixels] = values
    flow = np.empty((height, width, 2), np.float32)
    left, top = area[0] - old_area[0], area[1] - old_area[1]
    columns, step = np.arange(left, left + width, dtype=np.float32), -(-_PIXELS_AT_ONCE // width)
    rows = np.arange(top, top + height, dtype=np.float32)[:, None]
    for start in range(0, height, step):
        some = slice(start, start + step)
        x, y, z = camera_points(camera, depth, some, turn, shift)
        if back is not None:
            x, y, z = x + back[0, some], y + back[1, some], z + back[2, some]
        across, down = to_pixels(earlier, x, y, z, old_area[2:])
        np.subtract(across, columns, out=flow[some, :, 0])
        np.subtract(down, rows[some], out=flow[some, :, 1])
    return flow


def _empty(name: str, shape: tuple[int, ...]) -> Array:
    dtype, tail, value = _EMPTY[name]
    return np.full(shape + tail, value, dtype)
