"""Many rendered views, as arrays."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, SupportsIndex, overload

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.checks import require_type
from stillmesh.errors import LimitError
from stillmesh.planning.channels import CHANNELS
from stillmesh.planning.stats import Stats
from stillmesh.recording.regions import CameraRegion
from stillmesh.recording.views.cameras import Cameras
from stillmesh.screens.image import Image


@dataclass(frozen=True, slots=True)
class TileCamera:
    """The camera of one view in a group. It becomes a `Camera` only if that view is asked for."""

    cameras: Cameras
    number: int


@dataclass(frozen=True, slots=True, kw_only=True, eq=False, repr=False)
class Images:
    """What `Offscreen.render_many` returns: the arrays of `Image` with a leading N, C-contiguous.

    It has a length. An index gives an `Image` and a slice gives `Images`, both without a copy.

    Attributes:
        color: (N, H, W, 4) uint8 sRGB with straight alpha.
        depth: (N, H, W) float32 along the view axis in world units, `inf` where empty.
        ids: (N, H, W) uint32, 0 where empty.
        normals: (N, H, W, 3) float32 in world space, 0 where empty.
        flow: (N, H, W, 2) float32 pixels, NaN where there is none.
        stats: The counters of the whole batch.
    """

    color: Array
    depth: Array | None = None
    ids: Array | None = None
    normals: Array | None = None
    flow: Array | None = None
    stats: Stats
    _regions: Array | None = None  # for each view, a `TileCamera` or the regions of its passes

    def __len__(self) -> int:
        return len(self.color)

    @overload
    def __getitem__(self, index: SupportsIndex) -> Image: ...
    @overload
    def __getitem__(self, index: slice) -> "Images": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "Image | Images":
        if not isinstance(index, slice):
            index = operator.index(index)
            if not -len(self) <= index < len(self):
                raise IndexError(f"There is no view {index} among these {len(self)}.")
        arrays = {name: array[index] for name, array in arrays_of(self).items()}
        regions: Any = None if self._regions is None else self._regions[index]
        if isinstance(index, slice):
            return Images(**arrays, stats=self.stats, _regions=regions)
        if isinstance(regions, TileCamera):
            _, height, width, _ = self.color.shape
            regions = (CameraRegion(regions.cameras.camera(regions.number), (0, 0, width, height)),)
        return Image(**arrays, stats=self.stats, _regions=regions)

    def __iter__(self) -> Iterator[Image]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        count, height, width, _ = self.color.shape
        return f"<Images: {count} of {width}x{height}>"


def arrays_of(images: Images) -> dict[str, Array]:
    """Those of its arrays that it has, by name."""
    return {name: array for name in CHANNELS if (array := getattr(images, name)) is not None}


def regions_of(images: Images) -> Array:
    if images._regions is None:
        object.__setattr__(images, "_regions", np.full(len(images), None))
    assert images._regions is not None
    return images._regions


def images_to_fill(out: Images | None, count: int, size: tuple[int, int], **wanted: bool) -> Images:
    """`out`, checked and with fresh stats, or else new arrays for colour and the wanted sensors."""
    shape, names = (count, size[1], size[0]), ["color", *filter(wanted.get, wanted)]
    if out is None:
        try:
            arrays = {n: np.empty(shape + CHANNELS[n].shape, CHANNELS[n].dtype) for n in names}
        except (MemoryError, ValueError):
            raise LimitError(
                f"There is not enough memory for {count:,} views of {size[0]}x{size[1]}. Render "
                "fewer in one call, or check the highest number in views."
            ) from None
        return Images(**arrays, stats=Stats())
    require_type(out, "out", Images)
    arrays = arrays_of(out)
    if missing := [name for name in names if name not in arrays]:
        argument = "previous" if missing[0] == "flow" else f"{missing[0]}=True"
        raise ValueError(f"out has no {missing[0]}. Make it with {argument} as well.")
    if "flow" in arrays and "flow" not in names:
        raise ValueError("out has flow, which needs a previous frame. Pass previous, or no out.")
    for name, array in arrays.items():
        dtype, tail, _ = CHANNELS[name]
        require_type(array, f"out.{name}", np.ndarray)
        if array.shape != shape + tail or array.dtype != dtype:
            raise ValueError(
                f"out.{name} is {array.dtype} of shape {array.shape}, expected {np.dtype(dtype)} "
                f"of shape {shape + tail}. Pass the result of a call like this one, or no out."
            )
        if not (array.flags.c_contiguous and array.flags.writeable):
            raise ValueError(
                f"out.{name} is read-only or not C-contiguous. Pass a copy, or no out."
            )
    object.__setattr__(out, "stats", Stats())
    return out
