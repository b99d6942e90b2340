"""Hand-written OpenGL: one buffer of 16 bytes a point, one call, and the barest shaders."""

import ctypes
import math

import numpy as np
from OpenGL import GL

from benchmarks.clouds import scenes
from benchmarks.contestants.opengl import bind_target, link
from stillmesh.screens.native.devices import open_context

VERTEX = """
layout(location = 0) in vec3 position;
layout(location = 1) in vec4 color;
uniform mat4 camera;
out vec4 shade;
void main() { gl_Position = camera * vec4(position, 1.0); shade = color; }
"""
FRAGMENT = "in vec4 shade; out vec4 pixel; void main() { pixel = shade; }"


def clip_matrix(eye, target):
    back = np.subtract(eye, target) / math.dist(eye, target)
    right = np.cross(scenes.UP, back)
    right /= np.linalg.norm(right)
    view = np.eye(4)
    view[:3, :3] = right, np.cross(back, right), back
    view[:3, 3] = -view[:3, :3] @ eye
    zoom, near, far = 1 / math.tan(math.radians(scenes.FOV) / 2), scenes.NEAR, scenes.FAR
    lens = np.diag([zoom * scenes.SIZE[1] / scenes.SIZE[0], zoom, (far + near) / (near - far), 0])
    lens[2, 3], lens[3, 2] = 2 * far * near / (near - far), -1
    return lens @ view


class OpenGl:
    def __init__(self, survey):
        self.count = len(survey.positions)
        vertices = np.full((self.count, 16), 255, np.uint8)
        vertices[:, :12], vertices[:, 12:15] = survey.positions.view(np.uint8), survey.colors
        # stillmesh only opens the context, so that both are timed on the same device.
        self.context = open_context(None)
        with self.context.current():
            bind_target(scenes.SIZE)
            GL.glBindVertexArray(GL.glGenVertexArrays(1))
            GL.glBindBuffer(GL.GL_ARRAY_BUFFER, GL.glGenBuffers(1))
            GL.glBufferData(GL.GL_ARRAY_BUFFER, vertices, GL.GL_STATIC_DRAW)
            GL.glVertexAttribPointer(0, 3, GL.GL_FLOAT, False, 16, ctypes.c_void_p(0))
            GL.glVertexAttribPointer(1, 4, GL.GL_UNSIGNED_BYTE, True, 16, ctypes.c_void_p(12))
            for location in (0, 1):
                GL.glEnableVertexAttribArray(location)
            GL.glUseProgram(program := link(VERTEX, FRAGMENT))
            self.camera = GL.glGetUniformLocation(program, "camera")
            GL.glEnable(GL.GL_DEPTH_TEST)
            GL.glPointSize(scenes.POINT_SIZE)

    def render(self, eye, target):
        pixels = np.empty((*scenes.SIZE[::-1], 4), np.uint8)
        with self.context.current():
            GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT)
            GL.glUniformMatrix4fv(self.camera, 1, True, clip_matrix(eye, target))
            GL.glDrawArrays(GL.GL_POINTS, 0, self.count)
            GL.glReadPixels(0, 0, *scenes.SIZE, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, pixels)
        return pixels[::-1]

    def close(self):
        self.context.destroy()
