"""The checksum that lets a host refuse a damaged packet before it touches the driver."""

import zlib

import numpy as np

from stillmesh.packet.layout import CHECKED_FROM, CHECKSUM_COLUMNS


def checksum(packet: bytes | bytearray | memoryview) -> int:
    """The value for the header's `checksum`, from the words after it."""
    checked = memoryview(packet)[4 * CHECKED_FROM :]
    if len(checked) <= 4 * CHECKSUM_COLUMNS:
        return zlib.crc32(checked)
    words = np.frombuffer(checked, "<u4")
    whole = len(words) - len(words) % CHECKSUM_COLUMNS
    sums = words[:whole].reshape(-1, CHECKSUM_COLUMNS).sum(axis=0, dtype=np.uint32)
    sums[: len(words) - whole] += words[whole:]
    return zlib.crc32(sums.data)
