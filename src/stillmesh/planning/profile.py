"""The choices that depend on whether a host draws on a GPU or on the CPU.

None of them changes a picture beyond rounding.
"""

import os
from dataclasses import dataclass, replace

from stillmesh.core.checks import require_choice
from stillmesh.packet.capabilities import Capabilities


@dataclass(frozen=True, slots=True, kw_only=True)
class DriverProfile:
    """How the planner suits its work to one kind of driver.

    The last three attributes follow from the driver itself, and no override changes them.

    Attributes:
        flush_triangles: How many triangles may queue before the driver is told to start on them,
            or None to leave that to the driver.
        cuts: Where to cut a call of at least so many triangles, as shares of it, heaviest first.
        most_pulled_triangles: Blended meshes up to this size may share a call whatever their order,
            at the price of transforming each corner of each triangle.
        reads_occluders: Whether the occluders' depth is drawn and read back by a host at hand.
            That would stall a GPU, so otherwise it is worked out from their triangles.
        shares_corners: Whether flat-shaded meshes get a second run of indices that uses fewer
            vertices. See `residency/geometry/sharing.py`.
        triangles_per_ms: About how fast it draws, which decides what hiding them is worth. A GPU is
            taken for a laptop's.
        centroids_follow_depth: Whether the centroid of a pixel shifts with the depth already drawn
            there, as llvmpipe's does.
    """

    name: str
    flush_triangles: int | None = None
    cuts: tuple[tuple[int, tuple[float, ...]], ...] = ()
    most_pulled_triangles: int = 4096
    reads_occluders: bool = False
    shares_corners: bool = False
    triangles_per_ms: int = 500_000
    centroids_follow_depth: bool = False


GPU = DriverProfile(name="gpu")
# A software driver transforms vertices on one thread. It fills pixels on others, but only once it
# is flushed, so heavy calls are cut up: the nearest objects, which cover the most pixels, are
# filled while the rest are transformed.
SOFTWARE = DriverProfile(
    name="software",
    flush_triangles=16_000,
    cuts=((200_000, (0.25, 0.65, 0.92)), (24_000, (0.1,))),
    most_pulled_triangles=256,
    reads_occluders=True,
    triangles_per_ms=25_000,
)


def profile_name(software: bool) -> str:
    """That of a driver's own profile, unless the environment's STILLMESH_PROFILE names another."""
    name = os.environ.get("STILLMESH_PROFILE") or (SOFTWARE if software else GPU).name
    require_choice(name, "STILLMESH_PROFILE", (GPU.name, SOFTWARE.name))
    return name


def profile_for(host: Capabilities) -> DriverProfile:
    return replace(
        GPU if profile_name(host.software) == GPU.name else SOFTWARE,
        shares_corners=host.software or host.last_corner_is_free,
        triangles_per_ms=(SOFTWARE if host.software else GPU).triangles_per_ms,
        centroids_follow_depth=host.software,
    )
