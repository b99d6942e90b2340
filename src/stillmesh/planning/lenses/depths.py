"""The depth along a ray that passes between the middles of a face's texels. Pure.

On a plane, one over the depth changes evenly across a picture. So the plane that the nearest texel
shows is followed to the ray. Two surfaces are never averaged, which would make a point in mid-air.
"""

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.planning.lenses.faces import Face

_FLAT = 2e-4  # the share of the depth by which three texels in a line may bend
_STRAIGHT = 0.1  # beside an edge: the share by which two steps may differ
_STEEPEST = 12  # the slope beyond which a step with no like neighbour is an edge
_STEEPEST_OVERHANG = 1.5
_AT_ONCE = 1 << 15  # so that the arrays of each step stay in the processor's cache


def depths_along_rays(face: Face, depth: Array) -> Array:
    """One for each of the face's rays, given its depth image from the top down."""
    nearness, width = 1 / depth.ravel(), face.size[0]
    found, uneven = np.empty(len(face.texels), np.float32), []
    for start in range(0, len(found), _AT_ONCE):
        some = slice(start, start + _AT_ONCE)
        above = face.texels[some] - width
        own = nearness[width:].take(above)
        bend, change = np.zeros((2, len(own)), np.float32)
        for step, offsets in zip((1, width), face.offsets[:, some], strict=True):
            after = nearness[width + step :].take(above) - own
            bend += np.abs(after + nearness[width - step :].take(above) - own)
            change += after * offsets
        uneven.append(np.flatnonzero(bend > _FLAT * own) + start)
        np.add(own, change, out=found[some])
    rays = np.concatenate(uneven)
    texels = face.texels[rays]
    own = nearness[texels]
    followed = own + sum(
        _change_near_edges(nearness, texels, step, offsets, face.focal)
        for step, offsets in zip((1, width), face.offsets[:, rays], strict=True)
    )
    found[rays] = np.where((own > 0) & (followed > own / 2), followed, own)
    with np.errstate(divide="ignore"):
        return np.divide(1 if face.stretch is None else face.stretch, found, out=found)


def _change_near_edges(
    nearness: Array, texels: Array, step: int, offsets: Array, focal: float
) -> Array:
    """Along one axis, from a texel to its ray, where a crease, a curve or an edge is close by."""
    towards, distance = np.where(offsets < 0, -step, step), np.abs(offsets)
    line = nearness[texels + np.arange(-2, 4)[:, None] * towards]
    far_behind, behind, ahead, beyond, far_beyond = np.diff(line, axis=0)
    slack = _FLAT * line[2]

    def straight(first: Array, second: Array) -> Array:
        alike: Array = np.abs(first - second) <= slack + _STRAIGHT * np.abs(first)
        return alike

    def gentle(rise: Array) -> Array:
        small: Array = np.abs(rise) <= _STEEPEST / focal * line[2]
        return small

    # The ray's side is trusted first, and then the side behind it.
    slope = np.where(gentle(behind), behind, 0)
    slope = np.where(gentle(ahead) & ~(gentle(behind) & (ahead * behind <= 0)), ahead, slope)
    is_plane = straight(behind, far_behind) & (line[1] > 0)
    slope = np.where(is_plane, behind, slope)
    # Past its far edge, a surface that is seen from the side would be followed into mid-air.
    slope = np.where(ahead < slope, np.maximum(slope, -_STEEPEST_OVERHANG / focal * line[2]), slope)
    goes_on = (straight(ahead, beyond) | straight(ahead, behind)) & (line[3] > 0)
    change: Array = np.where(goes_on, ahead, slope) * distance
    # At a crease, the plane behind and the plane beyond meet between this texel and the next.
    is_crease = is_plane & straight(beyond, far_beyond) & ((beyond - ahead) * (behind - ahead) < 0)
    own_plane, next_plane = behind * distance, ahead - beyond * (1 - distance)
    has_crossed = (next_plane - own_plane) * (ahead - behind) > 0
    return np.where(is_crease, np.where(has_crossed, next_plane, own_plane), change)
