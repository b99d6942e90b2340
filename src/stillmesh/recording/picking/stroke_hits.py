"""Which of the points or lines of one part lies under a pixel, as wide as they are drawn."""

from typing import NamedTuple

import numpy as np

from stillmesh.algorithms.raycast import box_spans
from stillmesh.core.arrays import Array, ranges
from stillmesh.core.boxes import place_boxes
from stillmesh.core.color import to_bytes
from stillmesh.recording.cuts import Cuts, are_kept
from stillmesh.world.camera import Camera, Lens, axes_of, lens_of, measures_along_ray, model_of
from stillmesh.world.instances.part import Part
from stillmesh.world.instances.rows import Rows
from stillmesh.world.meshes.geometry import extras_of

_ROUND_ABOVE = 2.5  # pixels; smaller points are squares, as in surface.frag


class Pointer(NamedTuple):
    """A pixel of one camera's picture."""

    camera: Camera
    pixel: tuple[float, float]
    size: tuple[int, int]
    cuts: Cuts

    def lengths(self, depths: Array, pixels: float) -> Array:
        """How long so many pixels are in the world, at some depths."""
        lens = lens_of(self.camera, self.size[0] / self.size[1])
        length = 2 * pixels / min(lens.scale_x * self.size[0], lens.scale_y * self.size[1])
        return length * (np.ones_like(depths) if self.camera.height else depths)

    def padded(self, boxes: Array, pixels: float) -> Array:
        """(6, N) boxes in the world, larger by at least so many pixels on every side."""
        eye = np.array(self.camera.position)[:, None]
        with np.errstate(invalid="ignore"):  # empty places of a hierarchy are infinite
            farthest = np.linalg.norm(np.maximum(eye - boxes[:3], boxes[3:] - eye), axis=0)
            padding = np.nan_to_num(self.lengths(farthest, pixels), posinf=0)
        return np.concatenate([boxes[:3] - padding, boxes[3:] + padding])


class StrokeHit(NamedTuple):
    """A point of a cloud, or a place on a segment."""

    point: Array
    distance: float  # along the pixel's ray
    lifted: float  # the same, less the lift that keeps it in front of a surface that it lies on


def stroke_hit(part: Part, row: Rows, pointer: Pointer) -> StrokeHit | None:
    """The nearest under the pointer, for the instance that one row places."""
    params = part.material.params
    if params.blend == "add" or params.casts_shadows == "only":
        return None
    pointer = _in_face(pointer) if model_of(pointer.camera) else pointer
    camera = pointer.camera
    is_cloud = extras_of(part.geometry).topology == "points"
    points, vertices = (_on_points if is_cloud else _on_lines)(part, row, pointer)
    forward = -axes_of(camera)[2]
    depths = (points - camera.position) @ forward
    kept = (depths >= (camera.near or 0)) & (depths <= (camera.far or np.inf))
    kept &= are_kept(pointer.cuts, points)
    if params.blend != "opaque":
        colors = part.geometry.colors
        alpha = params.color[3] * (1 if colors is None else to_bytes(colors[vertices])[:, 3] / 255)
        kept &= alpha >= params.alpha_cutoff if params.blend == "mask" else alpha > 0
    if not kept.any():
        return None
    nearest = np.flatnonzero(kept)[depths[kept].argmin()]
    depth = depths[nearest]
    lift = float(pointer.lengths(depth, part.stroke + 2))
    lift = lift if camera.height else min(lift, 0.05 * depth)  # as `sm_lift` in surface.vert
    depth_per_step = float(camera.ray(pointer.pixel, pointer.size)[1] @ forward)
    distance, lifted = (float(each / depth_per_step) for each in (depth, depth - lift))
    return StrokeHit(points[nearest], distance, lifted)


def _in_face(pointer: Pointer) -> Pointer:
    """The same ray through the face of a cube that holds it, as a lens is drawn.

    Lines are straight there, and nothing in view lies behind the camera.
    """
    camera, (width, height) = pointer.camera, pointer.size
    origin, direction = camera.ray(pointer.pixel, pointer.size)
    axes, lens = axes_of(camera), lens_of(camera, width / height)
    along = axes @ direction
    axis = int(np.abs(along).argmax())
    to_face_depth = abs(along[axis]) / (1 if measures_along_ray(camera) else -along[2])
    near, far = (plane and plane * to_face_depth for plane in (camera.near, camera.far))
    focal = max(lens.scale_x * width, lens.scale_y * height)
    face = Camera(
        *(origin, origin + axes[axis] * np.sign(along[axis])),
        up=axes[axis - 1],
        near=near,
        far=far,
        _lens=Lens(focal / width, focal / height),
    )
    x, y = face.project(origin + direction, pointer.size).tolist()
    return pointer._replace(camera=face, pixel=(x, y))


def _on_points(part: Part, row: Rows, pointer: Pointer) -> tuple[Array, Array]:
    """The world positions and the numbers of the points whose discs cover the pixel."""
    geometry, chunks = part.geometry, extras_of(part.geometry).chunks
    assert chunks
    origin, direction = pointer.camera.ray(pointer.pixel, pointer.size)
    boxes = pointer.padded(place_boxes(chunks.boxes, row.linear, row.translation), part.stroke + 1)
    enter, leave = box_spans(boxes, origin[:, None], direction[:, None])
    met = (enter <= leave) & (leave >= 0)
    vertices = geometry.indices.ravel()[ranges(chunks.starts[met], chunks.counts[met])]
    points = _placed(geometry.positions[vertices], row)
    offsets = np.abs(pointer.camera.project(points, pointer.size) - pointer.pixel)
    away = np.hypot(*offsets.T) if part.stroke > _ROUND_ABOVE else offsets.max(axis=1)
    covers = away <= max(part.stroke, 1) / 2
    return points[covers], vertices[covers]


def _on_lines(part: Part, row: Rows, pointer: Pointer) -> tuple[Array, Array]:
    """Where segments pass under the pixel, and the number of the nearer end of each."""
    camera, segments = pointer.camera, part.geometry.indices
    ends = _placed(part.geometry.positions[segments.T], row)
    depths = (ends - camera.position) @ -axes_of(camera)[2]
    weights = np.ones_like(depths)
    with np.errstate(all="ignore"):  # a segment that is behind the eye, or has no length, is NaN
        if not camera.height:
            weights = np.maximum(depths, 1e-6 * depths.max(axis=0))
            cut = np.where(weights > depths, (weights - depths) / (depths[::-1] - depths), 0)
            ends = ends + cut[..., None] * (ends[::-1] - ends)
        first, second = (camera.project(each, pointer.size) - pointer.pixel for each in ends)
        along = second - first
        shares = -(first * along).sum(axis=1) / (along * along).sum(axis=1)
        if extras_of(part.geometry).is_strip:  # whose corners are filled in
            shares = np.clip(shares, 0, 1)
        away = np.hypot(*(first + shares[:, None] * along).T)
    met = (away <= part.stroke / 2) & (shares >= 0) & (shares <= 1) & (weights > 0).all(axis=0)
    (start, end), (near, far), shares = ends[:, met], weights[:, met], shares[met]
    shares = shares * near / (shares * near + (1 - shares) * far)  # undoes the perspective
    return start + shares[:, None] * (end - start), np.where(shares < 0.5, *segments[met].T)


def _placed(points: Array, row: Rows) -> Array:
    turned = points if row.linear is None else points @ row.linear[:, :, 0].T.astype(np.float64)
    placed: Array = turned + row.translation[:, 0].astype(np.float64)
    return placed
