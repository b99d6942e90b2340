"""Fuzz the packet reader and the OpenGL host, with atheris.

    python soak/fuzz_packets.py --seconds 600

Random bytes would only ever meet the checksum. So each input changes words of a real packet's
commands, and the checksum is then mended. The result must run or be refused with an sm.Error.
"""

import argparse
import contextlib
import os
import struct
import sys

import atheris

with atheris.instrument_imports(include=["stillmesh.packet", "stillmesh.hosts"]):
    import stillmesh.hosts.gl.host
    import stillmesh.packet.reader

import numpy as np

import stillmesh as sm
from stillmesh.packet import layout
from stillmesh.packet.checksum import checksum
from stillmesh.packet.reader import read_packet

# A well-formed packet may ask for gigabytes, or for hours of drawing. That is no fault of the host.
COSTLY = {"arena": (2, 3), "texture": (2, 3), "target": (2, 3), "draw": (4,)}
AFFORDABLE = 1 << 18

os.environ["STILLMESH_PROFILE"] = "gpu"  # which sends a frame with text as one packet
screen, sent = sm.Offscreen(16, 16), []
renderer = screen._renderer
execute = renderer.host.execute
renderer.host.execute = lambda packet: (sent.append(bytes(packet)), execute(packet))
frame = sm.Frame(sm.Camera((0, 1, 4), (0, 0, 0)))
frame.draw(sm.Mesh.box(material=sm.Material(texture=np.eye(2))))
frame.draw(sm.Mesh.cone(segments=3), (1, 0, 0))
frame.draw(sm.Mesh.cone(segments=4), (-1, 0, 0))
frame.text("a", (0, 0))
screen.render(frame)
(REAL,) = sent
HEADER = len(layout.HEADER)
COMMAND_WORDS = struct.unpack_from("<I", REAL, 4 * layout.HEADER.index("command_words"))[0]


def try_input(data):
    with contextlib.suppress(sm.Error):
        read_packet(data)
    packet = bytearray(REAL)
    for place, kind, value in struct.iter_unpack("<HBI", data[: min(len(data) // 7, 8) * 7]):
        word = value if kind & 1 else value % 32
        struct.pack_into("<I", packet, 4 * (HEADER + place % COMMAND_WORDS), word)
    struct.pack_into("<I", packet, 4 * layout.HEADER.index("checksum"), checksum(packet))
    with renderer.context.current(), contextlib.suppress(sm.Error):
        commands = read_packet(packet).commands
        if any(fields[n] > AFFORDABLE for name, fields in commands for n in COSTLY.get(name, ())):
            return
        host = stillmesh.hosts.gl.host.Host(1)
        try:
            host.execute(packet)
        finally:
            host.delete()


parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--seconds", type=int, default=600)
limits = [f"-max_total_time={parser.parse_args().seconds}", "-timeout=60", "-max_len=64"]
atheris.Setup([sys.argv[0], *limits, "-len_control=0", "-rss_limit_mb=4096"], try_input)
atheris.Fuzz()
