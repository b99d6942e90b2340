"""Light from all around."""

import hashlib
import math
import os
import weakref
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_number, require_choice, store
from stillmesh.world.environments.atlas import Panorama, prefilter
from stillmesh.world.environments.radiance import as_radiance, decode_radiance, read_file

# The panorama's x, y and z in the world, as rows, for each axis that may be up.
_AXES = {
    "x": ((0, -1, 0), (1, 0, 0), (0, 0, 1)),
    "y": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "z": ((1, 0, 0), (0, 0, 1), (0, -1, 0)),
}
# By a digest of what each was made from, for as long as any environment uses it.
_PREFILTERED: weakref.WeakValueDictionary[bytes, Panorama] = weakref.WeakValueDictionary()


@dataclass(frozen=True, slots=True)
class Environment:
    """A panorama that lights a scene, as `Lighting(environment=)`, or stands behind it.

    It is prefiltered once. Turn or dim it with `dataclasses.replace`, which uploads nothing.

    Attributes:
        image_or_path: An equirectangular `.hdr`, `.exr` or picture file, a Pillow image, or an
            (H, W, 3) array. Floats are linear light, and integers are sRGB. It is copied.
        intensity: Multiplies its light. Where that is 1, a matte surface shows its own colour.
        azimuth: Degrees that it is turned about `up`, anticlockwise as seen from above. At 0 the
            middle of the image lies towards +x.
        up: The axis that its top row lies towards: "x", "y" or "z".
        blur: 0 to 1. Softens it as a background, and leaves its light alone.
    """

    image_or_path: Any
    _: KW_ONLY
    intensity: float = 1.0
    azimuth: float = 0.0
    up: Literal["x", "y", "z"] = "y"
    blur: float = 0.0

    def __post_init__(self) -> None:
        require_choice(self.up, "up", tuple(_AXES))
        store(
            self,
            intensity=as_number(self.intensity, "intensity", 0),
            azimuth=as_number(self.azimuth, "azimuth"),
            blur=as_number(self.blur, "blur", 0, 1),
        )
        store(self, image_or_path=_panorama_from(self.image_or_path))


def panorama_of(environment: Environment) -> Panorama:
    panorama: Panorama = environment.image_or_path
    return panorama


def panorama_axes(environment: Environment) -> Array:
    """The panorama's x, y and z in the world, as rows."""
    angle = math.radians(environment.azimuth)
    cosine, sine = math.cos(angle), math.sin(angle)
    turn = np.array([[cosine, 0, -sine], [0, 1, 0], [sine, 0, cosine]])
    axes: Array = turn @ _AXES[environment.up]
    return axes


def _panorama_from(source: Any) -> Panorama:
    if isinstance(source, Environment):
        return panorama_of(source)
    if isinstance(source, Panorama):
        return source
    radiance = None
    if isinstance(source, str | os.PathLike) or hasattr(source, "read"):
        name, data = read_file(source)
        digest = hashlib.sha256(data).digest()
    else:
        radiance = as_radiance(source)
        digest = hashlib.sha256(radiance.data).digest() + repr(radiance.shape).encode()
    panorama = _PREFILTERED.get(digest)
    if panorama is None:
        radiance = decode_radiance(name, data) if radiance is None else radiance
        panorama = _PREFILTERED[digest] = prefilter(radiance)
    return panorama
