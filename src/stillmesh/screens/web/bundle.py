"""The JavaScript as one script, and the page around it."""

import html
import posixpath
import re
from functools import cache
from importlib.resources import files

_IMPORT = re.compile(r'^import \{[^}]*\} from "(.+)";\n', re.MULTILINE)


@cache
def script(entry: str) -> str:
    """A module, named from the package's root, joined with all that it imports.

    A file or a notebook has nowhere to import from. Joining asks that modules import by plain
    names, and that no two share a top-level name.
    """
    bodies: dict[str, str] = {}

    def add(name: str) -> None:
        source = files("stillmesh").joinpath(name).read_text("utf-8")
        for relative in _IMPORT.findall(source):
            needed = posixpath.normpath(posixpath.join(posixpath.dirname(name), relative))
            if needed not in bodies:
                add(needed)
        bodies[name] = re.sub(r"(?m)^export (?!default)", "", _IMPORT.sub("", source))

    add(entry)
    return "\n".join(bodies.values())


def page(title: str, entry: str) -> bytes:
    """A page that is complete as it is, and may have more elements appended."""
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{html.escape(title)}</title>
<link rel="icon" href="data:,">
<body style="position:fixed;inset:0;margin:0;overflow:hidden;background:#1e222b">
<noscript style="color:white">This page needs JavaScript.</noscript>
<script type="module">{script(entry)}</script>
""".encode("utf-8", "replace")
