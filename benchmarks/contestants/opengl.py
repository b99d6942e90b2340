"""Hand-written OpenGL 3.3 on PyOpenGL. Its picture is the reference for all the others."""

import ctypes
from contextlib import ExitStack

import numpy as np
from OpenGL import GL
from OpenGL.GL import shaders
from PIL import Image, ImageDraw, ImageFont

from benchmarks.contestants import Contestant, glsl
from benchmarks.contestants.tiling import Crowd, interleaved, merged_tiles
from benchmarks.scenes import view
from stillmesh.screens.native.devices import open_context

VERSION = "#version 330 core\n"

HUD_VERTEX = """
uniform vec2 extent;
out vec2 uv;
void main() {
    uv = vec2(gl_VertexID / 2, gl_VertexID % 2);
    gl_Position = vec4(vec2(-1, 1) + uv * extent * vec2(2, -2), -1, 1);
}
"""
HUD_FRAGMENT = """
uniform sampler2D panel;
in vec2 uv;
out vec4 pixel;
void main() { pixel = vec4(texture(panel, uv).rrr, 1); }
"""


def bind_target(size):
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, GL.glGenFramebuffers(1))
    for storage, attachment in (
        (GL.GL_RGBA8, GL.GL_COLOR_ATTACHMENT0),
        (GL.GL_DEPTH_COMPONENT24, GL.GL_DEPTH_ATTACHMENT),
    ):
        buffer = GL.glGenRenderbuffers(1)
        GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, buffer)
        GL.glRenderbufferStorage(GL.GL_RENDERBUFFER, storage, *size)
        GL.glFramebufferRenderbuffer(GL.GL_FRAMEBUFFER, attachment, GL.GL_RENDERBUFFER, buffer)
    GL.glViewport(0, 0, *size)


def link(vertex, fragment):
    return shaders.compileProgram(
        shaders.compileShader(VERSION + vertex, GL.GL_VERTEX_SHADER),
        shaders.compileShader(VERSION + fragment, GL.GL_FRAGMENT_SHADER),
        validate=False,
    )


class Hud:
    """Glyphs drawn once, copied into a panel that is one textured quad."""

    def __init__(self, size):
        font = ImageFont.load_default(view.HUD_TEXT_SIZE)
        self.glyphs = {}
        for letter in map(chr, range(32, 127)):
            cell = Image.new("L", (round(font.getlength(letter)), view.HUD_LINE_HEIGHT))
            ImageDraw.Draw(cell).text((0, 0), letter, 255, font)
            self.glyphs[letter] = np.asarray(cell)
        self.program = link(HUD_VERTEX, HUD_FRAGMENT)
        GL.glUseProgram(self.program)
        extent = np.divide(view.HUD_SIZE, size)
        GL.glUniform2f(GL.glGetUniformLocation(self.program, "extent"), *extent)
        GL.glBindTexture(GL.GL_TEXTURE_2D, GL.glGenTextures(1))
        GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER, GL.GL_NEAREST)
        self.layout = (GL.GL_RED, GL.GL_UNSIGNED_BYTE)
        GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_R8, *view.HUD_SIZE, 0, *self.layout, None)

    def draw(self, index):
        panel = np.zeros(view.HUD_SIZE[::-1], np.uint8)
        for row, line in enumerate(view.hud_lines(index)):
            strip = np.hstack([self.glyphs[letter] for letter in line])
            corner = panel[view.HUD_MARGIN + row * view.HUD_LINE_HEIGHT :, view.HUD_MARGIN :]
            corner[: strip.shape[0], : strip.shape[1]] = strip
        GL.glTexSubImage2D(GL.GL_TEXTURE_2D, 0, 0, 0, *view.HUD_SIZE, *self.layout, panel)
        GL.glUseProgram(self.program)
        GL.glDrawArrays(GL.GL_TRIANGLE_STRIP, 0, 4)
        return panel.nbytes


def point(program, layout, divisor=0):
    """Feed a program's inputs from the bound buffer, whose records have fields of their names."""
    for name, (field, offset) in layout.fields.items():
        location, is_bytes = GL.glGetAttribLocation(program, name), field.base == np.uint8
        kind, start = GL.GL_UNSIGNED_BYTE if is_bytes else GL.GL_FLOAT, ctypes.c_void_p(offset)
        GL.glEnableVertexAttribArray(location)
        GL.glVertexAttribPointer(location, *field.shape, kind, is_bytes, layout.itemsize, start)
        GL.glVertexAttribDivisor(location, divisor)


def upload(program, vertices, triangles):
    """Return a new vertex array and its number of indices. Its vertex buffer is left bound."""
    array = GL.glGenVertexArrays(1)
    GL.glBindVertexArray(array)
    for target, data in (
        (GL.GL_ARRAY_BUFFER, vertices.view(np.uint8)),
        (GL.GL_ELEMENT_ARRAY_BUFFER, triangles.astype(np.uint16)),
    ):
        GL.glBindBuffer(target, GL.glGenBuffers(1))
        GL.glBufferData(target, data.nbytes, data, GL.GL_STATIC_DRAW)
    point(program, vertices.dtype)
    return array, triangles.size


class Canvas(Contestant):
    """A context and a target, and all of a frame but its objects."""

    def __init__(self, world, size):
        self.world, self.size = world, size
        # stillmesh only opens the context, so that both are timed on the same device.
        context, self.cleanup = open_context(None), ExitStack()
        self.cleanup.callback(context.destroy)
        self.cleanup.enter_context(context.current())
        self.renderer = GL.glGetString(GL.GL_RENDERER).decode()
        bind_target(size)
        GL.glEnable(GL.GL_DEPTH_TEST)
        GL.glEnable(GL.GL_CULL_FACE)
        GL.glClearColor(*view.BACKGROUND, 1)
        self.pixels = np.empty((size[1], size[0], 4), np.uint8)
        self.hud = Hud(size) if world.hud else None

    def use(self, program):
        """Choose the program that each frame starts with."""
        self.program, self.matrix = program, GL.glGetUniformLocation(program, "mvp")
        GL.glUseProgram(program)

    def draw_objects(self, index):
        """Return the number of calls, and the bytes uploaded."""
        raise NotImplementedError

    def draw_tiles(self, tiles):
        for tile in tiles:
            array, count = self.batches[tile]
            GL.glBindVertexArray(array)
            GL.glDrawElements(GL.GL_TRIANGLES, count, GL.GL_UNSIGNED_SHORT, None)

    def draw(self, index):
        self.mvp = self.world.view(index).matrix(self.size).astype(np.float32)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT)
        GL.glUseProgram(self.program)
        GL.glUniformMatrix4fv(self.matrix, 1, True, self.mvp)
        calls, uploaded = self.draw_objects(index)
        if self.hud:
            calls, uploaded = calls + 1, uploaded + self.hud.draw(index)
        GL.glReadPixels(0, 0, *self.size, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, self.pixels)
        return {"draw_calls": calls, "uploaded_bytes": uploaded}

    def picture(self):
        return self.pixels[::-1, :, :3].copy()

    def close(self):
        self.cleanup.close()


class HandWritten(Canvas):
    def __init__(self, world, size):
        super().__init__(world, size)
        self.use(link(glsl.vertex(glsl.placement_of(world)), glsl.FRAGMENT))
        if world.is_crowd:
            self.crowd = Crowd(world)
            _, self.count = self.upload(self.crowd.shape)
            GL.glBindBuffer(GL.GL_ARRAY_BUFFER, GL.glGenBuffers(1))
            names = ["offset", "turn"] if self.crowd.is_turned else ["offset"]
            point(self.program, np.dtype([(name, "f4", 3) for name in names]), divisor=1)
        else:
            self.tiles, self.batches = merged_tiles(world, self.upload)

    def upload(self, shape):
        return upload(self.program, interleaved(shape), shape.triangles)

    def draw_objects(self, index):
        if not self.world.is_crowd:
            seen = self.tiles.visible(self.world.view(index), self.size)
            self.draw_tiles(seen)
            return len(seen), 0
        records = self.crowd.at(index, self.size)
        GL.glBufferData(GL.GL_ARRAY_BUFFER, records.nbytes, records, GL.GL_STREAM_DRAW)
        GL.glDrawElementsInstanced(
            GL.GL_TRIANGLES, self.count, GL.GL_UNSIGNED_SHORT, None, len(records)
        )
        return 1, records.nbytes
