"""A mesh's arrays while they are being edited."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_numbers
from stillmesh.core.color import check_colors, is_uint16
from stillmesh.world.meshes.edits import note_edits
from stillmesh.world.meshes.geometry import (
    Geometry,
    extras_of,
    revised,
)


@dataclass
class MeshData:
    """The writable arrays of a mesh being edited. Each may also be replaced."""

    positions: Any
    indices: Any
    normals: Any
    colors: Any
    uvs: Any

    def __getattr__(self, name: str) -> Any:
        """Copy an array at its first use, so that those which an edit leaves alone cost nothing."""
        own = vars(self)
        if name not in _NAMES:
            raise _no_such(name)
        array = getattr(own["_geometry"], name)
        if array is not None:
            array = array.copy().view(_WritableColors if name == "colors" else np.ndarray)
        own[name] = own["_lent"][name] = array
        return array

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in _NAMES:
            raise _no_such(name)
        vars(self)[name] = value


_NAMES = tuple(field.name for field in fields(MeshData))


def _no_such(name: str) -> AttributeError:
    return AttributeError(f"MeshData has no {name!r}. It has: {', '.join(_NAMES)}.")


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
    data = MeshData.__new__(MeshData)
    vars(data).update(_geometry=geometry, _lent={})
    return data


def changes_of(data: MeshData) -> tuple[Geometry, dict[str, Any]]:
    """The geometry behind `data`, and by name the arrays that were read or replaced."""
    own = vars(data)
    return own["_geometry"], {name: own[name] for name in _NAMES if name in own}


def edited(data: MeshData) -> Geometry:
    """What the geometry behind `data` has become."""
    own, (old, arrays) = vars(data), changes_of(data)
    count = len(as_numbers(arrays.get("positions", old.positions), "positions"))
    extras = extras_of(old)
    if count != len(old.positions):
        if extras.deforms:
            raise ValueError(
                f"positions has {count} rows, but this mesh is animated and must keep its "
                f"{len(old.positions)}. Make a new Mesh instead."
            )
        extras = replace(extras, second_uvs=None)
        indices = arrays.get("indices", old.indices)
        kept = "indices" not in arrays or indices is own["_lent"].get("indices", False)
        if kept and np.array_equal(indices.ravel(), np.arange(len(old.positions))):
            arrays["indices"] = None  # a list of separate triangles stays one
    new = own["_geometry"] = revised(old, extras, **arrays)
    note_edits(old, new)
    return new
