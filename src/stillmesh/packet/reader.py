"""Checking a packet and taking it apart."""

import struct
from typing import Any, NamedTuple

from stillmesh.errors import Error
from stillmesh.packet import layout
from stillmesh.packet.checksum import checksum

_HEADER = struct.Struct(f"<{len(layout.HEADER)}I")


def _decoding(name: str) -> tuple[str, Any, int, int]:
    """A command's name, the unpacker of its fields, its size in bytes, and its byte fields."""
    fields = struct.Struct("<4x" + layout.struct_format(name).removeprefix("<I"))
    byte_fields = sum(kind == "b" for _, kind in layout.fields_of(name))
    return name, fields.unpack_from, fields.size, byte_fields


_DECODINGS = [_decoding(name) for name in layout.COMMANDS]


class PacketError(Error):
    """A packet is damaged, or asks for what its host does not hold."""


class Packet(NamedTuple):
    """A packet that has been checked and decoded."""

    epoch: int
    ends_frame: bool
    commands: list[tuple[str, tuple[Any, ...]]]  # byte fields are memoryviews


def read_packet(packet: bytes | bytearray) -> Packet:
    """Decode a packet, or raise `PacketError` if any of it is damaged."""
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
    return Packet(epoch, bool(flags & layout.ENDS_FRAME), _read_commands(packet, end))


def _read_commands(packet: bytes | bytearray, end: int) -> list[tuple[str, tuple[Any, ...]]]:
    view = memoryview(packet)
    data, words = view[end:], view.cast("I")
    commands = []
    offset = _HEADER.size
    while offset < end:
        try:
            name, unpack, size, byte_fields = _DECODINGS[words[offset >> 2]]
        except IndexError:
            raise PacketError(f"The packet has an unknown command, {words[offset >> 2]}.") from None
        if offset + size > end:
            raise PacketError(f"The packet ends inside a {name} command.")
        fields = unpack(packet, offset)
        offset += size
        if byte_fields:
            fields, places = fields[: -2 * byte_fields], fields[-2 * byte_fields :]
            while places:
                start, stop, places = places[0], places[0] + places[1], places[2:]
                if start % 4 or stop > len(data):
                    raise PacketError(f"A {name} command points outside its packet.")
                fields += (data[start:stop],)
        commands.append((name, fields))
    return commands
