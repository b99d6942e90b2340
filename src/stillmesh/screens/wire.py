"""Messages to a page: a note in JSON, then perhaps a packet. `web/wire.js` reads them."""

import json
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from stillmesh.packet.layout import ENDS_FRAME, HEADER
from stillmesh.planning.stats import Stats
from stillmesh.processing.arrays import Array

# Deflating is slower than a fast link, so a live viewer gets it only where little has changed.
_LARGEST_COMPARED = 2 << 20
_MOST_CHANGED_WORDS = 1 << 14
_END_WORDS = 1 << 16
_SMALL_ENOUGH = 1000
_RUN = 16  # words that are compared with the same stretch of the packet before
_MIX = np.array([0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D], np.uint32)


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
        words, coding, body = np.frombuffer(packet, "<u4"), "raw", b""
        if self._effort == 1 and len(packet) > _LARGEST_COMPARED:
            # The next frame will resemble the commands at its start and the lists at its end.
            self._previous = np.concatenate([words[:_END_WORDS], words[-_END_WORDS:]])
            note = {**note, "ends": _END_WORDS}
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
                yield "changes", _changes(words, old, np.zeros(-(-len(words) // _RUN), np.int32))
            if len(words) <= 2 * _END_WORDS:
                yield "changes", _changes(words, old, _shifts(words, old))
        yield "deflate", words


def _changes(words: Array, old: Array, shifts: Array) -> Array:
    """The count of words, the steps from each run's shift to the next, then the differences."""
    if shifts.any() or len(old) != len(words):
        old = _shifted(old, shifts, len(words))
    pieces = [len(words)], np.diff(shifts, prepend=0), words - old
    return np.concatenate(pieces, dtype="<u4", casting="unsafe")


def _shifted(old: Array, shifts: Array, length: int) -> Array:
    return old.take(np.arange(length) + shifts.repeat(_RUN)[:length], mode="clip")


def _hashes(words: Array, starts: Array) -> Array:
    """Of the three words from each start."""
    hashes: Array = (
        words[starts] * _MIX[0] + words[starts + 1] * _MIX[1] + words[starts + 2] * _MIX[2]
    )
    return hashes


def _shifts(words: Array, old: Array) -> Array:
    """How much further on in `old` each run of words was: a draw that is culled moves all after it.

    Each three words in a row that occur just once in `old` have a vote, and the median wins.
    """
    # The middle of a long packet is an upload, which would only swell the tables.
    count = len(old) - 2
    places = np.r_[: min(count, _END_WORDS), max(_END_WORDS, count - _END_WORDS) : count]
    bits = (len(places) - 1).bit_length() + 2
    hashes = _hashes(words, np.arange(len(words) - 2))
    buckets, old_buckets = hashes >> (32 - bits), _hashes(old, places) >> (32 - bits)
    last, first = np.zeros((2, 1 << bits), np.int32)
    last[old_buckets], first[old_buckets[::-1].copy()] = places, places[::-1].copy()
    found = last[buckets]
    voters = np.flatnonzero((found == first[buckets]) & (_hashes(old, found) == hashes))
    runs = -(-len(words) // _RUN)
    votes = np.full((runs, _RUN), np.iinfo(np.int32).max, np.int32)
    votes.ravel()[voters] = found[voters] - voters
    votes.sort(axis=1)
    counts = np.bincount(voters // _RUN, minlength=runs)
    medians = np.where(counts > 0, votes[np.arange(runs), counts // 2], 0)
    # A run with no votes goes with the voting run before it or after it, whichever fits better.
    numbers = np.arange(runs)
    before = medians[np.maximum.accumulate(np.where(counts > 0, numbers, 0))]
    after = medians[np.minimum.accumulate(np.where(counts > 0, numbers, runs - 1)[::-1])[::-1]]
    misses = [
        np.add.reduceat(_shifted(old, shifts, len(words)) != words, numbers * _RUN, dtype=np.intp)
        for shifts in (before, after)
    ]
    return np.where(misses[0] <= misses[1], before, after)
