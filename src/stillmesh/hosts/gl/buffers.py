"""Vertex arenas and uniform blocks."""

import ctypes

from stillmesh.hosts.gl.api import address, choose, enum, gl, require, unchecked
from stillmesh.packet import layout

_LARGEST_BLOCK = 16384  # bytes, which is the most that every driver must accept


class Arena:
    """A vertex buffer and an index buffer, which many meshes of one vertex format share."""

    def __init__(self, vertex_format: int) -> None:
        self.stride: int = choose(layout.VERTEX_STRIDES, vertex_format, "vertex format")
        self._offsets = layout.VERTEX_OFFSETS[vertex_format]
        self.array = int(gl.glGenVertexArrays(1))
        self.buffers = [0, 0]  # vertices, indices
        self.sizes = [0, 0]

    def resize(self, vertex_bytes: int, index_bytes: int) -> None:
        for which, size in enumerate((vertex_bytes, index_bytes)):
            old = self.buffers[which]
            if old and size == self.sizes[which]:
                continue
            self.buffers[which] = int(gl.glGenBuffers(1))
            try:
                gl.glBindBuffer(gl.GL_COPY_WRITE_BUFFER, self.buffers[which])
                gl.glBufferData(gl.GL_COPY_WRITE_BUFFER, size, None, gl.GL_DYNAMIC_DRAW)
                if kept := min(size, self.sizes[which]):
                    gl.glBindBuffer(gl.GL_COPY_READ_BUFFER, old)
                    gl.glCopyBufferSubData(
                        gl.GL_COPY_READ_BUFFER, gl.GL_COPY_WRITE_BUFFER, 0, 0, kept
                    )
            finally:
                gl.glDeleteBuffers(1, [old])
            self.sizes[which] = size
        self._describe()

    def write(self, is_index: int, offset: int, data: memoryview) -> None:
        require(
            offset + len(data) <= choose(self.sizes, is_index, "buffer"), "a write past a buffer"
        )
        gl.glBindBuffer(gl.GL_COPY_WRITE_BUFFER, self.buffers[is_index])
        gl.glBufferSubData(gl.GL_COPY_WRITE_BUFFER, offset, len(data), address(data))

    def delete(self) -> None:
        gl.glDeleteVertexArrays(1, [self.array])
        gl.glDeleteBuffers(2, self.buffers)

    def _describe(self) -> None:
        gl.glBindVertexArray(self.array)
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self.buffers[0])
        gl.glBindBuffer(gl.GL_ELEMENT_ARRAY_BUFFER, self.buffers[1])
        for location, offset in enumerate(self._offsets):
            if offset < 0:
                continue
            _, size, kind, read_as, _ = layout.ATTRIBUTES[location]
            gl.glEnableVertexAttribArray(location)
            start = ctypes.c_void_p(offset)
            if read_as == "integer":
                gl.glVertexAttribIPointer(location, size, enum(kind), self.stride, start)
            else:
                unit = read_as == "unit"
                gl.glVertexAttribPointer(location, size, enum(kind), unit, self.stride, start)


class Block:
    """The buffer of one uniform block."""

    def __init__(self) -> None:
        self.buffer = int(gl.glGenBuffers(1))
        self.size = 0

    def write(self, data: memoryview) -> None:
        require(0 < len(data) <= _LARGEST_BLOCK, "a uniform block of an impossible size")
        unchecked.glBindBuffer(gl.GL_UNIFORM_BUFFER, self.buffer)
        # Replacing the storage means never waiting for a frame that still reads the old one.
        size = ctypes.c_ssize_t(len(data))
        unchecked.glBufferData(gl.GL_UNIFORM_BUFFER, size, bytes(data), gl.GL_DYNAMIC_DRAW)
        self.size = len(data)

    def delete(self) -> None:
        gl.glDeleteBuffers(1, [self.buffer])
