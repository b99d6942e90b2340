"""Where a picture is taken from."""

import math
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from stillmesh.core.arrays import Array, Vector
from stillmesh.core.boxes import corners
from stillmesh.core.checks import (
    as_direction,
    as_flag,
    as_number,
    as_numbers,
    as_positive,
    as_size,
    as_vector,
    require_finite,
    store,
)

if TYPE_CHECKING:
    from stillmesh.world.lenses import LensModel

_TO_OPENCV = np.array([[1.0], [-1.0], [-1.0]])
_CHECKED_PLACES = np.mgrid[-1:1:17j, -1:1:17j].reshape(2, -1)


class Lens(NamedTuple):
    """Maps view space to -1..1: x * scale_x + y * skew and y * scale_y, over depth, plus shift."""

    scale_x: float
    scale_y: float
    shift_x: float = 0.0
    shift_y: float = 0.0
    skew: float = 0.0

    def plane_at(self, across: Array, upward: Array) -> tuple[Array, Array]:
        """The x and y over depth, in OpenCV's axes, that it maps to a place."""
        y = (self.shift_y - upward) / self.scale_y
        return (across - self.shift_x + (y * self.skew if self.skew else 0)) / self.scale_x, y


@dataclass(frozen=True, init=False)
class Camera:
    """A perspective camera at `position` that looks at `target`.

    Pixels are (x, y) from the top left, and whole numbers are pixel centres, as in OpenCV.

    Attributes:
        up: The direction that is up in the picture.
        fov: The vertical field of view in degrees.
        near: The nearest depth drawn. None fits it to the content.
        far: The farthest depth drawn. None fits it to the content.
        height: How much of the world an orthographic camera spans; None for perspective.
    """

    position: Vector
    target: Vector
    _: KW_ONLY
    up: Vector
    fov: float
    near: float | None
    far: float | None
    height: float | None
    _lens: Lens | None = field(repr=False)
    _model: "LensModel | None" = field(repr=False)

    def __init__(
        self,
        position: ArrayLike,
        target: ArrayLike,
        *,
        up: ArrayLike = (0, 1, 0),
        fov: float = 60,
        near: float | None = None,
        far: float | None = None,
        height: float | None = None,
        _lens: Lens | None = None,
        _model: "LensModel | None" = None,
    ) -> None:
        check_plane = as_positive if height is None else as_number
        store(
            self,
            position=as_vector(position, "position"),
            target=as_vector(target, "target"),
            up=as_direction(up, "up"),
            fov=as_number(fov, "fov"),
            near=None if near is None else check_plane(near, "near"),
            far=None if far is None else check_plane(far, "far"),
            height=None if height is None else as_positive(height, "height"),
            _lens=_lens,
            _model=_model,
        )
        if self.position == self.target:
            raise ValueError(f"position and target are both {self.position}. Move them apart.")
        if not 0 < fov < 180:
            raise ValueError(f"fov is {fov}, expected degrees between 0 and 180.")
        if near is not None and far is not None and near >= far:
            raise ValueError(f"near is {near} and far is {far}. Make far the larger.")

    @classmethod
    def orthographic(
        cls,
        position: ArrayLike,
        target: ArrayLike,
        *,
        height: float,
        up: ArrayLike = (0, 1, 0),
        near: float | None = None,
        far: float | None = None,
    ) -> "Camera":
        """A camera without perspective that spans `height` world units from top to bottom."""
        return cls(
            position, target, up=up, near=near, far=far, height=as_positive(height, "height")
        )

    @classmethod
    def from_intrinsics(
        cls,
        K: ArrayLike,
        size: tuple[int, int],
        world_to_camera: ArrayLike,
        *,
        distortion: ArrayLike | None = None,
        fisheye: bool = False,
        near: float | None = None,
        far: float | None = None,
    ) -> "Camera":
        """A calibrated camera in OpenCV's terms: x right, y down, z forward.

        Args:
            K: The 3x3 camera matrix, in pixels. Other image sizes scale it.
            size: The (width, height) that K was calibrated for.
            world_to_camera: A rigid 4x4 or 3x4 transform.
            distortion: OpenCV's 4, 5 or 8 coefficients: k1, k2, p1, p2, k3, k4, k5, k6.
            fisheye: Use `cv2.fisheye`'s model, whose distortion is k1 to k4. Depth, `near` and
                `far` are then along the ray.
        """
        width, height = as_size(size)
        matrix, pose = as_numbers(K, "K"), as_numbers(world_to_camera, "world_to_camera")
        require_finite(matrix, "K")
        require_finite(pose, "world_to_camera")
        if matrix.shape != (3, 3) or min(matrix[0, 0], matrix[1, 1]) <= 0 or matrix[2, :2].any():
            raise ValueError(
                f"K is {matrix.tolist()}, expected [[fx, 0, cx], [0, fy, cy], [0, 0, 1]] "
                "with fx and fy above 0."
            )
        if pose.shape not in ((4, 4), (3, 4)):
            raise ValueError(f"world_to_camera has shape {pose.shape}, expected (4, 4) or (3, 4).")
        axes = pose[:3, :3].astype(np.float64)
        rigid = np.allclose(axes @ axes.T, np.eye(3), atol=1e-3) and np.linalg.det(axes) > 0
        if not rigid or pose[3:, :3].any():
            raise ValueError(
                f"world_to_camera is {pose.tolist()}, expected a rotation with the translation in "
                "the last column. Remove any scale or mirror, or transpose it."
            )
        (fx, skew, cx), (_, fy, cy), _ = matrix.tolist()
        shift = (2 * cx + 1) / width - 1, 1 - (2 * cy + 1) / height
        lens = Lens(2 * fx / width, 2 * fy / height, *shift, -2 * skew / width)
        position = np.linalg.solve(axes, -pose[:3, 3].astype(np.float64))
        fov = math.degrees(2 * math.atan(1 / lens.scale_y))
        fisheye = as_flag(fisheye, "fisheye")
        model = None
        if fisheye or distortion is not None:
            from stillmesh.world.lenses import calibrated_model

            model = calibrated_model(distortion, fisheye, np.array(lens.plane_at(*_CHECKED_PLACES)))
        target, up = position + axes[2], -axes[1]
        return cls(position, target, up=up, fov=fov, near=near, far=far, _lens=lens, _model=model)

    @classmethod
    def panorama(
        cls, position: ArrayLike, target: ArrayLike, *, up: ArrayLike = (0, 1, 0)
    ) -> "Camera":
        """A camera that sees all directions, equirectangular, with `target` in the middle.

        Its pixels are square in a picture twice as wide as high. Its depth is along the ray.
        """
        from stillmesh.world.lenses import Panorama

        lens = Lens(1 / math.pi, 2 / math.pi)
        return cls(position, target, up=up, _lens=lens, _model=Panorama())

    @classmethod
    def framing(
        cls,
        bounds: ArrayLike,
        *,
        direction: ArrayLike | None = None,
        up: ArrayLike = (0, 1, 0),
        fov: float = 40,
        aspect: float = 1,
    ) -> "Camera":
        """A camera that sees all of a (2, 3) box.

        Args:
            direction: The way it looks. The default is from the front, right and above.
            aspect: The width over the height of the picture.
        """
        box = as_numbers(bounds, "bounds").astype(np.float64)
        if box.shape != (2, 3):
            raise ValueError(f"bounds has shape {box.shape}, expected (2, 3): minimum and maximum.")
        require_finite(box, "bounds")
        if direction is None:
            upward = np.array(as_direction(up, "up"))
            front = (0, -1, 0) if abs(upward[2]) > abs(upward[1]) else (0, 0, 1)
            right, above, back = axes_of(cls(front, (0, 0, 0), up=up))
            direction = -(0.55 * right + 0.45 * above + back)
        aim = cls((0, 0, 0), as_direction(direction, "direction"), up=up, fov=fov)
        axes, lens = axes_of(aim), lens_of(aim, as_positive(aspect, "aspect"))
        center = box.mean(axis=0)
        x, y, z = axes @ (corners(box.ravel()) - center).T
        margin = 1.12
        distance = (margin * np.maximum(abs(x) * lens.scale_x, abs(y) * lens.scale_y) + z).max()
        distance = max(distance, 1.2 * z.max(), 1e-9 * abs(center).max())
        if (box[0] == box[1]).all():
            distance = 1.0
        return cls(center + axes[2] * distance, center, up=up, fov=fov)

    @property
    def world_to_camera(self) -> Array:
        """The 4x4 transform into OpenCV's camera axes, as `from_intrinsics` takes it."""
        matrix, axes = np.eye(4), opencv_axes(self)
        matrix[:3, :3], matrix[:3, 3] = axes, -axes @ self.position
        return matrix

    def intrinsics(self, size: tuple[int, int]) -> Array:
        """The 3x3 camera matrix for a picture of (width, height), as `from_intrinsics` takes it."""
        width, height = as_size(size)
        if self.height or (self._model and not hasattr(self._model, "coefficients")):
            raise ValueError(
                f"{'An orthographic camera' if self.height else 'A panorama'} has no camera "
                "matrix. Use project and ray instead."
            )
        sx, sy, cx, cy, skew = lens_of(self, width / height)
        across = sx * width, -skew * width + 0.0, (1 + cx) * width - 1
        doubled = across, (0, sy * height, (1 - cy) * height - 1), (0, 0, 2)
        matrix: Array = np.array(doubled) / 2
        return matrix

    def project(self, points: ArrayLike, size: tuple[int, int]) -> Array:
        """The (..., 2) pixels of (..., 3) world points; NaN for those behind the camera or lens."""
        size, world = as_size(size), as_numbers(points, "points")
        if world.shape[-1:] != (3,):
            raise ValueError(f"points has shape {world.shape}, expected (3,) or (N, 3).")
        x, y, z = np.moveaxis((world - np.array(self.position)) @ opencv_axes(self).T, -1, 0)
        pixels: Array = np.stack(to_pixels(self, x, y, z, size), axis=-1)
        return pixels

    def ray(self, pixel: ArrayLike, size: tuple[int, int]) -> tuple[Array, Array]:
        """The (..., 3) origins and unit directions of the rays through (..., 2) pixels.

        A direction is NaN outside a fisheye's image circle.
        """
        width, height = as_size(size)
        pixels = as_numbers(pixel, "pixel").astype(np.float64)
        if pixels.shape[-1:] != (2,):
            raise ValueError(f"pixel has shape {pixels.shape}, expected (x, y) or (N, 2).")
        lens = lens_of(self, width / height)
        x, y, z = rays_through(lens, self._model, pixels[..., :1], pixels[..., 1:], (width, height))
        right, down, forward = opencv_axes(self)
        sideways = x * right + y * down
        still = np.zeros_like(sideways)
        if self.height:
            return sideways + self.position, still + forward
        directions: Array = sideways + z * forward
        directions /= np.linalg.norm(directions, axis=-1, keepdims=True)
        return still + self.position, directions


def axes_of(camera: Camera) -> Array:
    """The picture's right, up and backward directions, as rows."""
    back = _unit([p - t for p, t in zip(camera.position, camera.target, strict=True)])
    right = _cross(_unit(camera.up), back)
    if math.hypot(*right) < 1e-9:  # looking along `up`: keep +X to the right where possible
        right = _cross(back, _cross((1, 0, 0) if abs(back[0]) < 0.9 else (0, 0, 1), back))
    right = _unit(right)
    return np.array([right, _cross(back, right), back])


def lens_of(camera: Camera, aspect: float) -> Lens:
    scale = 2 / camera.height if camera.height else 1 / math.tan(math.radians(camera.fov) / 2)
    return camera._lens or Lens(scale / aspect, scale)


def opencv_axes(camera: Camera) -> Array:
    """The picture's right, down and forward directions, as rows."""
    axes: Array = axes_of(camera) * _TO_OPENCV
    return axes


def model_of(camera: Camera) -> "LensModel | None":
    """How its lens bends straight lines; None if it does not."""
    return camera._model


def measures_along_ray(camera: Camera) -> bool:
    return camera._model is not None and camera._model.measures_along_ray


def to_pixels(
    camera: Camera, x: Array, y: Array, z: Array, size: tuple[int, int]
) -> tuple[Array, Array]:
    """The columns and rows of points in the camera's OpenCV axes."""
    (width, height), (sx, sy, cx, cy, skew) = size, lens_of(camera, size[0] / size[1])
    if camera._model:
        x, y = camera._model.to_plane(x, y, z)
    elif not camera.height:
        z = np.where(z > 0, z, np.nan)
        x, y = x / z, y / z
    if skew:
        x = x - y * (skew / sx)
    columns = x * (sx * width / 2) + ((1 + cx) * width - 1) / 2
    return columns, y * (sy * height / 2) + ((1 - cy) * height - 1) / 2


def rays_through(
    lens: Lens, model: "LensModel | None", columns: Array, rows: Array, size: tuple[int, int]
) -> tuple[Array, Array, Array]:
    """The x, y and z in OpenCV's axes of some pixels' points at depth 1."""
    x, y = lens.plane_at((2 * columns + 1) / size[0] - 1, 1 - (2 * rows + 1) / size[1])
    return model.to_ray(x, y) if model else (x, y, np.ones((1,) * x.ndim))


def _unit(vector: Any) -> Vector:
    length = math.hypot(*vector)
    return vector[0] / length, vector[1] / length, vector[2] / length


def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
