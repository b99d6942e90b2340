"""The choices that depend on whether a host draws on a GPU or on the CPU.

None of them changes a picture beyond rounding.
"""

import os
from dataclasses import dataclass

from stillmesh.core.checks import require_choice


@dataclass(frozen=True, slots=True, kw_only=True)
class DriverProfile:
    """How the planner suits its work to one kind of driver.

    Attributes:
        shares_corners: Whether flat-shaded meshes get a second run of indices that uses fewer
            vertices. See `residency/sharing.py`.
        flush_triangles: How many triangles may queue before the driver is told to start on them,
            or None to leave that to the driver.
        cuts: Where to cut a call of at least so many triangles, as shares of it, heaviest first.
        occlusion_per_pixel: What drawing and reading the occluders' depth costs for each pixel, in
            triangles drawn.
        occlusion_per_read: What waiting for that depth costs, likewise.
        reduces_depth_in_numpy: Whether that depth is reduced to tiles on the CPU, not by a shader.
    """

    name: str
    shares_corners: bool = False
    flush_triangles: int | None = None
    cuts: tuple[tuple[int, tuple[float, ...]], ...] = ()
    occlusion_per_pixel: float = 0.0
    occlusion_per_read: float = 0.0
    reduces_depth_in_numpy: bool = False


GPU = DriverProfile(name="gpu", occlusion_per_read=2_000_000)
# A software driver transforms vertices on one thread. It fills pixels on others, but only once it
# is flushed, so heavy calls are cut up: the nearest objects, which cover the most pixels, are
# filled while the rest are transformed.
SOFTWARE = DriverProfile(
    name="software",
    shares_corners=True,
    flush_triangles=16_000,
    cuts=((200_000, (0.25, 0.65, 0.92)), (24_000, (0.1,))),
    occlusion_per_pixel=0.1,
    reduces_depth_in_numpy=True,
)


def profile_for(software: bool) -> DriverProfile:
    """The profile for a host, unless the environment variable STILLMESH_PROFILE names another."""
    name = os.environ.get("STILLMESH_PROFILE") or (SOFTWARE if software else GPU).name
    require_choice(name, "STILLMESH_PROFILE", (GPU.name, SOFTWARE.name))
    return GPU if name == GPU.name else SOFTWARE
