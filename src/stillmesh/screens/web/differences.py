"""A packet's words as their differences from those of the packet before."""

import numpy as np

from stillmesh.core.arrays import Array

END_WORDS = 1 << 16  # the middle of a longer packet is an upload, which no later one resembles
_RUN = 16  # words that are compared with the same stretch of the packet before
_SIFTED_AT_ONCE = 1 << 13
_MIX = np.array([0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D], np.uint32)


def changes_in_place(words: Array, old: Array) -> Array:
    """For packets of one length."""
    return _changes(words, old, np.zeros(-(-len(words) // _RUN), np.int32))


def changes_after_moving(words: Array, old: Array) -> Array:
    return _changes(words, old, _shifts(words, old))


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


def _places_worth_trying(old: Array, hashes: Array) -> Array:
    """Those in `old` where three words with one of `hashes` may start.

    After an upload, `old` is far the longer. Tables of all its places would take megabytes, which
    the allocator then keeps for each viewer's thread.
    """
    count = len(old) - 2
    if count <= min(2 * len(hashes), 2 * END_WORDS):
        return np.arange(count)
    bits = len(hashes).bit_length() + 4
    wanted = np.zeros(1 << bits, bool)
    wanted[hashes >> (32 - bits)] = True
    kept = []
    for first, end in (0, min(count, END_WORDS)), (max(END_WORDS, count - END_WORDS), count):
        for start in range(first, end, _SIFTED_AT_ONCE):
            places = np.arange(start, min(start + _SIFTED_AT_ONCE, end))
            kept.append(places[wanted[_hashes(old, places) >> (32 - bits)]])
    return np.concatenate(kept)


def _shifts(words: Array, old: Array) -> Array:
    """How much further on in `old` each run of words was: a draw that is culled moves all after it.

    Each three words in a row that occur just once in `old` have a vote, and the median wins.
    """
    hashes = _hashes(words, np.arange(len(words) - 2))
    places = _places_worth_trying(old, hashes)
    bits = max(len(places), len(words)).bit_length() + 2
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
