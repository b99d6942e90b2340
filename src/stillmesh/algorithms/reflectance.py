"""The two halves of the split-sum approximation: lobes that blur light, and their albedos."""

from functools import cache

import numpy as np

from stillmesh.core.arrays import Array

_TABLE_SIDE = 32
_SAMPLES = 384


def ggx_lobe(apart: Array, roughness: float) -> Array:
    """The weight of light whose direction is `1 - cos` apart from the normal and the view."""
    a2 = roughness**4
    spread = apart * ((1 - a2) / (2 * a2)) + 1
    # The last thousandths of a narrow lobe are faded out, since most of the work would go on them.
    weights: Array = np.maximum(1 - apart / min(1000 * a2, 1), 0) / (spread * spread)
    return weights


def sheen_lobe(apart: Array, roughness: float) -> Array:
    """Likewise, for the "Charlie" distribution of upright fibres."""
    weights: Array = np.maximum(1 - apart, 0) * np.clip(apart, 1e-3, 1) ** (0.5 / roughness**2)
    return weights


@cache
def albedo_table() -> Array:
    """(32, 32, 3): GGX's scale and bias on the reflectance at normal incidence, and sheen's albedo.

    Rows run from roughness 0 to 1, and columns over the square root of n.v from 0 to 1.
    """
    steps = np.linspace(0, 1, _TABLE_SIDE, dtype=np.float32)
    alpha, nv = steps[:, None, None] ** 2, np.maximum(steps[:, None] ** 2, 1e-3)
    sine = np.sqrt(1 - nv * nv)
    # A Fibonacci lattice over half a turn, since both lobes are symmetric about the view's plane.
    share = (np.arange(_SAMPLES, dtype=np.float32) + 0.5) / _SAMPLES
    angle = (np.arange(_SAMPLES) * 0.6180339887 % 1 * np.pi).astype(np.float32)
    scale, bias = _ggx_albedo(np.maximum(alpha, 1e-3), nv, sine, share, angle)
    sheen = _sheen_albedo(np.maximum(alpha, 0.005), nv, sine, share, angle)
    return np.stack([scale, bias, sheen], axis=2).astype(np.float32)


def _ggx_albedo(
    alpha: Array, nv: Array, sine: Array, share: Array, angle: Array
) -> tuple[Array, Array]:
    """By sampling the visible normals as a spherical cap (Dupuy and Benyoub, 2023)."""
    length = np.hypot(alpha * sine, nv)
    view_x, view_z = alpha * sine / length, nv / length
    z = (1 - share) * (1 + view_z) - view_z
    radius = np.sqrt(np.maximum(1 - z * z, 0))
    x, y, z = alpha * (radius * np.cos(angle) + view_x), alpha * radius * np.sin(angle), z + view_z
    length = np.sqrt(x * x + y * y + z * z)
    vh = (sine * x + nv * z) / length
    nl = np.maximum(2 * vh * z / length - nv, 0)
    of_view, of_light = (np.sqrt(c * c * (1 - alpha**2) + alpha**2) for c in (nv, nl))
    unshadowed = nl * (nv + of_view) / (nl * of_view + nv * of_light)
    bias = (unshadowed * np.clip(1 - vh, 0, 1) ** 5).mean(axis=2)
    return unshadowed.mean(axis=2) - bias, bias


def _sheen_albedo(alpha: Array, nv: Array, sine: Array, nl: Array, angle: Array) -> Array:
    """With Ashikhmin's visibility, as the shader has it, sampled evenly over the hemisphere."""
    vl = sine * np.sqrt(1 - nl * nl) * np.cos(angle) + nv * nl
    across = np.clip(1 - (nv + nl) ** 2 / np.maximum(2 + 2 * vl, 1e-6), 1e-6, 1)
    fibres = (2 + 1 / alpha) * np.exp(np.maximum(0.5 / alpha * np.log(across), -60))
    albedo: Array = np.minimum((fibres * nl / (4 * (nl + nv - nl * nv))).mean(axis=2), 1)
    return albedo
