"""A glTF file's binary data: buffers, the views into them, and typed accessors."""

import base64
from collections.abc import Collection
from typing import NamedTuple
from urllib.parse import unquote, unquote_to_bytes

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.errors import LoadError, import_extra
from stillmesh.formats.gltf.document import Entry
from stillmesh.formats.source import Source
from stillmesh.formats.vertices import require_finite

COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_FILTER_STRIDES = {"OCTAHEDRAL": (4, 8), "QUATERNION": (8,), "COLOR": (4, 8)}


class Values(NamedTuple):
    """An accessor's (count, width) components as they are stored."""

    stored: Array
    normalized: bool
    place: str

    def floats(self, rows: Array | slice = slice(None)) -> Array:
        picked = self.stored[rows]
        if picked.dtype.kind == "f":
            return picked
        converted = picked.astype(np.float32)
        if self.normalized:
            converted /= np.iinfo(picked.dtype).max
            np.maximum(converted, -1, out=converted)
        return converted

    def unsigned(self) -> Array:
        """The components, which must be unsigned integers."""
        if self.stored.dtype.kind != "u":
            raise LoadError(f"{self.place} holds {self.stored.dtype}, expected unsigned integers.")
        return self.stored


class Buffers:
    """Reads buffers, buffer views and accessors as they are asked for, each only once."""

    def __init__(self, binary: memoryview | None, source: Source) -> None:
        self._binary = binary
        self._source = source
        self._bytes: dict[str, memoryview] = {}
        self._values: dict[str, Values] = {}
        self._finite: dict[str, Array] = {}

    def fetch(self, entry: Entry) -> bytes:
        """What the `uri` of a buffer or an image holds."""
        uri = entry.text("uri")
        if uri[:5].lower() != "data:":
            return self._source.read_reference(unquote(uri), uri)
        header, _, payload = uri.partition(",")
        try:
            data = unquote_to_bytes(payload)
            return base64.b64decode(data + b"==") if header.endswith(";base64") else data
        except ValueError as error:
            raise LoadError(f"its base64 is broken: {error}.") from None

    def view(self, owner: Entry) -> memoryview:
        """The bytes of the buffer view that `owner` names."""
        view = owner.follow("bufferView", "bufferViews")
        if view.place not in self._bytes:
            packed = view.extension(MESHOPT[0]) or view.extension(MESHOPT[1])
            self._bytes[view.place] = self._unpack(packed) if packed else self._slice(view)
        return self._bytes[view.place]

    def values(self, owner: Entry, key: str, types: Collection[str]) -> Values:
        """The accessor that `owner[key]` names, which must have one of `types`."""
        accessor = owner.follow(key, "accessors")
        width = _WIDTHS[accessor.choice("type", types)]
        if accessor.place not in self._values:
            stored = self._read(accessor, width)
            self._values[accessor.place] = Values(
                stored, accessor.flag("normalized"), accessor.place
            )
        return self._values[accessor.place]

    def finite(self, owner: Entry, key: str, kind: str) -> Array:
        """An accessor as checked floats. Every use of one accessor gets the same array."""
        values = self.values(owner, key, [kind])
        if values.place not in self._finite:
            self._source.spend(values.stored.size * 4, values.place)
            floats = np.array(values.floats(), np.float32)  # a view would keep the whole file alive
            require_finite(floats, f"{values.place} element")
            self._finite[values.place] = floats[:, 0] if kind == "SCALAR" else floats
        return self._finite[values.place]

    def _read(self, accessor: Entry, width: int) -> Array:
        dtype = np.dtype(COMPONENTS[accessor.choice("componentType", COMPONENTS)])
        count = accessor.integer("count")
        if "bufferView" not in accessor or "sparse" in accessor:
            self._source.spend(count * width * dtype.itemsize, accessor.place)
        if "bufferView" in accessor:
            stride = accessor.follow("bufferView", "bufferViews").integer("byteStride", 0)
            stored = self._elements(accessor, count, width, dtype, stride)
        else:
            stored = np.zeros((count, width), dtype)
        if "sparse" not in accessor:
            return stored
        sparse = accessor.child("sparse")
        changed, where = sparse.integer("count"), sparse.child("indices")
        index_type = np.dtype(COMPONENTS[where.choice("componentType", (5121, 5123, 5125))])
        rows = self._elements(where, changed, 1, index_type)[:, 0]
        if changed and rows.max() >= count:
            raise LoadError(f"{where.place} holds {rows.max()}, but there are {count} elements.")
        stored = stored.copy()
        stored[rows] = self._elements(sparse.child("values"), changed, width, dtype)
        return stored

    def _elements(
        self, owner: Entry, count: int, width: int, dtype: np.dtype, stride: int = 0
    ) -> Array:
        data, offset, size = (
            self.view(owner),
            owner.integer("byteOffset", 0),
            width * dtype.itemsize,
        )
        if not count:
            return np.zeros((0, width), dtype)
        if 0 < stride < size:
            raise LoadError(f"{owner.place} has elements of {size} bytes, {stride} bytes apart.")
        end = offset + (stride or size) * (count - 1) + size
        if end > len(data):
            raise LoadError(
                f"{owner.place} needs {end:,} bytes for its {count:,} elements, but its buffer "
                f"view has {len(data):,}."
            )
        return np.ndarray((count, width), dtype, data, offset, (stride or size, dtype.itemsize))

    def _slice(self, view: Entry) -> memoryview:
        buffer = view.follow("buffer", "buffers")
        if buffer.place not in self._bytes:
            self._bytes[buffer.place] = self._open(buffer)
        data, start = self._bytes[buffer.place], view.integer("byteOffset", 0)
        end = start + view.integer("byteLength")
        if end > len(data):
            raise LoadError(f"{view.place} ends at byte {end:,}, but its buffer has {len(data):,}.")
        return data[start:end]

    def _open(self, buffer: Entry) -> memoryview:
        name = buffer.place
        if "uri" in buffer:
            name += f" ({buffer.text('uri')[:100]!r})"
            try:
                data = memoryview(self.fetch(buffer))
            except LoadError as error:
                raise LoadError(f"{name}: {error}") from None
        elif self._binary is not None and buffer.place == "buffers[0]":
            data = self._binary
        else:
            raise LoadError(f"{name} has no uri, and is not the binary chunk of a GLB.")
        if len(data) < (promised := buffer.integer("byteLength", 0)):
            raise LoadError(f"{name} is cut short: it has {len(data):,} of {promised:,} bytes.")
        return data

    def _unpack(self, packed: Entry) -> memoryview:
        count, stride = packed.integer("count"), packed.integer("byteStride")
        mode = packed.choice("mode", ("ATTRIBUTES", "TRIANGLES", "INDICES"))
        kind = packed.choice("filter", ("NONE", "EXPONENTIAL", *_FILTER_STRIDES), "NONE")
        # Checked here because the decoder only asserts them, and a failure ends the process.
        strides = _FILTER_STRIDES.get(kind, range(4, 257, 4)) if mode == "ATTRIBUTES" else (2, 4)
        if stride not in strides:
            raise packed.wrong("byteStride", f"one that suits {mode} with the filter {kind}")
        if not count or (mode == "TRIANGLES" and count % 3):
            raise packed.wrong("count", "a number above 0, and for triangles a multiple of 3")
        self._source.spend(count * stride, packed.place)
        meshopt = import_extra("meshopt", "meshopt", "A meshopt-compressed model")
        data = bytes(self._slice(packed))
        try:
            decoded = meshopt.decode_gltf_buffer(
                data, count, stride, mode, None if kind == "NONE" else kind
            )
        except (ValueError, RuntimeError) as error:
            raise LoadError(f"{packed.place} cannot be decoded: {error}.") from None
        return memoryview(decoded.reshape(-1).view(np.uint8))
