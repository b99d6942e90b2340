"""Hand-written OpenGL: each part is drawn once, instanced over all views, into a target's tiles."""

import ctypes
import math

import numpy as np
from OpenGL import GL

from benchmarks.contestants import glsl
from benchmarks.contestants.opengl import link
from benchmarks.scenes import view
from benchmarks.views.robot import CAMERA
from stillmesh.screens.native.devices import open_context

VERTEX = f"""
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in mat3x4 rows;
uniform mat4 camera;
uniform vec3 color;
uniform int across;
out vec4 shade; // w is the depth
void main() {{
    vec4 clip = camera * vec4(vec4(position, 1.0) * rows, 1.0);
    float facing = max(-dot(vec4(normal, 0.0) * rows, vec3{view.SUN}), 0.0);
    shade = vec4(color * ({view.AMBIENT} + {view.INTENSITY} * facing), clip.w);
    gl_ClipDistance[0] = clip.w + clip.x;
    gl_ClipDistance[1] = clip.w - clip.x;
    gl_ClipDistance[2] = clip.w + clip.y;
    gl_ClipDistance[3] = clip.w - clip.y;
    vec2 tile = vec2(gl_InstanceID % across, gl_InstanceID / across);
    // Upside down, so that rows are read from the top.
    clip.xy = (clip.xy * vec2(1, -1) + clip.w * (2.0 * tile + 1.0)) / float(across) - clip.w;
    gl_Position = clip;
}}
"""
FRAGMENT = f"""
in vec4 shade;
layout(location = 0) out vec4 pixel;
layout(location = 1) out float depth;
{glsl.ENCODE}
void main() {{ pixel = vec4(encode(shade.rgb), 1.0); depth = shade.w; }}
"""
ATTACHMENTS = {
    GL.GL_COLOR_ATTACHMENT0: GL.GL_RGBA8,
    GL.GL_COLOR_ATTACHMENT1: GL.GL_R32F,
    GL.GL_DEPTH_ATTACHMENT: GL.GL_DEPTH_COMPONENT24,
}


class Tiles:
    """It lights each vertex, writes colour and depth together, and reads each back once."""

    def __init__(self, parts, side, count):
        self.side, self.across = side, math.ceil(math.sqrt(count))
        # stillmesh only opens the context, so that both are timed on the same device.
        self.context = open_context(None)
        with self.context.current():
            self._set_up(parts, side, count)

    def _set_up(self, parts, side, count):
        whole = self.across * side
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, GL.glGenFramebuffers(1))
        for attachment, storage in ATTACHMENTS.items():
            buffer = GL.glGenRenderbuffers(1)
            GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, buffer)
            GL.glRenderbufferStorage(GL.GL_RENDERBUFFER, storage, whole, whole)
            GL.glFramebufferRenderbuffer(GL.GL_FRAMEBUFFER, attachment, GL.GL_RENDERBUFFER, buffer)
        GL.glDrawBuffers(2, list(ATTACHMENTS)[:2])
        GL.glViewport(0, 0, whole, whole)
        for capability in (GL.GL_DEPTH_TEST, GL.GL_CULL_FACE):
            GL.glEnable(capability)
        for plane in range(4):
            GL.glEnable(GL.GL_CLIP_DISTANCE0 + plane)
        GL.glFrontFace(GL.GL_CW)
        program = link(VERTEX, FRAGMENT)
        GL.glUseProgram(program)
        camera = CAMERA.matrix((side, side)).astype(np.float32)
        GL.glUniformMatrix4fv(GL.glGetUniformLocation(program, "camera"), 1, True, camera)
        GL.glUniform1i(GL.glGetUniformLocation(program, "across"), self.across)
        self.color = GL.glGetUniformLocation(program, "color")
        self.rows = GL.glGenBuffers(1)
        self.parts = [self._upload(part, 48 * count * index) for index, part in enumerate(parts)]
        self.pixels = np.empty((whole, whole, 4), np.uint8), np.empty((whole, whole), np.float32)

    def _upload(self, part, offset):
        array = GL.glGenVertexArrays(1)
        GL.glBindVertexArray(array)
        for target, data in (
            (GL.GL_ARRAY_BUFFER, np.hstack([part.positions, part.normals])),
            (GL.GL_ELEMENT_ARRAY_BUFFER, part.triangles.astype(np.uint16)),
        ):
            GL.glBindBuffer(target, GL.glGenBuffers(1))
            GL.glBufferData(target, data.nbytes, data, GL.GL_STATIC_DRAW)
        for location in range(5):
            per_view = location >= 2
            if per_view:
                GL.glBindBuffer(GL.GL_ARRAY_BUFFER, self.rows)
            start = ctypes.c_void_p(offset + 16 * (location - 2) if per_view else 12 * location)
            GL.glEnableVertexAttribArray(location)
            GL.glVertexAttribPointer(location, 3 + per_view, GL.GL_FLOAT, 0, 24 << per_view, start)
            GL.glVertexAttribDivisor(location, int(per_view))
        return array, part.triangles.size, view.to_linear(part.colors[0, :3] / 255).tolist()

    def render(self, links):
        with self.context.current():
            return self._render(links)

    def _render(self, links):
        rows = np.ascontiguousarray(links[:, :, :3].swapaxes(0, 1), np.float32)
        GL.glBufferData(GL.GL_ARRAY_BUFFER, rows.nbytes, rows, GL.GL_STREAM_DRAW)
        GL.glClearBufferfv(GL.GL_COLOR, 0, (*view.BACKGROUND, 1))
        GL.glClearBufferfv(GL.GL_COLOR, 1, [math.inf] * 4)
        GL.glClear(GL.GL_DEPTH_BUFFER_BIT)
        for array, indices, color in self.parts:
            GL.glBindVertexArray(array)
            GL.glUniform3f(self.color, *color)
            GL.glDrawElementsInstanced(
                GL.GL_TRIANGLES, indices, GL.GL_UNSIGNED_SHORT, None, len(links)
            )
        images = []
        layouts = (GL.GL_RGBA, GL.GL_UNSIGNED_BYTE), (GL.GL_RED, GL.GL_FLOAT)
        for attachment, pixels, layout in zip(ATTACHMENTS, self.pixels, layouts, strict=False):
            GL.glReadBuffer(attachment)
            GL.glReadPixels(0, 0, *pixels.shape[:2], *layout, pixels)
            tiles = pixels.reshape(self.across, self.side, self.across, -1).swapaxes(1, 2)
            images.append(tiles.reshape(-1, self.side, self.side, *pixels.shape[2:])[: len(links)])
        return images

    def close(self):
        self.context.destroy()
