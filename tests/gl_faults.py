"""Ways to make a native screen's driver misbehave, and to count what it holds."""

from ctypes import c_uint, c_void_p

from OpenGL import GL

from stillmesh.hosts.gl.api import unchecked
from stillmesh.screens.native.system_gl import egl


def lose_context(screen):
    context = screen._renderer.context
    assert egl("eglDestroyContext", c_uint, c_void_p, c_void_p)(context.display, context.handle)


def replace_call(monkeypatch, name, stand_in):
    """Have the host call `stand_in`, whether it goes through PyOpenGL or straight to the driver."""
    monkeypatch.setattr(GL, name, stand_in)
    monkeypatch.setitem(vars(unchecked), name, stand_in)


def alive_objects(screen, highest=400):
    """The names that the driver itself says exist, by kind."""
    probes = {
        "buffers": GL.glIsBuffer,
        "textures": GL.glIsTexture,
        "framebuffers": GL.glIsFramebuffer,
        "renderbuffers": GL.glIsRenderbuffer,
        "samplers": GL.glIsSampler,
        "programs": GL.glIsProgram,
    }
    with screen._renderer.context.current():
        GL.glUseProgram(0)  # a deleted program lingers while it is in use
        return {kind: set(filter(probe, range(1, highest))) for kind, probe in probes.items()}


def accounted_objects(screen):
    """The names that the host's resources own, by kind."""
    fields = {
        "buffers": ("buffer", "buffers"),
        "textures": ("texture",),
        "framebuffers": ("_framebuffers",),
        "renderbuffers": ("_renderbuffers",),
        "samplers": ("sampler",),
        "programs": ("program",),
    }
    owned = {kind: set() for kind in fields}
    for resource in screen._renderer.host.resources.held.values():
        for kind, names in fields.items():
            for value in (getattr(resource, name, 0) for name in names):
                owned[kind] |= set(value if isinstance(value, list) else [value]) - {0}
    return owned
