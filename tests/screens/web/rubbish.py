"""Messages that a faulty page might send, for the tests and the long runs."""

import json

import numpy as np
from screens.web.stand_in import HELLO, SIZE

import stillmesh as sm
from stillmesh.screens.web.session import Session
from stillmesh.screens.web.viewer_messages import BadMessage
from stillmesh.screens.web.web_screen import WebScreen

SOUND = [
    HELLO,
    {**HELLO, "software": True},
    SIZE,
    {"type": "done", "serial": 2**40, "gpu_ms": 1.5},
    {"type": "report", "epoch": 1, "group": 1, "error": "ERROR: 2:1: oops"},
    {"type": "lost"},
    {"type": "failed", "message": "oops"},
    {"type": "key", "name": "w", "down": True},
    {"type": "move", "x": 1, "y": 2.5, "dx": -1, "dy": 0},
    {"type": "lock", "held": True},
    {"type": "wheel", "notches": 1},
    {"type": "turn", "dx": 30, "dy": -20},
    {"type": "pan", "dx": 30, "dy": -20},
    {"type": "zoom", "notches": -2},
    {"type": "shown", "serial": 1},
    {"type": "fit"},
    {"type": "restore", "position": [1, 2, 3], "target": [0, 0, 0], "height": 0},
    {"type": "click", "x": 320, "y": 180, "double": True},
    {"type": "edit", "control": 1, "value": 0.5, "serial": 1},
    {"type": "edit", "control": 2, "value": [4, 90], "serial": 2},
    {"type": "grab", "control": 2, "handle": "turn x", "x": 300, "y": 200},
    {"type": "drag", "x": 330, "y": 170},
]
EXTREMES = [0, 1, -1, 0.05, 20, 2048, 65536, 1e4, -1e4, 1e6, -1e6, 5e-324, 2**53, 1 << 20]
MISFITS = [None, True, "", "\ud800", [], {}, 1e308, 10**400, float("nan"), float("inf")]
LOGS = ["2:" + "9" * 5000 + ":", "\0", "ERROR: 1:" + "٣" * 3 + ":"]


def rubbish(chance):
    """Mostly a sound message with extreme values; now and then something that is no message."""
    fields = dict(chance.choice(SOUND))
    for name in fields:
        if name not in ("type", "version") and chance.random() < 0.4:
            is_text = isinstance(fields[name], str)
            pool = MISFITS if chance.random() < 0.15 else LOGS if is_text else EXTREMES
            fields[name] = chance.choice(pool)
    text = json.dumps(fields)
    if chance.random() < 0.1:
        cut = chance.randrange(len(text))
        return chance.choice([text[:cut], text[cut:], "[" * 20_000, "[1]", '{"type": []}'])
    return text


class StrictSession(Session):
    def log_error(self, text, error=None):
        if error:
            raise error


class Listener(WebScreen):
    """A screen with no socket, where any trouble in planning is an exception."""

    def __init__(self):
        super().__init__((1, 1), sm.Limits())
        self._session = StrictSession(self._input, sm.Limits(), samples=4)
        shader = sm.Shader(fragment="void fragment(inout Surface s) {}")
        frame = sm.Frame(lighting=sm.Lighting(sun=sm.Sun((0, -1, -1), shadows=True)))
        frame.draw(sm.Mesh.box(material=sm.Material(shader=shader)))
        frame.text("i", (2, 2))
        ui = self.poll().ui
        ui.slider("speed", 0, 1), ui.gizmo("goal", np.eye(4))
        self.show(frame)

    def converse(self, messages):
        """Returns how many were refused, and how many messages went to the page."""
        sent, refused = [], 0
        viewer = self._session.join(lambda message: sent.append(len(message)))
        for text in [json.dumps(SIZE), json.dumps(HELLO), *messages]:
            try:
                viewer.receive(text)
            except BadMessage as error:
                assert len(str(error).encode()) <= 123  # it must fit a WebSocket's close frame
                refused += 1
            if viewer.is_due:
                viewer.serve()
                viewer.stop_waiting()
        self._session.leave(viewer)
        assert not self.poll().keys
        return refused, len(sent)
