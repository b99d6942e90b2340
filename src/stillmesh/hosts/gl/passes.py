"""The commands that draw.

A frame may have thousands, so they call the driver through `unchecked`, and test their fields in
line. The driver itself skips a binding that changes nothing, faster than Python could.
"""

import struct
from ctypes import c_float, c_void_p

import numpy as np

from stillmesh.hosts.gl.api import address, choose, enum, gl, refuse, require, unchecked
from stillmesh.hosts.gl.buffers import Arena, Block
from stillmesh.hosts.gl.programs import Program
from stillmesh.hosts.gl.resources import Resources
from stillmesh.hosts.gl.targets import Target
from stillmesh.hosts.gl.textures import Sampler, Texture
from stillmesh.packet import layout

_TOPOLOGIES = [enum(name) for name in layout.TOPOLOGIES]
_POINTS = layout.TOPOLOGIES.index("POINTS")
_BLENDS = [[enum(name) for name in factors] for factors in layout.BLEND_FACTORS]
_UNITS = [enum("TEXTURE0") + unit for unit in range(len(layout.TEXTURE_UNITS))]
_CLIP_DISTANCES = [enum("CLIP_DISTANCE0") + number for number in range(4)]
_BLOCK_BINDINGS = len(layout.BLOCK_BINDINGS)
_UNIFORM_BUFFER, _UNSIGNED_INT = enum("UNIFORM_BUFFER"), enum("UNSIGNED_INT")
_pack_values = struct.Struct("8i").pack


class Passes:
    """Runs the drawing commands of `packet.layout`, with one method for each."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._get = resources.get
        self._no_vertices = int(gl.glGenVertexArrays(1))
        self._state = (-1,) * 5
        self.forget_bindings()
        for capability in (gl.GL_SCISSOR_TEST, gl.GL_PROGRAM_POINT_SIZE):
            gl.glEnable(capability)
        gl.glDisable(gl.GL_DITHER)
        self.clip_distances(0)
        self.depth_bias(0)
        self.color_writes(1)
        gl.glDepthFunc(gl.GL_LEQUAL)
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)

    def forget_bindings(self) -> None:
        """Assume nothing about what is bound, since resource commands bind other objects."""
        self._begun = False
        self._program: Program | None = None
        self._arena: Arena | None = None
        self._last_unit = -1, 0

    def delete(self) -> None:
        gl.glUseProgram(0)
        gl.glDeleteVertexArrays(1, [self._no_vertices])

    def begin(
        self, target: int, x: int, y: int, width: int, height: int, clear: int, *color: float
    ) -> None:
        surface = self._get(target, Target) if target else None
        if width >= 2**24 or height >= 2**24:
            refuse("an impossible viewport")
        unchecked.glBindFramebuffer(gl.GL_FRAMEBUFFER, surface.framebuffer if surface else 0)
        # WebGL2 always encodes into an sRGB texture, and never into the canvas.
        (unchecked.glEnable if surface else unchecked.glDisable)(gl.GL_FRAMEBUFFER_SRGB)
        unchecked.glViewport(x, y, width, height)
        unchecked.glScissor(x, y, width, height)
        self._begun = True
        if surface and clear & layout.CLEAR_COLOR:
            surface.clear_colors(color)
        if surface and clear & layout.CLEAR_DEPTH:
            writes = self._state[4]
            if writes != 1:
                unchecked.glDepthMask(True)
            unchecked.glClear(gl.GL_DEPTH_BUFFER_BIT)
            if writes == 0:
                unchecked.glDepthMask(False)

    def viewport(self, x: int, y: int, width: int, height: int) -> None:
        if width >= 2**24 or height >= 2**24:
            refuse("an impossible viewport")
        unchecked.glViewport(x, y, width, height)

    def use(self, *choices: int) -> None:
        for choice in choices:
            if choice:
                program = self._get(choice, Program)
                if program.group not in self._resources.failed_groups:
                    self._program = program
                    unchecked.glUseProgram(program.program)
                    return
        refuse("a program that did not compile")

    def state(
        self, blend: int, cull: int, clockwise: int, depth_test: int, depth_write: int
    ) -> None:
        factors = choose(_BLENDS, blend, "blend")
        old, self._state = self._state, (blend, cull, clockwise, depth_test, int(depth_write > 0))
        if blend != old[0]:
            (unchecked.glEnable if blend else unchecked.glDisable)(gl.GL_BLEND)
            unchecked.glBlendFuncSeparate(*factors)
        if cull != old[1]:
            (unchecked.glEnable if cull else unchecked.glDisable)(gl.GL_CULL_FACE)
        if clockwise != old[2]:
            unchecked.glFrontFace(gl.GL_CW if clockwise else gl.GL_CCW)
        if depth_test != old[3]:
            (unchecked.glEnable if depth_test else unchecked.glDisable)(gl.GL_DEPTH_TEST)
        if depth_write != old[4]:
            unchecked.glDepthMask(bool(depth_write))

    def bind_block(self, binding: int, id: int) -> None:
        if binding >= _BLOCK_BINDINGS:
            refuse("an unknown block binding")
        unchecked.glBindBufferBase(_UNIFORM_BUFFER, binding, self._get(id, Block).buffer)

    def bind_texture(self, unit: int, id: int, sampler: int) -> None:
        source = self._get(id, (Texture, Target))
        if (unit, sampler) != self._last_unit:  # many draws in a row change only one image
            unchecked.glActiveTexture(choose(_UNITS, unit, "texture unit"))
            unchecked.glBindSampler(unit, self._get(sampler, Sampler).sampler if sampler else 0)
            self._last_unit = unit, sampler
        unchecked.glBindTexture(source.binding, source.texture)

    def values(self, *values: int) -> None:
        unchecked.glUniform4iv(self._ready().draw_values, 2, _pack_values(*values))

    def draw(self, arena: int, topology: int, first: int, count: int, instances: int) -> None:
        mode = self._bind(arena, topology, first + count)
        if instances >= 2**31:
            refuse("too many instances")
        start = c_void_p(4 * first)
        unchecked.glDrawElementsInstanced(mode, count, _UNSIGNED_INT, start, instances)

    def multi_draw(self, arena: int, topology: int, ranges: memoryview) -> None:
        require(len(ranges) and len(ranges) % 8 == 0, "part of a range")
        counts, firsts = np.frombuffer(ranges, "<u4").reshape(2, -1)
        starts = firsts.astype(np.uintp)
        mode = self._bind(arena, topology, int((starts + counts).max()))
        starts *= 4
        unchecked.glMultiDrawElements(
            mode, address(ranges), _UNSIGNED_INT, address(starts.data), len(counts)
        )

    def draw_points(self, arena: int, instances: int, ranges: memoryview) -> None:
        require(len(ranges) and len(ranges) % 8 == 0, "part of a range")
        require(instances < 2**31, "too many instances")
        counts, firsts = np.frombuffer(ranges, "<u4").reshape(2, -1)
        mode, source = self._bind(arena, _POINTS, 0), self._get(arena, Arena)
        end = int((firsts.astype(np.int64) + counts).max())
        require(end * source.stride <= source.sizes[0], "vertices past their buffer")
        if instances == 1:
            unchecked.glMultiDrawArrays(mode, address(firsts.data), address(ranges), len(counts))
            return
        for first, count in zip(firsts.tolist(), counts.tolist(), strict=True):
            unchecked.glDrawArraysInstanced(mode, first, count, instances)

    def depth_bias(self, pixels: int) -> None:
        (unchecked.glEnable if pixels else unchecked.glDisable)(gl.GL_POLYGON_OFFSET_FILL)
        unchecked.glPolygonOffset(c_float(pixels), c_float(2 * pixels))

    def color_writes(self, on: int) -> None:
        unchecked.glColorMask(*(bool(on),) * 4)

    def fill(self) -> None:
        self._ready()
        self._arena = None
        unchecked.glBindVertexArray(self._no_vertices)
        unchecked.glDrawArrays(gl.GL_TRIANGLES, 0, 3)

    def resolve(self, target: int) -> None:
        self._get(target, Target).resolve()
        self._begun, self._last_unit = False, (-1, 0)

    def flush(self) -> None:
        unchecked.glFlush()

    def clip_distances(self, count: int) -> None:
        if count > len(_CLIP_DISTANCES):
            refuse("too many clip distances")
        for number, distance in enumerate(_CLIP_DISTANCES):
            (unchecked.glEnable if number < count else unchecked.glDisable)(distance)

    def _ready(self) -> Program:
        """The program in use, inside a pass that has begun."""
        if not self._begun or self._program is None:
            refuse("a draw without a pass or a program")
        return self._program

    def _bind(self, arena: int, topology: int, end: int) -> int:
        """Bind an arena that holds at least `end` indices, and return the primitive mode."""
        self._ready()
        source = self._get(arena, Arena)
        if 4 * end > source.sizes[1]:
            refuse("indices past their buffer")
        if source is not self._arena:
            self._arena = source
            unchecked.glBindVertexArray(source.array)
        mode: int = choose(_TOPOLOGIES, topology, "topology")
        return mode
