"""Putting the sensors' images together from those of a frame's separate passes and their faces."""

from collections.abc import Callable, Collection

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.planning.channels import CHANNELS, empty_image
from stillmesh.planning.lenses.depths import depths_along_rays
from stillmesh.planning.lenses.subviews import SeparatePass, Subview
from stillmesh.planning.output import Targets
from stillmesh.world.camera import opencv_axes, to_pixels
from stillmesh.world.unprojecting import camera_points

Read = Callable[[Targets, str], Array]  # gives an image from the top down
_SAME_DEPTH = 1e-4  # a scene's root is applied with other rounding when its rows are drawn again
_PIXELS_AT_ONCE = 1 << 15  # so that the arrays of each step stay in the processor's cache


def read_passes(
    passes: list[SeparatePass], size: tuple[int, int], names: Collection[str], read: Read
) -> dict[str, Array]:
    """Where passes overlap, a pixel is that of the last one which has a surface there."""
    if len(passes) == 1 and passes[0].region.area == (0, 0, *size):
        return _read_pass(passes[0], names, read)
    images = {name: empty_image(name, size[::-1]) for name in names}
    for separate in passes:
        own, (into, out_of) = (
            _read_pass(separate, {*names, "depth"}, read),
            separate.region.overlap(size),
        )
        filled = own["depth"][out_of] < np.inf
        for name in names:
            images[name][into][filled] = own[name][out_of][filled]
    return images


def _read_pass(separate: SeparatePass, names: Collection[str], read: Read) -> dict[str, Array]:
    camera, (_, _, width, height) = separate.region
    needs_depth = "depth" in names or "flow" in names
    wanted = ["depth"] * needs_depth + [name for name in ("ids", "normals") if name in names]
    images: dict[str, Array] = {}
    moved: list[tuple[Array, Array]] = []
    for subview in separate.subviews:
        face = subview.face
        for name in wanted:
            values = drawn = read(subview.targets, name)
            values = values.reshape(-1, *CHANNELS[name].shape)
            if name == "depth" and subview.motion:
                moved.append(_moved_pixels(subview, subview.motion, drawn, read))
            if face:
                is_depth = name == "depth"
                values = depths_along_rays(face, drawn) if is_depth else values.take(face.texels, 0)
                if is_depth and (camera.near or camera.far):  # a plane was followed past them
                    np.clip(values, camera.near, camera.far, out=values, where=values < np.inf)
            if face is None or isinstance(face.rays, slice):
                images[name] = values
            else:
                if name not in images:
                    images[name] = empty_image(name, (width * height,))
                images[name][face.rays] = values
    for name in wanted:
        flat = images[name] if separate.subviews else empty_image(name, (width * height,))
        images[name] = flat.reshape(height, width, *CHANNELS[name].shape)
    if "flow" in names:
        images["flow"] = _flow(separate, images["depth"], moved)
    return {name: images[name] for name in names}


def _moved_pixels(
    subview: Subview, motion: Targets, depth: Array, read: Read
) -> tuple[Array, Array]:
    """The pixels whose surface has moved, and (N, 4): how far back it was, and whether it was."""
    own, depth, face = read(motion, "depth").ravel(), depth.ravel(), subview.face
    texels = np.flatnonzero(own < np.inf)
    pixels = texels = texels[np.abs(own[texels] - depth[texels]) <= _SAME_DEPTH * abs(own[texels])]
    if face:
        is_moved = np.zeros(len(own), bool)
        is_moved[texels] = True
        pixels = np.flatnonzero(is_moved[face.texels])
        texels = face.texels[pixels]
        pixels = pixels if isinstance(face.rays, slice) else face.rays[pixels]
    return pixels, read(motion, "motion").reshape(-1, 4).take(texels, axis=0)


def _flow(separate: SeparatePass, depth: Array, moved: list[tuple[Array, Array]]) -> Array:
    if separate.earlier is None:
        return empty_image("flow", depth.shape)
    (camera, area), (earlier, old_area) = separate.region, separate.earlier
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
