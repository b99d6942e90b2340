"""A page's side of the protocol with no browser, for counting bytes and for misbehaving."""

import json
import struct
import time

from websockets.sync.client import connect

from stillmesh.packet.layout import VERSION

HELLO = {
    "type": "hello",
    "version": VERSION,
    "start": 1,
    "max_size": 8192,
    "max_samples": 4,
    "software": False,
}
SIZE = {"type": "size", "width": 640, "height": 360, "scale": 1}
PATIENCE = 60


def open_socket(url, **options):
    options = {"max_size": None, "proxy": None, "open_timeout": PATIENCE, **options}
    return connect("ws" + url.removeprefix("http"), ping_interval=None, **options)


def note_of(message):
    (length,) = struct.unpack_from("<I", message)
    return json.loads(message[4 : 4 + length])


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


class StandIn:
    def __init__(self, socket):
        self.socket = socket
        self.say(**SIZE)
        self.say(**HELLO)

    def say(self, **fields):
        self.socket.send(json.dumps(fields))

    def next_frame(self, answer=True):
        """The last note of the next frame, with "bytes" for its size on the wire."""
        size = 0
        while True:
            message = self.socket.recv(PATIENCE)
            size += len(message)
            if "serial" in (note := note_of(message)):
                if answer:
                    self.say(type="done", serial=note["serial"], gpu_ms=-1)
                return {**note, "bytes": size}
