"""A mesh's arrays while they are being edited."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_numbers
from stillmesh.core.color import check_colors, is_uint16
from stillmesh.world.meshes.geometry import Geometry, arrays_of, extras_of


@dataclass(slots=True)
class MeshData:
    """The writable arrays of a mesh being edited. Each may also be replaced."""

    positions: Any
    indices: Any
    normals: Any
    colors: Any
    uvs: Any


class _WritableColors(np.ndarray[Any, Any]):
    """Lets whole rows be set to any colour: a name, or one with or without alpha."""

    def __setitem__(self, key: Any, value: Any) -> None:
        if self.ndim == 2 and not isinstance(key, tuple):
            value = np.asarray(value)
            if value.dtype.kind == "U":
                value = check_colors(value.tolist(), "colors")
            elif is_uint16(value) and value.shape[-1:] in ((3,), (4,)):
                value = check_colors(value, "colors")
            if value.dtype == np.uint8 and self.dtype != np.uint8:
                value = value / 255
            elif self.dtype == np.uint8 and value.dtype != np.uint8:
                value = _as_levels(value)
            if value.shape[-1:] == (3,):
                key = (key, slice(3))
            elif value.shape[-1:] == (4,) and self.shape[1] == 3:
                value = value[..., :3]
        super().__setitem__(key, value)


def _as_levels(colors: Array) -> Array:
    """Numbers from 0 to 1, or else to 255, for a uint8 array, in which others would wrap around."""
    if len(wrong := colors[~((colors >= 0) & (colors <= 255))]):
        raise ValueError(f"colors is given {wrong[0]}, expected 0 to 1 or 0 to 255. Clip it first.")
    return np.rint(colors * 255) if colors.max(initial=0) <= 1 else colors


def writable(geometry: Geometry) -> MeshData:
    data = MeshData(*(None if array is None else array.copy() for array in arrays_of(geometry)))
    if data.colors is not None:
        data.colors = data.colors.view(_WritableColors)
    return data


def edited(old: Geometry, data: MeshData, kept_indices: bool) -> Geometry:
    """What `old` has become. `kept_indices` says that the array of indices was not replaced."""
    count = len(as_numbers(data.positions, "positions"))
    extras, indices = extras_of(old), data.indices
    if count != len(old.positions):
        if extras.deforms:
            raise ValueError(
                f"positions has {count} rows, but this mesh is animated and must keep its "
                f"{len(old.positions)}. Make a new Mesh instead."
            )
        extras = replace(extras, second_uvs=None)
        if kept_indices and np.array_equal(indices.ravel(), np.arange(len(old.positions))):
            indices = None  # a list of separate triangles stays one
    return Geometry(data.positions, indices, data.normals, data.colors, data.uvs, extras)
