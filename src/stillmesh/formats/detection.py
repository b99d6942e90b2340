"""Which format a file is in."""

import re
from pathlib import Path

from stillmesh.errors import LoadError

_READERS = {
    ".glb": "gltf.reader",
    ".gltf": "gltf.reader",
    ".obj": "obj.reader",
    ".ply": "ply.reader",
    ".stl": "stl",
    ".las": "las",
    ".laz": "las",
    ".dae": "collada.reader",
    ".urdf": "robots.urdf",
    ".xacro": "robots.urdf",
    ".mjcf": "robots.mjcf",
}
_XML_READERS = {b"COLLADA": "collada.reader", b"robot": "robots.urdf", b"mujoco": "robots.mjcf"}
_XML_ROOT = rb"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^[>]*(?:\[.*?\])?\s*>)*+<(\w+)[\s/>]"
_START = rb"(?is)(?:\xef\xbb\xbf)?\s*"
# Files that are often saved in place of a model, by their first bytes.
_IMPOSTORS = {
    _START + rb"<(?:!doctype html|html|head|body|!--)": (
        "it is a web page, not a model. Get the file itself from its Raw or Download link."
    ),
    rb"version https://git-lfs": "it is a Git LFS pointer, not the model. Run `git lfs pull`.",
    rb"PK\x03\x04|\x1f\x8b\x08": "it is a compressed archive. Unpack it first.",
}


def reader_for(data: bytes, name: str) -> str:
    """The module in `formats` for a file: by unmistakable content, or else by suffix."""
    if not data:
        raise LoadError("it is empty.")
    if has_binary_stl_length(data):
        return "stl"
    # UTF-16 is matched without its zero bytes, and the XML parser reads it as it is.
    head = data[: 1 << 16].replace(b"\0", b"").lstrip(b"\xff\xfe")
    if (xml := re.match(_START + _XML_ROOT, head)) and xml[1] in _XML_READERS:
        return _XML_READERS[xml[1]]
    start = data[:4096]
    for pattern, cause in _IMPOSTORS.items():
        if re.match(pattern, start):
            raise LoadError(cause)
    if start.startswith(b"LASF"):
        return "las"
    if start.startswith(b"glTF"):
        return "gltf.reader"
    if re.match(_START + rb"ply\s", start):
        return "ply.reader"
    if known := _READERS.get(Path(name).suffix.lower()):
        return known
    if re.match(_START + rb'\{\s*"', start):
        return "gltf.reader"
    if re.match(_START + rb"solid", start):
        return "stl"
    if re.search(rb"(?i)(?:^|[\r\n\xbf])[ \t]*(?:v[ \t]+[-+.\d]|mtllib\s)", data[: 1 << 16]):
        return "obj.reader"
    raise LoadError(
        "it is not glTF, GLB, OBJ, STL, PLY, LAS, COLLADA, URDF or MJCF. Export it as one of those."
    )


def has_binary_stl_length(data: bytes) -> bool:
    """Whether there are 84 bytes of header, and 50 for each triangle that the header counts."""
    return len(data) == 84 + 50 * int.from_bytes(data[80:84], "little")
