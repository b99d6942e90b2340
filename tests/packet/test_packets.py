"""The native host refuses damaged and impossible packets with an error, and keeps working."""

import struct

import numpy as np
import pytest
from pictures import RED, at, flat_frame, quad

import stillmesh as sm
from stillmesh.packet import layout
from stillmesh.packet.reader import PacketError, read_packet
from stillmesh.packet.writer import PacketWriter


@pytest.fixture
def packet(screen, camera, monkeypatch):
    """The first packet of a frame, which `screen` has executed."""
    host, sent = screen._renderer.host, []
    execute = host.execute
    with monkeypatch.context() as patch:
        patch.setattr(host, "execute", lambda data: (sent.append(bytes(data)), execute(data)))
        frame = flat_frame(camera)
        frame.draw(quad("red", texture=np.ones((2, 2, 3))))
        assert at(screen.render(frame), 0) == RED
    return sent[0]


def execute(screen, data):
    with screen._renderer.context.current():
        screen._renderer.host.execute(data)


def test_a_packet_is_all_that_another_host_needs(packet):
    picture = next(fields[0] for name, fields in read_packet(packet).commands if name == "resolve")
    with sm.Offscreen(64, 64) as other:
        execute(other, packet)
        with other._renderer.context.current():
            assert other._renderer.host.read(picture)[32, 32, :3].tolist() == RED


def test_every_truncation_is_refused(packet):
    for length in range(len(packet)):
        with pytest.raises(PacketError):
            read_packet(packet[:length])


def test_random_corruption_is_refused(screen, packet):
    random = np.random.default_rng(0)
    for _ in range(3000):
        damaged = np.frombuffer(packet, np.uint8).copy()
        places = random.choice(len(packet), random.integers(1, 6), replace=False)
        damaged[places] ^= random.integers(1, 256, len(places), np.uint8)
        with pytest.raises(PacketError):
            execute(screen, damaged.tobytes())


def test_another_version_is_named(packet):
    with pytest.raises(PacketError, match="version 99"):
        read_packet(packet[:4] + struct.pack("<I", 99) + packet[8:])


ARENA = ("arena", 900, 0, 280, 24)
TEXTURE = ("texture", 900, 0, 2, 2, 0)
IN_PASS = [ARENA, "begin", "use"]


@pytest.mark.parametrize(
    "commands",
    [
        [("delete", 900)],
        [("arena", 900, 9, 28, 4)],
        [ARENA, ("arena_data", 900, 0, 270, bytes(28))],
        [ARENA, ("arena_data", 900, 1, 0, struct.pack("<I", 10))],
        [ARENA, ("texture_data", 900, bytes(16), b"")],
        [TEXTURE, ("texture_data", 900, struct.pack("<4I", 0, 0, 2, 2), bytes(8))],
        [TEXTURE, ("texture_data", 900, struct.pack("<4I", 1, 0, 2, 2), bytes(16))],
        [("texture", 900, 0, 1 << 30, 1, 0)],
        [("target", 900, 0, 8, 8, 1024)],
        [ARENA, ("draw", 900, 0, 0, 3, 1)],
        [*IN_PASS, ("draw", 900, 0, 4, 3, 1)],
        [*IN_PASS, ("draw", 900, 7, 0, 3, 1)],
        [*IN_PASS, ("multi_draw", 900, 0, struct.pack("<2I", 2**32 - 1, 2))],
        [*IN_PASS, ("bind_texture", 99, 900, 0)],
    ],
)  # fmt: skip
def test_a_well_formed_packet_that_reaches_out_of_bounds_is_refused(screen, packet, commands):
    real = dict(read_packet(packet).commands)
    writer = PacketWriter(lambda data: execute(screen, data), epoch=1)
    for command in commands:
        writer.resource(*((command, *real[command]) if isinstance(command, str) else command))
    with pytest.raises(PacketError, match="asks for"):
        writer.flush(ends_frame=True)


def test_a_packet_for_a_lost_context_is_refused(screen):
    with pytest.raises(PacketError, match="gone"):
        PacketWriter(lambda data: execute(screen, data), epoch=7).flush(ends_frame=True)


def test_the_documented_layout_names_every_command(request):
    text = (request.config.rootpath / "docs/packet.md").read_text()
    for number, (name, fields) in enumerate(layout.COMMANDS.items()):
        assert f"| {number} | `{name}` | {fields and f'`{fields}`'}".rstrip() in text
