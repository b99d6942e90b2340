"""The colours of a PLY table, under the names and in the ranges that exporters use."""

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.formats.ply.elements import Element
from stillmesh.formats.vertices import unit_colors

_COLORS = ("red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b")
# A Gaussian splat's colour is the first term of a series of spherical harmonics, around grey.
_HARMONICS, _FIRST_HARMONIC = "f_dc_0 f_dc_1 f_dc_2", 0.5 / np.sqrt(np.pi)


def read_colors(element: Element) -> Array | None:
    """uint8 colours, or float32 ones from 0 to 1."""
    for names in map(str.split, _COLORS):
        names += [name for name in ("alpha", "diffuse_alpha", "a") if name in element.scalars][:1]
        if all(name in element.scalars for name in names):
            kinds = {prop.name: prop.declared for prop in element.properties}
            columns = [element.scalars[name] for name in names]
            # In text, some exporters declare bytes and then write numbers from 0 to 1.
            if all(c.dtype.kind == "f" and c.max(initial=0) <= 1 for c in columns[:3]) and any(
                (column % 1 > 0).any() for column in columns[:3]
            ):
                return np.column_stack([unit_colors(column) for column in columns])
            if all(kinds[name] == np.uint8 for name in names):
                return np.column_stack(columns).clip(0, 255).astype(np.uint8)
            rgb, alpha = np.column_stack(columns[:3]), zip(columns[3:], names[3:], strict=True)
            return np.column_stack(
                [_shares(rgb, kinds[names[0]]), *(_shares(a, kinds[name]) for a, name in alpha)]
            )
    if (harmonics := element.columns([_HARMONICS])) is not None:
        return unit_colors((0.5 + _FIRST_HARMONIC * harmonics).clip(0, 1))
    return None


def _shares(values: Array, kind: np.dtype[np.generic]) -> Array:
    """Colour channels of a declared type, as numbers from 0 to 1."""
    if kind.kind == "f":
        return unit_colors(values)
    values = np.nan_to_num(values.astype(np.float64))
    if kind == np.int8:  # bytes that were declared signed by mistake
        values %= 256
    return unit_colors((values / (65535 if values.max() > 255 else 255)).clip(0, 1))
