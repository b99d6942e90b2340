"""Turning commands into packets."""

import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from stillmesh.packet import layout
from stillmesh.packet.checksum import checksum

Sink = Callable[[bytearray], None]

# Resource data goes out in pieces of this size, to bound memory and let viewers show progress.
PACKET_BYTES = 4 << 20
_HEADER = struct.Struct(f"<{len(layout.HEADER)}I")
_CHECKSUM_OFFSET = 4 * layout.HEADER.index("checksum")
_ENCODINGS = {
    name: (
        number,
        struct.Struct(layout.struct_format(name)).pack,
        sum(kind == "b" for _, kind in layout.fields_of(name)),
    )
    for number, name in enumerate(layout.COMMANDS)
}


def prepacked(commands: list[tuple[str, tuple[Any, ...]]]) -> list[tuple[str, tuple[Any, ...]]]:
    """The same commands, with each run that has no byte fields as one nameless run of words."""
    packed: list[tuple[str, tuple[Any, ...]]] = []
    words = bytearray()
    for name, fields in commands:
        number, pack, byte_fields = _ENCODINGS[name]
        if byte_fields:
            packed += ("", (words,)), (name, fields)
            words = bytearray()
        else:
            words += pack(number, *fields)
    return [*packed, ("", (words,))]


class Commands:
    """A run of commands with the data that they refer to."""

    def __init__(self) -> None:
        self.words = bytearray()
        self.data: list[Any] = []
        self.data_bytes = 0

    def add(self, name: str, *fields: Any) -> None:
        """Byte fields come last. They are bytes or arrays that stay unchanged until sent."""
        number, pack, byte_fields = _ENCODINGS[name]
        if byte_fields:
            places = [word for data in fields[-byte_fields:] for word in self._store(data)]
            fields = (*fields[:-byte_fields], *places)
        self.words += pack(number, *fields)

    def extend(self, commands: list[tuple[str, tuple[Any, ...]]]) -> None:
        """Add many commands. Most have no byte fields, and are packed with no further call."""
        for name, fields in commands:
            if not name:
                self.words += fields[0]
                continue
            number, pack, byte_fields = _ENCODINGS[name]
            if byte_fields:
                self.add(name, *fields)
            else:
                self.words += pack(number, *fields)

    def _store(self, data: Any) -> tuple[int, int]:
        if isinstance(data, np.ndarray):
            data = np.ascontiguousarray(data).reshape(-1).view(np.uint8).data
        offset, size = self.data_bytes, len(data)
        self.data += (data, bytes(-size % 4))
        self.data_bytes += size + -size % 4
        return offset, size


class PacketWriter:
    """Collects a frame. In each packet, resource commands come before those that draw."""

    def __init__(self, sink: Sink, epoch: int) -> None:
        self._sink = sink
        self._epoch = epoch
        self._resources = Commands()
        self._drawing: list[tuple[str, tuple[Any, ...]]] = []

    def resource(self, name: str, *fields: Any) -> None:
        if self._resources.data_bytes >= PACKET_BYTES:
            self._send(0)
        self._resources.add(name, *fields)

    def draw(self, name: str, *fields: Any) -> None:
        self._drawing.append((name, fields))

    def draw_all(self, commands: list[tuple[str, tuple[Any, ...]]]) -> None:
        self._drawing += commands

    def flush(self, *, ends_frame: bool) -> None:
        self._resources.extend(self._drawing)
        self._drawing.clear()
        self._send(layout.ENDS_FRAME * ends_frame)

    def _send(self, flags: int) -> None:
        commands, self._resources = self._resources, Commands()
        size = _HEADER.size + len(commands.words) + commands.data_bytes
        words = len(commands.words) // 4
        header = _HEADER.pack(layout.MAGIC, layout.VERSION, 0, size, words, self._epoch, flags)
        packet = bytearray().join([header, commands.words, *commands.data])
        struct.pack_into("<I", packet, _CHECKSUM_OFFSET, checksum(packet))
        self._sink(packet)
