"""The named values that a material gives its shader."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from stillmesh.core.checks import as_numbers, require_finite
from stillmesh.world.materials.texture import Texture

MAX_SHADER_TEXTURES = 4
MAX_UNIFORM_VECTORS = 256
_NAME = re.compile(r"(?!gl_|sm_)(?!.*__)[A-Za-z_][A-Za-z0-9_]*")


class UniformValue(NamedTuple):
    """A number, vector or matrix, flattened."""

    shape: tuple[int, ...]
    numbers: tuple[float, ...]


class Uniforms(Mapping[str, Any]):
    """A frozen, hashable copy of a shader's named values."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        if not isinstance(given, Mapping):
            raise TypeError(f"uniforms is {given!r:.60}, expected a dict of names and values.")
        checked = {name: _check_uniform(name, value) for name, value in given.items()}
        self.textures = {n: v for n, v in sorted(checked.items()) if isinstance(v, Texture)}
        self.numbers = {n: v for n, v in sorted(checked.items()) if isinstance(v, UniformValue)}
        vectors = sum(v.shape[0] if len(v.shape) == 2 else 1 for v in self.numbers.values())
        if len(self.textures) > MAX_SHADER_TEXTURES or vectors > MAX_UNIFORM_VECTORS:
            raise ValueError(
                f"uniforms holds {len(self.textures)} textures and {vectors} vectors; the limits "
                f"are {MAX_SHADER_TEXTURES} and {MAX_UNIFORM_VECTORS}. Pack data into a texture."
            )

    def __getitem__(self, name: str) -> Any:
        if name in self.textures:
            return self.textures[name]
        shape, numbers = self.numbers[name]
        return numbers if len(shape) == 1 else np.reshape(numbers, shape).tolist()

    def __iter__(self) -> Iterator[str]:
        return iter([*self.numbers, *self.textures])

    def __len__(self) -> int:
        return len(self.numbers) + len(self.textures)

    def __hash__(self) -> int:
        return hash((*self.numbers.items(), *self.textures.items()))

    def __repr__(self) -> str:
        return repr(dict(self))


def _check_uniform(name: str, value: Any) -> Texture | UniformValue:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise ValueError(
            f"uniforms has the name {name!r}. Use letters, digits and single underscores, "
            "and do not start with a digit, gl_ or sm_."
        )
    if isinstance(value, Texture):
        return value
    label = f"uniforms[{name!r}]"
    array = as_numbers(value, label).astype(np.float64)
    if array.ndim > 2 or array.size == 0 or array.shape[-1:] > (4,):
        raise ValueError(
            f"{label} has shape {array.shape}, expected a number, 2 to 4 numbers, a matrix, "
            "an (N, 1) to (N, 4) array, or a Texture."
        )
    require_finite(array, label)
    return UniformValue(array.shape, tuple(array.ravel().tolist()))
