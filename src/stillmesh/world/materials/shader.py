"""Custom GLSL hooks, and the revisions that reloading makes of them."""

import os
import re
from collections.abc import Iterable
from typing import Any, Literal, Self

from stillmesh.core.checks import KEEP, as_number
from stillmesh.core.tracking import Lease, Tracked, new_id
from stillmesh.world.materials.shader_files import follow_files

State = Literal["pending", "ready", "failed"]


class ShaderStatus(str):
    """Equal to "pending", "ready" or "failed". `message` is what the compiler said."""

    message: str

    def __new__(cls, state: State, message: str = "") -> Self:
        status = super().__new__(cls, state)
        status.message = message
        return status


class ShaderRevision:
    """One version of a shader's source. Screens report on the revision that they compiled."""

    def __init__(self, family: Lease, vertex: str, fragment: str, bounds_padding: float) -> None:
        self.id = new_id()
        self.family = family  # shared by the revisions of one shader
        self.vertex = vertex
        self.fragment = fragment
        self.bounds_padding = bounds_padding
        self.status = ShaderStatus("pending")

    def report(self, error: str | None) -> None:
        if self.status != "failed":  # one screen's success does not hide another's failure
            self.status = ShaderStatus("ready") if error is None else ShaderStatus("failed", error)

    def __reduce__(self) -> tuple[Any, ...]:
        return _first_revision, (self.vertex, self.fragment, self.bounds_padding)


def _first_revision(vertex: str, fragment: str, bounds_padding: float) -> ShaderRevision:
    return ShaderRevision(Lease(), vertex, fragment, bounds_padding)


class Shader(Tracked[ShaderRevision]):
    """GLSL hook functions that change a material's vertices or surface, on every screen.

    Args:
        vertex: Source that defines `void vertex(inout Vertex v)`.
        fragment: Source that defines `void fragment(inout Surface s)`.
        bounds_padding: How far `vertex` may move a vertex, in the mesh's own units.
    """

    def __init__(
        self, *, vertex: str | None = None, fragment: str | None = None, bounds_padding: float = 0
    ) -> None:
        self._revision = _first_revision("", "", 0)
        self.reload(vertex=vertex, fragment=fragment, bounds_padding=bounds_padding)

    @classmethod
    def watch(
        cls,
        paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
        *,
        bounds_padding: float = 0,
    ) -> "Shader":
        """A shader that reloads whenever one of its files changes.

        A file may hold either hook, both, or only functions that they share. While a file is
        missing or half saved, screens keep drawing with the last source that compiled.
        """
        shader = cls(bounds_padding=bounds_padding)
        follow_files(shader.reload, [paths] if isinstance(paths, str | os.PathLike) else paths)
        return shader

    @property
    def status(self) -> ShaderStatus:
        """Of the latest source: "pending" until a screen has drawn it, then "ready" or "failed".

        After a failure, `status.message` holds the compiler's words, with your line numbers.
        """
        return self._revision.status

    def reload(
        self,
        *,
        vertex: str | None = KEEP,
        fragment: str | None = KEEP,
        bounds_padding: float = KEEP,
    ) -> None:
        """Replace what is named and keep the rest; None removes a hook.

        A screen that cannot compile the new source keeps its last good one, or else draws the
        material without hooks.
        """
        old = self._revision
        padding = old.bounds_padding if bounds_padding is KEEP else bounds_padding
        revision = ShaderRevision(
            old.family,
            old.vertex if vertex is KEEP else _check_source(vertex, "vertex"),
            old.fragment if fragment is KEEP else _check_source(fragment, "fragment"),
            as_number(padding, "bounds_padding", 0),
        )
        self._replace("_revision", revision)

    def _snapshot(self) -> ShaderRevision:
        return self._revision

    def __getstate__(self) -> dict[str, Any]:
        return {"_revision": self._revision}


def _check_source(source: str | None, stage: str) -> str:
    if source is None:
        return ""
    if not isinstance(source, str):
        raise TypeError(f"{stage} is {source!r:.60}, expected GLSL. For files use Shader.watch.")
    if re.fullmatch(r"[^\s;{}]+\.(glsl|vert|frag|vs|fs)", source):
        raise ValueError(f"{stage} is {source!r}, expected GLSL. For files use Shader.watch.")
    return source
