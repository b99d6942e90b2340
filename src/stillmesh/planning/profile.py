"""The choices that depend on whether a host draws on a GPU or on the CPU.

None of them changes a picture beyond rounding.
"""

import os
from dataclasses import dataclass, replace

from stillmesh.core.checks import require_choice


@dataclass(frozen=True, slots=True, kw_only=True)
class DriverProfile:
    """How the planner suits its work to one kind of driver.

    Attributes:
        shares_corners: Whether flat-shaded meshes get a second run of indices that uses fewer
            vertices. See `residency/geometry/sharing.py`.
        flush_triangles: How many triangles may queue before the driver is told to start on them,
            or None to leave that to the driver.
        cuts: Where to cut a call of at least so many triangles, as shares of it, heaviest first.
        tuned_triangles: From this many, a source's draws get programs that leave out what its
            records lack; or None. A software driver runs both sides of every branch.
        most_pulled_triangles: Blended meshes up to this size may share a call whatever their order,
            at the price of transforming each corner of each triangle.
        occlusion_per_pixel: What drawing and reading the occluders' depth costs for each pixel, in
            triangles drawn.
        occlusion_per_read: What waiting for that depth costs, likewise.
        reduces_depth_in_numpy: Whether that depth is reduced to tiles on the CPU, not by a shader.
        centroids_follow_depth: Whether the centroid of a pixel shifts with the depth already drawn
            there, as llvmpipe's does. This is a fact of the driver, which no override changes.
    """

    name: str
    shares_corners: bool = False
    flush_triangles: int | None = None
    cuts: tuple[tuple[int, tuple[float, ...]], ...] = ()
    tuned_triangles: int | None = None
    most_pulled_triangles: int = 4096
    occlusion_per_pixel: float = 0.0
    occlusion_per_read: float = 0.0
    reduces_depth_in_numpy: bool = False
    centroids_follow_depth: bool = False


GPU = DriverProfile(name="gpu", occlusion_per_read=2_000_000)
# A software driver transforms vertices on one thread. It fills pixels on others, but only once it
# is flushed, so heavy calls are cut up: the nearest objects, which cover the most pixels, are
# filled while the rest are transformed.
SOFTWARE = DriverProfile(
    name="software",
    shares_corners=True,
    flush_triangles=16_000,
    cuts=((200_000, (0.25, 0.65, 0.92)), (24_000, (0.1,))),
    tuned_triangles=50_000,
    most_pulled_triangles=256,
    occlusion_per_pixel=0.1,
    reduces_depth_in_numpy=True,
)


def profile_for(software: bool) -> DriverProfile:
    """The profile for a host, unless the environment variable STILLMESH_PROFILE names another."""
    name = os.environ.get("STILLMESH_PROFILE") or (SOFTWARE if software else GPU).name
    require_choice(name, "STILLMESH_PROFILE", (GPU.name, SOFTWARE.name))
    return replace(GPU if name == GPU.name else SOFTWARE, centroids_follow_depth=software)
