"""Small environments, and a writer of Radiance files."""

from functools import cache

import numpy as np

import stillmesh as sm

SIDES = {"+x": (1, 0, 0), "+z": (0, 1, 0), "-x": (0, 0, 1), "-z": (1, 1, 0), "+y": (1, 1, 1)}


@cache
def white():
    return sm.Environment(np.ones((2, 4, 3)))


def compass_image():
    """A colour of `SIDES` towards each of those axes, and black below."""
    order = ["-x", "-z", "-z", "+x", "+x", "+z", "+z", "-x"]
    image = np.tile(np.repeat([SIDES[side] for side in order], 8, axis=0), (32, 1, 1)) * 0.5
    image[:6], image[-6:] = 0.5, 0
    return image


@cache
def compass():
    return sm.Environment(compass_image())


def hdr_bytes(light, *, encoded=True, size="-Y {} +X {}"):
    peak = np.maximum(light.max(axis=2, keepdims=True), 1e-30)
    exponent = np.frexp(peak)[1]
    texels = np.dstack([np.ldexp(light, 8 - exponent), exponent + 128]).astype(np.uint8)
    data = f"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n{size.format(*light.shape)}\n".encode()
    if not encoded:
        return data + texels.tobytes()
    for row in texels:
        data += b"\2\2" + len(row).to_bytes(2, "big")
        for piece in row.T.reshape(-1, 4):
            is_run = (piece == piece[0]).all()
            data += bytes([132, piece[0]]) if is_run else b"\4" + piece.tobytes()
    return data
