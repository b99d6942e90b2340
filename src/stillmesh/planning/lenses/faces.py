"""Sharing a set of rays among pinhole faces, and finding where in its face each ray lies. Pure."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.world.camera import Camera, Lens, opencv_axes
from stillmesh.world.unprojecting import pixel_rays

# The right, down and forward of each face of a cube, in OpenCV's axes.
_CUBE = np.array(
    [
        [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
        [[-1, 0, 0], [0, 1, 0], [0, 0, -1]],
        [[0, 0, -1], [0, 1, 0], [1, 0, 0]],
        [[0, 0, 1], [0, 1, 0], [-1, 0, 0]],
        [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
        [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
    ],
    np.float32,
)
_WIDEST_LONE_FACE = math.cos(math.radians(60))
_MARGIN = 8  # texels around the rays, for filters and for the slopes of depth
_MOST_TEXELS_A_RAY = 16  # bounds the face of a lens that is nearly 180 degrees wide
# Texels to a pixel at the centre. Looking up the nearest texel moves an edge by half a texel at
# most, and a density that is not whole spreads that error evenly. Smoothing averages several.
_DENSITY, _SMOOTHED_DENSITY = 1.25, 2.0
_TEXELS_A_BEAM, _FEWEST_SCAN_TEXELS, _FINEST_SCAN = 8, 1 << 19, 2048


@dataclass(slots=True, eq=False)
class Face:
    """A pinhole picture, and the rays that are looked up in it."""

    turn: Array  # its right, down and forward in the camera's axes, as rows
    lens: Lens
    size: tuple[int, int]
    focal: float  # in texels
    rays: Array | slice  # which of them all
    places: Array  # (2, N) in texels, from the corner at the top left
    texels: Array  # the one that holds each place, counted along rows from the top
    offsets: Array  # (2, N) from the middle of that texel
    stretch: Array | None  # from the face's depth to the camera's; None where they are the same

    def camera(self, whole: Camera, near: float | None, far: float | None) -> Camera:
        _, down, forward = self.turn @ opencv_axes(whole)
        target = whole.position + forward * math.dist(whole.position, whole.target)
        return Camera(whole.position, target, up=-down, near=near, far=far, _lens=self.lens)


class Faces(NamedTuple):
    """All the faces of one lens at one size, or of one pattern of beams."""

    faces: list[Face]
    density: float  # texels to a pixel


class _Share(NamedTuple):
    """The rays of one face, on the plane at its depth 1."""

    turn: Array
    rays: Array | slice
    plane: Array
    stretch: Array | None


def lens_faces(
    camera: Camera, lens: Lens, size: tuple[int, int], smooth: bool, max_size: int
) -> Faces:
    """Faces that are finer at the camera's centre than a pinhole of its focal length."""
    rays = np.stack(np.broadcast_arrays(*pixel_rays(camera, size))).reshape(3, -1)
    shares = _share_out(rays)
    focal = max(lens.scale_x * size[0], lens.scale_y * size[1]) / 2
    finest = min(
        focal * (_SMOOTHED_DENSITY if smooth else _DENSITY),
        _focal_for(shares, _MOST_TEXELS_A_RAY * rays.shape[1]),
    )
    return Faces([_face(share, finest, max_size) for share in shares], finest / focal)


def beam_faces(directions: Array, max_size: int) -> Faces:
    """Faces for (3, N) unit directions. Few beams still get fine ones, as they cost little."""
    shares = _share_out(directions.astype(np.float32))
    texels = max(_TEXELS_A_BEAM * directions.shape[1], _FEWEST_SCAN_TEXELS)
    focal = min(_focal_for(shares, texels), _FINEST_SCAN)
    return Faces([_face(share, focal, max_size) for share in shares], 1.0)


def _share_out(rays: Array) -> list[_Share]:
    """`rays` are scaled so that a depth of 1 reaches their ends. NaN is no ray."""
    if (rays[2] >= _WIDEST_LONE_FACE).all():
        stretch = None if (rays[2] == 1).all() else 1 / rays[2]
        return [_Share(_CUBE[0], slice(None), rays[:2] / rays[2], stretch)]
    nearest = np.where(np.isnan(rays[0]), -1, np.argmax(_CUBE[:, 2] @ rays, axis=0))
    shares = []
    for number, turn in enumerate(_CUBE):
        if len(own := np.flatnonzero(nearest == number)):
            turned = turn @ rays.take(own, axis=1)
            shares.append(_Share(turn, own, turned[:2] / turned[2], 1 / turned[2]))
    return shares


def _focal_for(shares: list[_Share], texels: int) -> float:
    area = sum(float(np.ptp(share.plane, axis=1).prod()) for share in shares)
    return math.sqrt(texels / area) if area else math.inf


def _face(share: _Share, focal: float, max_size: int) -> Face:
    low, spans = share.plane.min(axis=1), np.ptp(share.plane, axis=1)
    focal = min(focal, (min(max_size, 1 << 14) - 2 * _MARGIN - 2) / max(float(spans.max()), 1e-9))
    width, height = (int(span * focal) + 2 * _MARGIN + 1 for span in spans.tolist())
    center_x, center_y = (_MARGIN + 0.5 - focal * value for value in low.tolist())
    places = share.plane * np.float32(focal) + np.array([[center_x], [center_y]], np.float32)
    column, row = whole = places.astype(np.intp)
    shift = 2 * center_x / width - 1, 1 - 2 * center_y / height
    return Face(
        *(share.turn, Lens(2 * focal / width, 2 * focal / height, *shift), (width, height), focal),
        *(share.rays, places, row * width + column),
        *(places - whole.astype(np.float32) - 0.5, share.stretch),
    )
