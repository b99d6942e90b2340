"""The commands that draw."""

import ctypes

import numpy as np

from stillmesh.hosts.gl.api import address, choose, enum, gl, require
from stillmesh.hosts.gl.buffers import Arena, Block
from stillmesh.hosts.gl.programs import Program
from stillmesh.hosts.gl.resources import Resources
from stillmesh.hosts.gl.targets import Target
from stillmesh.hosts.gl.textures import Sampler, Texture
from stillmesh.packet import layout

_TOPOLOGIES = [enum(name) for name in layout.TOPOLOGIES]
_BLENDS = [[enum(name) for name in factors] for factors in layout.BLEND_FACTORS]
_Values = ctypes.c_int * 8


class Passes:
    """One method for each drawing command of `packet.layout`."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._no_vertices = int(gl.glGenVertexArrays(1))
        self._state = (-1,) * 5
        self.forget_bindings()
        for capability in (gl.GL_SCISSOR_TEST, gl.GL_PROGRAM_POINT_SIZE):
            gl.glEnable(capability)
        gl.glDisable(gl.GL_DITHER)
        gl.glDepthFunc(gl.GL_LEQUAL)
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)

    def forget_bindings(self) -> None:
        """Making resources binds other objects, so nothing is assumed after it."""
        self._begun = False
        self._program: Program | None = None
        self._arena: Arena | None = None

    def delete(self) -> None:
        gl.glUseProgram(0)
        gl.glDeleteVertexArrays(1, [self._no_vertices])

    def begin(
        self, target: int, x: int, y: int, width: int, height: int, clear: int, *color: float
    ) -> None:
        surface = self._resources.get(target, Target) if target else None
        require(max(width, height) < 2**24, "an impossible viewport")
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, surface.framebuffer if surface else 0)
        # WebGL2 always encodes into an sRGB texture, and never into the canvas.
        (gl.glEnable if surface else gl.glDisable)(gl.GL_FRAMEBUFFER_SRGB)
        gl.glViewport(x, y, width, height)
        gl.glScissor(x, y, width, height)
        self._begun = True
        if surface and clear & layout.CLEAR_COLOR:
            surface.clear_colors(color)
        if surface and clear & layout.CLEAR_DEPTH:
            writes = self._state[4]
            if writes != 1:
                gl.glDepthMask(True)
            gl.glClear(gl.GL_DEPTH_BUFFER_BIT)
            if writes == 0:
                gl.glDepthMask(False)

    def use(self, *choices: int) -> None:
        programs = [self._resources.get(choice, Program) for choice in choices if choice]
        failed = self._resources.failed_groups
        working = [program for program in programs if program.group not in failed]
        require(working, "a program that did not compile")
        self._program = working[0]
        gl.glUseProgram(working[0].program)

    def state(self, *state: int) -> None:
        blend, cull, clockwise, depth_test, depth_write = state
        factors = choose(_BLENDS, blend, "blend")
        old, self._state = self._state, (blend, cull, clockwise, depth_test, int(depth_write > 0))
        if blend != old[0]:
            (gl.glEnable if blend else gl.glDisable)(gl.GL_BLEND)
            gl.glBlendFuncSeparate(*factors)
        if cull != old[1]:
            (gl.glEnable if cull else gl.glDisable)(gl.GL_CULL_FACE)
        if clockwise != old[2]:
            gl.glFrontFace(gl.GL_CW if clockwise else gl.GL_CCW)
        if depth_test != old[3]:
            (gl.glEnable if depth_test else gl.glDisable)(gl.GL_DEPTH_TEST)
        if depth_write != old[4]:
            gl.glDepthMask(bool(depth_write))

    def bind_block(self, binding: int, id: int) -> None:
        choose(layout.BLOCK_BINDINGS, binding, "block binding")
        gl.glBindBufferBase(gl.GL_UNIFORM_BUFFER, binding, self._resources.get(id, Block).buffer)

    def bind_texture(self, unit: int, id: int, sampler: int) -> None:
        choose(layout.TEXTURE_UNITS, unit, "texture unit")
        source = self._resources.get(id, (Texture, Target))
        gl.glActiveTexture(gl.GL_TEXTURE0 + unit)
        gl.glBindTexture(source.binding, source.texture)
        gl.glBindSampler(unit, self._resources.get(sampler, Sampler).sampler if sampler else 0)

    def values(self, *values: int) -> None:
        gl.glUniform4iv(self._ready().draw_values, 2, _Values(*values))

    def draw(self, arena: int, topology: int, first: int, count: int, instances: int) -> None:
        mode = self._bind(arena, topology, first + count)
        require(instances < 2**31, "too many instances")
        start = ctypes.c_void_p(4 * first)
        gl.glDrawElementsInstanced(mode, count, gl.GL_UNSIGNED_INT, start, instances)

    def multi_draw(self, arena: int, topology: int, ranges: memoryview) -> None:
        require(len(ranges) and len(ranges) % 8 == 0, "part of a range")
        counts, firsts = np.frombuffer(ranges, "<u4").reshape(2, -1)
        starts = firsts.astype(np.uintp)
        mode = self._bind(arena, topology, int((starts + counts).max()))
        starts *= 4
        pointers = starts.ctypes.data_as(ctypes.POINTER(ctypes.c_void_p))
        sizes = ctypes.cast(address(ranges), ctypes.POINTER(ctypes.c_int))
        gl.glMultiDrawElements(mode, sizes, gl.GL_UNSIGNED_INT, pointers, len(counts))

    def fill(self) -> None:
        self._ready()
        self._arena = None
        gl.glBindVertexArray(self._no_vertices)
        gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)

    def resolve(self, target: int) -> None:
        self._resources.get(target, Target).resolve()
        self._begun = False

    def flush(self) -> None:
        gl.glFlush()

    def _ready(self) -> Program:
        require(self._begun and self._program, "a draw without a pass or a program")
        assert self._program
        return self._program

    def _bind(self, arena: int, topology: int, end: int) -> int:
        self._ready()
        source = self._resources.get(arena, Arena)
        require(4 * end <= source.sizes[1], "indices past their buffer")
        if source is not self._arena:
            self._arena = source
            gl.glBindVertexArray(source.array)
        mode: int = choose(_TOPOLOGIES, topology, "topology")
        return mode
