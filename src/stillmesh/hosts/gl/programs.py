"""Compiled programs."""

from typing import Any

from stillmesh.hosts.gl.api import gl
from stillmesh.packet import layout

_HEADER = "#version 330 core\n"


class Program:
    """A vertex and a fragment shader, linked. `error` is the driver's log if that failed."""

    def __init__(self, group: int) -> None:
        self.group = group
        self.program = int(gl.glCreateProgram())
        self.draw_values = -1
        self.error: str | None = None

    def build(self, vertex: memoryview, fragment: memoryview) -> None:
        logs = [
            self._attach(gl.GL_VERTEX_SHADER, vertex),
            self._attach(gl.GL_FRAGMENT_SHADER, fragment),
        ]
        if any(logs):
            self.error = "\n".join(log for log in logs if log)
            return
        gl.glLinkProgram(self.program)
        if not gl.glGetProgramiv(self.program, gl.GL_LINK_STATUS):
            self.error = _text(gl.glGetProgramInfoLog(self.program))
            return
        gl.glUseProgram(self.program)
        self.draw_values = int(gl.glGetUniformLocation(self.program, "sm_draw"))
        for unit, name in enumerate(layout.TEXTURE_UNITS):
            if (location := gl.glGetUniformLocation(self.program, f"sm_{name}")) >= 0:
                gl.glUniform1i(location, unit)
        for binding, name in enumerate(layout.BLOCK_BINDINGS):
            index = gl.glGetUniformBlockIndex(self.program, f"sm_{name}")
            if index != gl.GL_INVALID_INDEX:
                gl.glUniformBlockBinding(self.program, index, binding)

    def delete(self) -> None:
        gl.glDeleteProgram(self.program)

    def _attach(self, stage: int, source: memoryview) -> str | None:
        """Compile and attach one shader. Returns the compiler's log if it fails."""
        shader = gl.glCreateShader(stage)
        gl.glShaderSource(shader, _HEADER + str(source, "utf-8", "replace"))
        gl.glCompileShader(shader)
        compiled = gl.glGetShaderiv(shader, gl.GL_COMPILE_STATUS)
        log = None if compiled else _text(gl.glGetShaderInfoLog(shader))
        gl.glAttachShader(self.program, shader)
        gl.glDeleteShader(shader)  # the driver keeps it until the program is deleted
        return log


def _text(log: Any) -> str:
    text = log.decode("utf-8", "replace") if isinstance(log, bytes) else str(log)
    return text.strip() or "The driver gave no reason."
