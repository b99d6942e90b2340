"""The checksum that lets a host refuse a damaged packet before it touches the driver."""

import zlib

import numpy as np

from stillmesh.packet.layout import CHECKED_FROM, CHECKSUM_COLUMNS


def checksum(packet: bytes | bytearray | memoryview) -> int:
    words = np.frombuffer(packet, "<u4")[CHECKED_FROM:]
    if len(words) <= CHECKSUM_COLUMNS:
        return zlib.crc32(words.data)
    whole = len(words) - len(words) % CHECKSUM_COLUMNS
    sums = words[:whole].reshape(-1, CHECKSUM_COLUMNS).sum(axis=0, dtype=np.uint32)
    sums[: len(words) - whole] += words[whole:]
    return zlib.crc32(sums.data)
