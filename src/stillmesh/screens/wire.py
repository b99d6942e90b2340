"""Messages to a page: a note in JSON, then perhaps a packet. `web/wire.js` reads them."""

import json
import struct
import zlib
from typing import Any

import numpy as np

from stillmesh.packet.layout import ENDS_FRAME, HEADER
from stillmesh.planning.stats import Stats
from stillmesh.processing.arrays import Array

# Deflating is slower than a fast link, so a live viewer gets it only where little has changed.
_LARGEST_COMPARED = 2 << 20
_MOST_CHANGED_WORDS = 1 << 13
_SMALL_ENOUGH = 1500


def message(note: dict[str, Any], body: bytes | bytearray = b"") -> bytes:
    text = json.dumps(note, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)  # so that the packet's words are aligned
    return b"".join([struct.pack("<I", len(text)), text, body])


def counters(stats: Stats, frame: int) -> dict[str, int]:
    """What a canvas shows as its `data-` attributes."""
    values = {
        "resident-meshes": stats.resident_meshes,
        "draw-calls": stats.draw_calls,
        "vertices": stats.vertices,
        "mesh-uploads": stats.mesh_uploads,
        "upload-bytes": stats.geometry_bytes,
        "visible": stats.instances,
        "culled": stats.culled,
        "frame": frame,
    }
    return {name: int(value) for name, value in values.items()}


def ends_frame(packet: bytearray) -> bool:
    return bool(packet[4 * HEADER.index("flags")] & ENDS_FRAME)


class PacketEncoder:
    """Writes each packet as its difference from the one before, where that is shorter.

    Args:
        effort: 0 leaves packets as they are, 1 shrinks steady frames, and 2 shrinks everything.
    """

    def __init__(self, effort: int) -> None:
        self._effort = effort
        self._previous: Array | None = None

    def encode(self, note: dict[str, Any], packet: bytearray) -> bytes:
        codings: list[tuple[str, bytes | bytearray]] = [("raw", packet)]
        stored = self._effort == 2
        kept = stored or (self._effort == 1 and len(packet) <= _LARGEST_COMPARED)
        if kept:
            words = np.frombuffer(packet, "<u4")
            changes = None if self._previous is None else _changes(words, self._previous)
            self._previous = words
            if changes is not None and (stored or _is_sparse(changes)):
                codings.append(("changes", zlib.compress(changes.data)))
            if len(codings[-1][1]) > _SMALL_ENOUGH and (stored or _is_sparse(words)):
                codings.append(("deflate", zlib.compress(packet)))
        coding, body = min(codings, key=lambda choice: len(choice[1]))
        return message({**note, "coding": coding, "kept": kept}, body)


def _is_sparse(words: Array) -> bool:
    return bool(np.count_nonzero(words) <= _MOST_CHANGED_WORDS)


def _changes(words: Array, previous: Array) -> Array:
    """XOR the commands and the data, each lined up at its end, where the passes are."""
    changes = words.copy()
    for section, old in zip(_sections(changes), _sections(previous), strict=True):
        if shared := min(len(section), len(old)):
            section[-shared:] ^= old[-shared:]
    return changes


def _sections(words: Array) -> tuple[Array, Array]:
    end = len(HEADER) + int(words[HEADER.index("command_words")])
    return words[len(HEADER) : end], words[end:]
