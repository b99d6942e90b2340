"""Checking a packet and taking it apart."""

import struct
from typing import Any, NamedTuple

from stillmesh.errors import Error
from stillmesh.packet import layout
from stillmesh.packet.checksum import checksum

_HEADER = struct.Struct(f"<{len(layout.HEADER)}I")
_DECODINGS = [
    (
        name,
        struct.Struct(layout.struct_format(name)),
        sum(kind == "b" for _, kind in layout.fields_of(name)),
    )
    for name in layout.COMMANDS
]


class PacketError(Error):
    """A packet is damaged, or asks for what its host does not hold."""


class Packet(NamedTuple):
    epoch: int
    ends_frame: bool
    commands: list[tuple[str, tuple[Any, ...]]]  # byte fields are memoryviews


def read_packet(packet: bytes | bytearray) -> Packet:
    if len(packet) < _HEADER.size or len(packet) % 4:
        raise PacketError(f"A packet of {len(packet)} bytes is cut short.")
    magic, version, expected, size, words, epoch, flags = _HEADER.unpack_from(packet)
    if magic != layout.MAGIC:
        raise PacketError("This is not a stillmesh packet.")
    if version != layout.VERSION:
        raise PacketError(f"The packet has version {version}, and this host {layout.VERSION}.")
    end = _HEADER.size + 4 * words
    if size != len(packet) or end > size:
        raise PacketError(f"The packet has {len(packet)} bytes, but declares {max(size, end)}.")
    if checksum(packet) != expected:
        raise PacketError("The packet is damaged: its checksum is wrong.")
    data = memoryview(packet)[end:]
    commands = []
    offset = _HEADER.size
    while offset < end:
        number = int.from_bytes(packet[offset : offset + 4], "little")
        if number >= len(_DECODINGS):
            raise PacketError(f"The packet has an unknown command, {number}.")
        name, shape, byte_fields = _DECODINGS[number]
        if offset + shape.size > end:
            raise PacketError(f"The packet ends inside a {name} command.")
        fields = shape.unpack_from(packet, offset)[1:]
        offset += shape.size
        if byte_fields:
            places = fields[-2 * byte_fields :]
            pieces = []
            for start, length in zip(places[::2], places[1::2], strict=True):
                if start % 4 or start + length > len(data):
                    raise PacketError(f"A {name} command points outside its packet.")
                pieces.append(data[start : start + length])
            fields = (*fields[: -2 * byte_fields], *pieces)
        commands.append((name, fields))
    return Packet(epoch, bool(flags & layout.ENDS_FRAME), commands)
