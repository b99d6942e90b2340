"""Where rays meet one part, by the rules that the id image draws it with."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

import numpy as np

from stillmesh.algorithms.raycast import Crossings, TriangleTree
from stillmesh.core.arrays import Array
from stillmesh.core.color import to_bytes
from stillmesh.world.instances.part import Part
from stillmesh.world.materials.pixels import PixelCell, Pixels
from stillmesh.world.materials.texture import TextureSnapshot, Wrap
from stillmesh.world.meshes.geometry import Geometry, extras_of
from stillmesh.world.models.deforming import deformed_positions

PixelsOf = Callable[[PixelCell], Pixels]
_trees: WeakKeyDictionary[Geometry, TriangleTree] = WeakKeyDictionary()


def surface_hits(
    part: Part, origins: Array, directions: Array, pixels_of: PixelsOf
) -> tuple[Array, Array]:
    """The ray and the distance of each solid crossing, for (3, R) lines in the part's space."""
    geometry, params = part.geometry, part.material.params
    if not geometry.triangle_count or params.blend == "add" or params.casts_shadows == "only":
        return np.zeros(0, np.intp), np.zeros(0)
    positions = geometry.positions
    if part.deformation:
        positions = deformed_positions(geometry, *part.deformation[1:])
        tree = TriangleTree(positions, geometry.indices)
    elif geometry in _trees:
        tree = _trees[geometry]
    else:
        tree = _trees[geometry] = TriangleTree(positions, geometry.indices)
    crossings = tree.cast(positions, geometry.indices, origins, directions)
    # A mirror flips the winding and the rule together, so the side is judged before placing.
    solid = crossings.front | params.double_sided
    if params.blend != "opaque":
        alpha = _alpha(part, crossings, pixels_of)
        solid &= alpha >= params.alpha_cutoff if params.blend == "mask" else alpha > 0
    return crossings.ray[solid], crossings.distance[solid]


def _alpha(part: Part, crossings: Crossings, pixels_of: PixelsOf) -> Array:
    geometry = part.geometry
    corners = geometry.indices[crossings.triangle]
    alpha = np.full(len(corners), part.material.params.color[3])
    if geometry.colors is not None:
        own = to_bytes(geometry.colors[corners])[..., 3] / 255
        # Interpolated from the first corner, so that equal values stay exactly what they are.
        alpha *= own[:, 0] + ((own - own[:, :1]) * crossings.weights).sum(axis=1)
    if texture := part.material.maps.get("texture"):
        uvs = extras_of(geometry).second_uvs if texture.sampling.uv_set else geometry.uvs
        at = np.zeros((len(corners), 2))
        if uvs is not None:
            at = np.einsum("nk,nki->ni", crossings.weights, uvs[corners])
        alpha *= _texture_alpha(TextureSnapshot(pixels_of(texture.cell), texture.sampling), at)
    return alpha


def _texture_alpha(texture: TextureSnapshot, uvs: Array) -> Array:
    """The alpha of the full-size image at (N, 2) coordinates."""
    image, sampling = texture.pixels.array, texture.sampling
    height, width = image.shape[:2]
    transform = np.reshape(sampling.transform, (2, 3))
    texels = (uvs @ transform[:, :2].T + transform[:, 2]) * (width, height)
    texels = np.floor(texels) if sampling.magnify == "nearest" else texels - 0.5
    corner = np.floor(texels)
    (x, y), (right, down) = corner.T, (texels - corner).T

    def along_row(row: Array) -> Array:
        rows = _wrapped(row, height, sampling.wrap_v)
        a, b = (image[rows, _wrapped(x + n, width, sampling.wrap_u), 3] / 255 for n in (0, 1))
        mixed: Array = a + (b - a) * right
        return mixed

    upper = along_row(y)
    alpha: Array = upper + (along_row(y + 1) - upper) * down
    return alpha


def _wrapped(texels: Array, size: int, wrap: Wrap) -> Array:
    if wrap == "mirror":
        texels = np.minimum(texels % (2 * size), (-1 - texels) % (2 * size))
    inside: Array = np.clip(texels, 0, size - 1) if wrap == "clamp" else texels % size
    return inside.astype(np.intp)
