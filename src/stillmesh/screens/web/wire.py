"""Messages to a page: a note in JSON, then perhaps a packet. `client/wire.js` reads them."""

import json
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.packet.layout import ENDS_FRAME, HEADER
from stillmesh.screens.web.differences import END_WORDS, changes_after_moving, changes_in_place

# Deflating is slower than a fast link, so a live viewer gets it only where little has changed.
_LARGEST_COMPARED = 2 << 20
_MOST_CHANGED_WORDS = 1 << 14
_SMALL_ENOUGH = 1000


def message(note: dict[str, Any], body: bytes | bytearray = b"") -> bytes:
    text = json.dumps(note, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)  # so that the packet's words are aligned
    return b"".join([struct.pack("<I", len(text)), text, body])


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
        words, coding, body = np.frombuffer(packet, "<u4"), "raw", b""
        if self._effort == 1 and len(packet) > _LARGEST_COMPARED:
            # The next frame will resemble the commands at its start and the lists at its end.
            self._previous = np.concatenate([words[:END_WORDS], words[-END_WORDS:]])
            note = {**note, "ends": END_WORDS}
        elif self._effort:
            coding, body = self._shortest(words)
            self._previous = words
        return message({**note, "coding": coding}, body or packet)

    def _shortest(self, words: Array) -> tuple[str, bytes]:
        best = "raw", b""
        for coding, candidate in self._candidates(words):
            if self._effort == 2 or np.count_nonzero(candidate) <= _MOST_CHANGED_WORDS:
                body = zlib.compress(candidate.data)
                if len(body) < (len(best[1]) or words.nbytes):
                    best = coding, body
                if len(body) <= _SMALL_ENOUGH:
                    break
        return best

    def _candidates(self, words: Array) -> Iterator[tuple[str, Array]]:
        """The quickest to work out comes first."""
        old = self._previous
        if old is not None:
            if len(old) == len(words):
                yield "changes", changes_in_place(words, old)
            if len(words) <= 2 * END_WORDS:
                yield "changes", changes_after_moving(words, old)
        yield "deflate", words
