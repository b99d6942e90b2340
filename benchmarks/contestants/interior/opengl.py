"""Hand-written OpenGL: merged rooms near to far, a texture array, and a shadow map drawn once."""

from OpenGL import GL

from benchmarks.contestants.interior import glsl
from benchmarks.contestants.interior.gl_textures import (
    LAYERS_UNIT,
    SHADOWS_UNIT,
    bind_layers,
    bind_shadow_map,
)
from benchmarks.contestants.interior.merging import merged_rooms, sun_matrix
from benchmarks.contestants.opengl import Canvas, link, upload


class HandWritten(Canvas):
    def __init__(self, world, size):
        super().__init__(world, size)
        light = sun_matrix(world)
        program = link(glsl.vertex(light), glsl.FRAGMENT)
        self.tiles, self.batches = merged_rooms(world, lambda merged: upload(program, *merged))
        bind_layers(world)
        with bind_shadow_map():
            GL.glUseProgram(casting := link(glsl.casting(), glsl.DEPTH_ONLY))
            GL.glUniformMatrix4fv(GL.glGetUniformLocation(casting, "mvp"), 1, True, light)
            self.draw_tiles(range(len(self.batches) - 1))
        self.use(program)
        GL.glUniform1i(GL.glGetUniformLocation(program, "layers"), LAYERS_UNIT)
        GL.glUniform1i(GL.glGetUniformLocation(program, "shadows"), SHADOWS_UNIT)

    def draw_objects(self, index):
        seen = self.tiles.visible(self.world.view(index), self.size)
        self.draw_tiles(seen)
        return len(seen), 0
