"""The texture array and the shadow map in plain OpenGL, which raylib's expert needs too."""

from contextlib import contextmanager

from OpenGL import GL

from benchmarks.contestants.interior.merging import SHADOW_SIDE, texture_layers

LAYERS_UNIT, SHADOWS_UNIT = 14, 15  # beyond those that raylib binds


@contextmanager
def new_texture(kind, unit):
    GL.glActiveTexture(GL.GL_TEXTURE0 + unit)
    GL.glBindTexture(kind, texture := GL.glGenTextures(1))
    yield texture
    GL.glActiveTexture(GL.GL_TEXTURE0)


def bind_layers(world):
    layers, kind = texture_layers(world), GL.GL_TEXTURE_2D_ARRAY
    with new_texture(kind, LAYERS_UNIT):
        size, layout = layers.shape[2::-1], (GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
        GL.glTexImage3D(kind, 0, GL.GL_SRGB8_ALPHA8, *size, 0, *layout, layers)
        GL.glTexParameteri(kind, GL.GL_TEXTURE_MIN_FILTER, GL.GL_LINEAR_MIPMAP_LINEAR)
        GL.glGenerateMipmap(kind)


@contextmanager
def bind_shadow_map():
    """What is drawn inside the block casts its shadow in the map."""
    kind, size = GL.GL_TEXTURE_2D, (SHADOW_SIDE, SHADOW_SIDE)
    with new_texture(kind, SHADOWS_UNIT) as texture:
        layout = GL.GL_DEPTH_COMPONENT, GL.GL_UNSIGNED_SHORT
        GL.glTexImage2D(kind, 0, GL.GL_DEPTH_COMPONENT16, *size, 0, *layout, None)
        for name, value in (
            (GL.GL_TEXTURE_MIN_FILTER, GL.GL_LINEAR),
            (GL.GL_TEXTURE_WRAP_S, GL.GL_CLAMP_TO_EDGE),
            (GL.GL_TEXTURE_WRAP_T, GL.GL_CLAMP_TO_EDGE),
            (GL.GL_TEXTURE_COMPARE_MODE, GL.GL_COMPARE_REF_TO_TEXTURE),
        ):
            GL.glTexParameteri(kind, name, value)
    target, viewport = map(GL.glGetIntegerv, (GL.GL_FRAMEBUFFER_BINDING, GL.GL_VIEWPORT))
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, GL.glGenFramebuffers(1))
    GL.glFramebufferTexture2D(GL.GL_FRAMEBUFFER, GL.GL_DEPTH_ATTACHMENT, kind, texture, 0)
    GL.glDrawBuffer(GL.GL_NONE)
    GL.glReadBuffer(GL.GL_NONE)
    GL.glViewport(0, 0, *size)
    GL.glClear(GL.GL_DEPTH_BUFFER_BIT)
    yield
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, target)
    GL.glViewport(*viewport)
