"""Hand-written OpenGL: an instanced call for each mesh, and one call for the lines."""

import numpy as np
from OpenGL import GL

from benchmarks.contestants import glsl
from benchmarks.contestants.opengl import Canvas, link, point, upload
from benchmarks.contestants.sandbox import Scripted, instancing
from benchmarks.contestants.tiling import interleaved


def fill(buffer, array):
    GL.glBindBuffer(GL.GL_ARRAY_BUFFER, buffer)
    GL.glBufferData(GL.GL_ARRAY_BUFFER, array.nbytes, array.view(np.uint8), GL.GL_STREAM_DRAW)
    return array.nbytes


class HandWritten(Scripted, Canvas):
    def __init__(self, world, size):
        super().__init__(world, size)
        self.use(link(glsl.vertex("tinted"), glsl.FRAGMENT))
        self.instances, self.batches, self.vertices = instancing.Instances(world), [], []
        for shape in (*world.shapes, world.ground):
            array, count = upload(self.program, interleaved(shape), shape.triangles)
            self.vertices.append(int(GL.glGetIntegerv(GL.GL_ARRAY_BUFFER_BINDING)))
            GL.glBindBuffer(GL.GL_ARRAY_BUFFER, buffer := GL.glGenBuffers(1))
            point(self.program, instancing.INSTANCE, divisor=1)
            self.batches.append((array, count, buffer))
        self.line_program = link(instancing.line_vertex(), instancing.LINE_FRAGMENT)
        self.line_matrix = GL.glGetUniformLocation(self.line_program, "mvp")
        self.line_array, self.line_buffer = GL.glGenVertexArrays(1), GL.glGenBuffers(1)
        GL.glBindVertexArray(self.line_array)
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, self.line_buffer)
        point(self.line_program, instancing.LINE_END)

    def draw_objects(self, index):
        changes, uploaded = self.changes, 0
        self.instances.apply(changes)
        for number, shape in changes.edited.items():
            uploaded += fill(self.vertices[number], interleaved(shape))
        seen = *self.instances.visible(self.world.view(index), self.size), instancing.GROUND
        for (array, count, buffer), records in zip(self.batches, seen, strict=True):
            uploaded += fill(buffer, records)
            GL.glBindVertexArray(array)
            GL.glDrawElementsInstanced(
                GL.GL_TRIANGLES, count, GL.GL_UNSIGNED_SHORT, None, len(records)
            )
        uploaded += fill(self.line_buffer, ends := instancing.line_ends(changes))
        GL.glUseProgram(self.line_program)
        GL.glUniformMatrix4fv(self.line_matrix, 1, True, self.mvp)
        GL.glBindVertexArray(self.line_array)
        GL.glDrawArrays(GL.GL_LINES, 0, len(ends))
        return len(seen) + 1, uploaded
