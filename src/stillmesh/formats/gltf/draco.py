"""Primitives compressed with KHR_draco_mesh_compression."""

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.errors import LoadError, import_extra
from stillmesh.formats.gltf.buffers import COMPONENTS, Buffers, Values
from stillmesh.formats.gltf.document import Entry
from stillmesh.formats.source import Source

DRACO = "KHR_draco_mesh_compression"
_BYTES_PER_ELEMENT = 64  # roughly what the decoder holds for each face and each vertex


def decode(
    primitive: Entry, packed: Entry, buffers: Buffers, source: Source
) -> tuple[dict[str, Values], Array | None]:
    """The primitive's compressed attributes by name, and its flat indices unless it is points."""
    draco = import_extra("DracoPy", "draco", "A Draco-compressed model")
    data = bytes(buffers.view(packed))
    source.spend(_declared_elements(data, packed.place) * _BYTES_PER_ELEMENT, packed.place)
    try:
        mesh = draco.decode(data)
    except Exception as error:  # DracoPy's exceptions share no narrower base
        raise LoadError(f"{packed.place} cannot be decoded: {error}") from None
    streams = {attribute["unique_id"]: attribute["data"] for attribute in mesh.attributes}
    numbers, attributes = packed.child("attributes"), primitive.child("attributes")
    found = {}
    for name in numbers.fields:
        if name in attributes:
            stream = streams.get(numbers.integer(name))
            if stream is None:
                raise numbers.wrong(name, f"one of the compressed attributes, {list(streams)}")
            accessor = attributes.follow(name, "accessors")
            stored = stream.astype(COMPONENTS[accessor.choice("componentType", COMPONENTS)])
            found[name] = Values(stored, accessor.flag("normalized"), numbers.at(name))
    faces = getattr(mesh, "faces", None)
    return found, None if faces is None else np.asarray(faces, np.uint32).reshape(-1)


def _declared_elements(data: bytes, place: str) -> int:
    """The number of faces and vertices in the header, which the decoder allocates unchecked."""
    if len(data) < 16 or data[:7] not in (b"DRACO\x02\x02", b"DRACO\x02\x03"):
        raise LoadError(f"{place} does not start as the Draco 2.2 stream that glTF requires.")
    is_mesh, edgebreaker, has_metadata = data[7], data[8], data[10] & 0x80
    position = 11

    def varint() -> int:
        nonlocal position
        value = 0
        for shift, byte in enumerate(data[position : position + 5]):
            value |= (byte & 0x7F) << 7 * shift
            if byte < 0x80:
                position += shift + 1
                return value
        raise LoadError(f"{place} has a broken Draco header.")

    def skip_text() -> None:
        nonlocal position
        length = varint()
        position += length

    def skip_metadata() -> None:
        pending = 0
        while True:
            for _ in range(2 * varint()):  # a name and a value for each entry
                skip_text()
            pending += varint()
            if not pending:
                return
            pending -= 1
            skip_text()

    if has_metadata:
        for _ in range(varint()):
            varint()
            skip_metadata()
        skip_metadata()
    if not is_mesh:
        return int.from_bytes(data[position : position + 4], "little")
    position += bool(edgebreaker)
    return varint() + varint()
