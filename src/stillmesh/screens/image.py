"""A rendered frame, as arrays."""

import os
from dataclasses import dataclass

from stillmesh.core.arrays import Array
from stillmesh.planning.stats import Stats
from stillmesh.recording.regions import CameraRegion


@dataclass(frozen=True, slots=True, kw_only=True, eq=False, repr=False)
class Image:
    """What `Offscreen.render` returns. Row 0 is the top; arrays that were not asked for are None.

    Attributes:
        color: (H, W, 4) uint8 sRGB with straight alpha.
        depth: (H, W) float32 along the view axis in world units, `inf` where empty. That of a
            fisheye or a panorama is along the ray.
        ids: (H, W) uint32, 0 where empty.
        normals: (H, W, 3) float32 in world space, 0 where empty.
        flow: (H, W, 2) float32 pixels, as x and y: where each pixel's surface was in the previous
            frame, minus where it is now. NaN where there is none.
        stats: The counters of this frame.
    """

    color: Array
    depth: Array | None = None
    ids: Array | None = None
    normals: Array | None = None
    flow: Array | None = None
    stats: Stats
    _regions: tuple[CameraRegion, ...] | None = None

    def boxes(self) -> dict[int, tuple[int, int, int, int]]:
        """The (left, top, right, bottom) of each visible id but 0, the last two exclusive."""
        from stillmesh.screens.labels import boxes_of

        if self.ids is None:
            raise ValueError("This image has no ids to find boxes in. Render it with ids=True.")
        return boxes_of(self.ids)

    def points(self) -> Array:
        """The (H, W, 3) float64 world position of each pixel's surface; NaN where it is empty."""
        from stillmesh.screens.labels import points_of

        if self.depth is None or self._regions is None:
            raise ValueError("This image has no depth from a camera. Render it with depth=True.")
        return points_of(self.depth, self._regions)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the colour image, in the format of the suffix: .png, .jpg, .webp and more.

        A format without alpha, such as JPEG, gets the picture laid over black. If writing fails,
        an older file at `path` is kept.
        """
        from stillmesh.screens.image_files import save_picture

        save_picture(self.color, path)

    def _repr_png_(self) -> bytes:
        from stillmesh.screens.image_files import encode

        return encode(self.color, "PNG")

    def __repr__(self) -> str:
        return f"<Image {self.color.shape[1]}x{self.color.shape[0]}>"
