"""Hand-written OpenGL: merged rooms near to far, a texture array, and a shadow map drawn once."""

from OpenGL import GL

from benchmarks.contestants.interior import glsl
from benchmarks.contestants.interior.gl_textures import bind_layers, bind_shadow_map
from benchmarks.contestants.interior.merging import merged_rooms, sun_matrix
from benchmarks.contestants.opengl import Canvas, link, upload

LAYERS_UNIT, SHADOWS_UNIT = 1, 2
CASTING = """
layout(location = {}) in vec3 position;
uniform mat4 mvp;
void main() {{ gl_Position = mvp * vec4(position, 1.0); }}
"""


class HandWritten(Canvas):
    def __init__(self, world, size):
        super().__init__(world, size)
        light = sun_matrix(world)
        program = link(glsl.vertex(light), glsl.FRAGMENT)
        self.tiles, self.batches = merged_rooms(world, lambda merged: upload(program, *merged))
        bind_layers(world, LAYERS_UNIT)
        with bind_shadow_map(SHADOWS_UNIT):
            location = GL.glGetAttribLocation(program, "position")
            GL.glUseProgram(casting := link(CASTING.format(location), glsl.DEPTH_ONLY))
            GL.glUniformMatrix4fv(GL.glGetUniformLocation(casting, "mvp"), 1, True, light)
            self.draw_tiles(range(len(self.batches) - 1))
        self.use(program)
        GL.glUniform1i(GL.glGetUniformLocation(program, "layers"), LAYERS_UNIT)
        GL.glUniform1i(GL.glGetUniformLocation(program, "shadows"), SHADOWS_UNIT)

    def draw_objects(self, index):
        seen = self.tiles.visible(self.world.view(index), self.size)
        self.draw_tiles(seen)
        return len(seen), 0
