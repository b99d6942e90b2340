"""The two containers of glTF: plain JSON, and GLB with its binary chunk."""

import json
import struct

from stillmesh.errors import LoadError
from stillmesh.formats.gltf.document import Entry


def parse(data: bytes) -> tuple[Entry, memoryview | None]:
    """The JSON of a .gltf or .glb file, and the latter's binary chunk."""
    text, binary = _split_glb(data) if data.startswith(b"glTF") else (data, None)
    try:
        top = Entry(json.loads(text), "", None)
    except json.JSONDecodeError as error:
        if binary is None and not error.doc.lstrip().startswith("{"):
            raise LoadError(f"it starts with {data[:16]!r}, which is not glTF or GLB.") from None
        cut = "" if error.doc.rstrip().endswith("}") else " The file may be cut short."
        raise LoadError(f"the JSON is broken: {error}.{cut}") from None
    except ValueError as error:
        raise LoadError(f"it is neither GLB nor JSON in UTF-8: {error}.") from None
    except RecursionError:
        raise LoadError("the JSON is nested too deeply.") from None
    asset = top.child("asset")
    version = str(asset.fields.get("version"))
    if version.partition(".")[0] != "2":
        raise asset.wrong("version", '"2.0". Export the model as glTF 2.0')
    asset.choice("minVersion", ["2.0"], "2.0")
    return top, binary


def _split_glb(data: bytes) -> tuple[bytes, memoryview | None]:
    if len(data) < 20:
        raise LoadError(f"it is cut short: its {len(data)} bytes end within the GLB header.")
    version, length = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise LoadError(f"it is GLB version {version}. Export the model as glTF 2.0.")
    if length > len(data):
        raise LoadError(
            f"it is cut short: the header promises {length:,} bytes, but there are {len(data):,}. "
            "Download or copy it again."
        )
    chunks: list[tuple[bytes, memoryview]] = []
    start = 12
    while start + 8 <= length and len(chunks) < 2:  # any later chunks belong to extensions
        size, kind = struct.unpack_from("<I4s", data, start)
        if start + 8 + size > length:
            raise LoadError(f"the chunk at byte {start} has {size:,} bytes, past the file's end.")
        chunks.append((kind, memoryview(data)[start + 8 : start + 8 + size]))
        start += 8 + size
    if not chunks or chunks[0][0] != b"JSON":
        raise LoadError("the chunk at byte 12 is not the JSON that a GLB must begin with.")
    return bytes(chunks[0][1]).rstrip(b"\0"), dict(chunks).get(b"BIN\0")
