"""Textures and samplers."""

import ctypes
import struct

import numpy as np

from stillmesh.hosts.gl.api import address, choose, enum, gl, refuse, require, unchecked
from stillmesh.packet import layout

# Uploads happen on a unit that no program reads, so they disturb no binding.
UPLOAD_UNIT = len(layout.TEXTURE_UNITS)


def new_texture(binding: int, filter: int) -> int:
    """Make a texture with no storage yet, and leave it bound on the upload unit."""
    name = int(gl.glGenTextures(1))
    gl.glActiveTexture(gl.GL_TEXTURE0 + UPLOAD_UNIT)
    gl.glBindTexture(binding, name)
    if binding == gl.GL_TEXTURE_2D:
        for parameter in (gl.GL_TEXTURE_MIN_FILTER, gl.GL_TEXTURE_MAG_FILTER):
            gl.glTexParameteri(binding, parameter, filter)
        for parameter in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
            gl.glTexParameteri(binding, parameter, gl.GL_CLAMP_TO_EDGE)
    return name


class Texture:
    """A 2D texture that packets fill."""

    binding = int(gl.GL_TEXTURE_2D)

    def __init__(self, texture_format: int, width: int, height: int, mipmaps: int) -> None:
        self.pixel: layout.PixelLayout = choose(layout.PIXEL_LAYOUTS, texture_format, "format")
        self.size = width, height
        self.mipmaps = bool(mipmaps)
        self.texture = new_texture(self.binding, gl.GL_NEAREST)

    def allocate(self) -> None:
        internal, channels, kind, size = self.pixel
        width, height = self.size
        zeros = np.zeros(width * height * size, np.uint8) if kind == "UNSIGNED_INT" else None
        start = None if zeros is None else address(zeros.data)
        unchecked.glTexImage2D(  # PyOpenGL's wrapper does not know the shared-exponent type
            self.binding, 0, enum(internal), width, height, 0, enum(channels), enum(kind), start
        )

    def write(self, rects: memoryview, data: memoryview) -> None:
        require(len(rects) % 16 == 0, "part of a rectangle")
        unchecked.glActiveTexture(gl.GL_TEXTURE0 + UPLOAD_UNIT)
        unchecked.glBindTexture(self.binding, self.texture)
        channels, kind = enum(self.pixel.channels), enum(self.pixel.type)
        start, used = address(data).value or 0, 0
        for x, y, width, height in struct.iter_unpack("<4I", rects):
            piece = ctypes.c_void_p(start + used)
            used += width * height * self.pixel.bytes
            if x + width > self.size[0] or y + height > self.size[1] or used > len(data):
                refuse("a write past a texture")
            unchecked.glTexSubImage2D(self.binding, 0, x, y, width, height, channels, kind, piece)
        if self.mipmaps:
            # A driver that makes mipmaps by drawing may obey this, and the last pass left it set
            # either way. Only with it on does such a driver average in linear light.
            gl.glEnable(gl.GL_FRAMEBUFFER_SRGB)
            gl.glGenerateMipmap(self.binding)

    def delete(self) -> None:
        gl.glDeleteTextures(1, [self.texture])


class Sampler:
    """How a texture is wrapped and filtered."""

    def __init__(self, wrap_u: int, wrap_v: int, magnify: int, minify: int) -> None:
        settings = {
            gl.GL_TEXTURE_WRAP_S: choose(layout.WRAPS, wrap_u, "wrap"),
            gl.GL_TEXTURE_WRAP_T: choose(layout.WRAPS, wrap_v, "wrap"),
            gl.GL_TEXTURE_MAG_FILTER: choose(layout.FILTERS[:2], magnify, "filter"),
            gl.GL_TEXTURE_MIN_FILTER: choose(layout.FILTERS, minify, "filter"),
        }
        self.sampler = int(gl.glGenSamplers(1))
        for parameter, name in settings.items():
            gl.glSamplerParameteri(self.sampler, parameter, enum(name))

    def delete(self) -> None:
        gl.glDeleteSamplers(1, [self.sampler])
