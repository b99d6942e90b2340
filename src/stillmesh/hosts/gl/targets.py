"""Render targets."""

import math
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stillmesh.errors import DeviceError
from stillmesh.hosts.gl.api import address, choose, enum, gl, unchecked
from stillmesh.hosts.gl.textures import UPLOAD_UNIT, new_texture
from stillmesh.packet.layout import TargetKind

_DEPTH = "DEPTH_COMPONENT24"
_COLOR_FORMATS = {
    TargetKind.COLOR: ["SRGB8_ALPHA8"],
    TargetKind.MIPMAPPED: ["SRGB8_ALPHA8"],
    TargetKind.HALF_FLOAT: ["RGBA16F"],
    TargetKind.FLOAT: ["R32F"],
    TargetKind.SENSOR: ["R32UI", "R32F"],
    TargetKind.SENSOR_NORMALS: ["R32UI", "R32F", "RGBA32F"],
    TargetKind.COLOR_DEPTH: ["SRGB8_ALPHA8", "R32F"],
    TargetKind.COLOR_SENSOR: ["SRGB8_ALPHA8", "R32F", "R32UI"],
    TargetKind.COLOR_SENSOR_NORMALS: ["SRGB8_ALPHA8", "R32F", "R32UI", "RGBA32F"],
}
_PICTURE_FORMATS = ("SRGB8_ALPHA8", "RGBA16F")
# How each format is read back: channels, type, and the NumPy type and width of a pixel.
_TRANSFERS: dict[str, tuple[str, str, Any, int]] = {
    "SRGB8_ALPHA8": ("RGBA", "UNSIGNED_BYTE", np.uint8, 4),
    "R32UI": ("RED_INTEGER", "UNSIGNED_INT", np.uint32, 1),
    "R32F": ("RED", "FLOAT", np.float32, 1),
    "RGBA16F": ("RGBA", "FLOAT", np.float32, 4),
    "RGBA32F": ("RGBA", "FLOAT", np.float32, 4),
    _DEPTH: ("DEPTH_COMPONENT", "UNSIGNED_INT", np.uint32, 1),
}
_PACK_INVERT_MESA = 0x8758
_pack_color = struct.Struct("4f").pack
_NO_ID = bytes(16)
_EMPTY = {"R32F": _pack_color(*[math.inf] * 4), "RGBA32F": bytes(16)}


class Target:
    """A framebuffer with its attachments, and a second to resolve into if it is multisampled."""

    def __init__(self, kind: int, width: int, height: int, samples: int) -> None:
        self.kind: TargetKind = choose(tuple(TargetKind), kind, "kind of target")
        self.size = width, height
        self.mipmaps = self.kind == TargetKind.MIPMAPPED
        self.samples = samples if samples > 1 else 0
        self.colors = _COLOR_FORMATS.get(self.kind, [])
        self.binding = int(gl.GL_TEXTURE_2D)
        self.texture = 0  # its picture, for other passes to read
        self._renderbuffers: list[int] = []
        self._framebuffers: list[int] = []  # the one drawn into, then any that it resolves to

    @property
    def framebuffer(self) -> int:
        return self._framebuffers[0]

    def allocate(self) -> None:
        self._new_framebuffer(len(self.colors))
        if not self.colors:
            self._attach_texture(gl.GL_DEPTH_ATTACHMENT, _DEPTH, self.samples)
        elif self.kind != TargetKind.FLOAT:
            self._attach_renderbuffer(gl.GL_DEPTH_ATTACHMENT, _DEPTH)
        is_picture = bool(self.colors) and self.colors[0] in _PICTURE_FORMATS
        for number, name in enumerate(self.colors):
            if self.samples or number or not is_picture:
                self._attach_renderbuffer(gl.GL_COLOR_ATTACHMENT0 + number, name)
        if is_picture:
            if self.samples:
                self._check()
                self._new_framebuffer(1)
            self._attach_texture(gl.GL_COLOR_ATTACHMENT0, self.colors[0], 0)
        self._check()

    def clear_colors(self, color: tuple[float, ...]) -> None:
        for number, name in enumerate(self.colors):
            if name == "R32UI":
                unchecked.glClearBufferuiv(gl.GL_COLOR, number, _NO_ID)
            else:
                value = _EMPTY.get(name) or _pack_color(*color)
                unchecked.glClearBufferfv(gl.GL_COLOR, number, value)

    def resolve(self) -> None:
        if len(self._framebuffers) > 1:
            unchecked.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._framebuffers[0])
            unchecked.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, self._framebuffers[1])
            unchecked.glScissor(0, 0, *self.size)
            area = (0, 0, *self.size)
            unchecked.glBlitFramebuffer(*area, *area, gl.GL_COLOR_BUFFER_BIT, gl.GL_NEAREST)
        if self.mipmaps:
            unchecked.glActiveTexture(gl.GL_TEXTURE0 + UPLOAD_UNIT)
            unchecked.glBindTexture(self.binding, self.texture)
            gl.glGenerateMipmap(self.binding)

    def read(self, number: int, can_invert: bool) -> NDArray[Any]:
        """A colour attachment, or the depth if there is none, as (H, W, channels), bottom up.

        With `can_invert`, the driver has GL_MESA_pack_invert. Colour attachments are then laid out
        top down in memory, so that a caller who flips them into an image needs no copy.
        """
        channels, kind, dtype, depth = _TRANSFERS[self.colors[number] if self.colors else _DEPTH]
        pixels = np.empty((self.size[1], self.size[0], depth), dtype)
        unchecked.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._framebuffers[-1])
        if self.colors:
            unchecked.glReadBuffer(gl.GL_COLOR_ATTACHMENT0 + number)
        inverted = can_invert and bool(self.colors)
        if can_invert:
            unchecked.glPixelStorei(_PACK_INVERT_MESA, inverted)
        unchecked.glReadPixels(0, 0, *self.size, enum(channels), enum(kind), address(pixels.data))
        return pixels[::-1] if inverted else pixels

    def delete(self) -> None:
        gl.glDeleteFramebuffers(len(self._framebuffers), self._framebuffers)
        if self._renderbuffers:
            gl.glDeleteRenderbuffers(len(self._renderbuffers), self._renderbuffers)
        gl.glDeleteTextures(1, [self.texture])

    def _new_framebuffer(self, colors: int) -> None:
        self._framebuffers.append(int(gl.glGenFramebuffers(1)))
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._framebuffers[-1])
        outputs = [gl.GL_COLOR_ATTACHMENT0 + number for number in range(colors)] or [gl.GL_NONE]
        gl.glDrawBuffers(len(outputs), outputs)
        gl.glReadBuffer(outputs[0])

    def _attach_renderbuffer(self, attachment: int, name: str) -> None:
        buffer = int(gl.glGenRenderbuffers(1))
        self._renderbuffers.append(buffer)
        gl.glBindRenderbuffer(gl.GL_RENDERBUFFER, buffer)
        gl.glRenderbufferStorageMultisample(
            gl.GL_RENDERBUFFER, self.samples, enum(name), *self.size
        )
        gl.glFramebufferRenderbuffer(gl.GL_FRAMEBUFFER, attachment, gl.GL_RENDERBUFFER, buffer)

    def _attach_texture(self, attachment: int, name: str, samples: int) -> None:
        compared = self.kind == TargetKind.SHADOW
        self.binding = int(gl.GL_TEXTURE_2D_MULTISAMPLE if samples else gl.GL_TEXTURE_2D)
        self.texture = new_texture(self.binding, gl.GL_LINEAR if compared else gl.GL_NEAREST)
        if samples:
            gl.glTexImage2DMultisample(self.binding, samples, enum(name), *self.size, True)
        else:
            channels, kind = map(enum, _TRANSFERS[name][:2])
            gl.glTexImage2D(self.binding, 0, enum(name), *self.size, 0, channels, kind, None)
        if compared:
            gl.glTexParameteri(
                self.binding, gl.GL_TEXTURE_COMPARE_MODE, gl.GL_COMPARE_REF_TO_TEXTURE
            )
        gl.glFramebufferTexture2D(gl.GL_FRAMEBUFFER, attachment, self.binding, self.texture, 0)

    def _check(self) -> None:
        status = int(gl.glCheckFramebufferStatus(gl.GL_FRAMEBUFFER))
        if status != gl.GL_FRAMEBUFFER_COMPLETE:
            raise DeviceError(
                f"The driver cannot draw into {self.size[0]}x{self.size[1]} pixels with "
                f"{self.samples or 1} samples (status {status:#x}). Try a smaller size or fewer."
            )
