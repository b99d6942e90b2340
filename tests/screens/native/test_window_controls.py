"""Controls, clicks and the gizmo in a real window, driven by xdotool."""

import ast
import subprocess
import sys

import numpy as np
import pytest
from xvfb import wait_for, xvfb

# Runs one frame for each line that it is sent, and answers with what it has seen so far.
PROGRAM = """
import sys, numpy as np, stillmesh as sm

box = sm.Mesh.box(color="red")
seen = {"presses": 0, "keys": [], "clicks": []}

def update(frame, tick):
    ui = tick.ui
    seen["slider"], seen["ticked"] = ui.slider("elbow", 0, 100, 50), ui.checkbox("wire")
    seen["presses"] += ui.button("Reset")
    seen["text"], seen["choice"] = ui.text("name", "x"), ui.choice("mode", ["a", "b"])
    seen["color"] = ui.color("paint", "black")
    with ui.group("More"):
        ui.plot("speed", [0, 2, np.nan, 1, 3])
        ui.note("A note that is long enough to need more than one line.")
        seen["goal"] = ui.gizmo("goal", np.eye(4))[:3, 3].round(2).tolist()
    frame.lighting = sm.UNLIT
    frame.draw(box, (-2, 1, 0), id=7)
    seen["keys"] += sorted(tick.pressed)
    seen["clicks"] += [tick.clicked and tick.clicked.id] if tick.click else []
    seen["target"] = np.round(tick.camera.target, 1).tolist()

with sm.Window(800, 480, title="controls", samples=1, vsync=False) as window:
    window.orbit_start = sm.Camera.orthographic((0, 0, 6), (0, 0, 0), height=4.8)
    for line in sys.stdin:
        sm.run(update, screen=window, frames=1)
        stats = window.stats
        print({**seen, "bytes": stats.texture_bytes, "draws": stats.draw_calls}, flush=True)
"""
# The middles of the first rows.
SLIDER, CHECKBOX, BUTTON, TEXT, CHOICE, COLOR = 67, 93, 123, 153, 183, 213


@pytest.fixture
def window():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", PROGRAM]
    with xvfb((800, 480)) as display, subprocess.Popen(command, env=display.env, **pipes) as child:

        def step():
            print(file=child.stdin, flush=True)
            return ast.literal_eval(child.stdout.readline())

        def do(actions, **expected):
            """Wait until the program has seen these values, and return all that it has seen."""
            display.xdotool(*actions.split())
            wait_for(lambda: expected.items() <= step().items(), expected)
            return step()

        display.window("^controls")
        step()
        yield do, display


def test_each_control_works_and_leaves_the_game_alone(window):
    do, display = window
    do(f"mousemove 660 {SLIDER} mousedown 1 mousemove 100 300 mouseup 1", slider=0)
    do("key Right key Right key Tab key space", slider=2, ticked=True)
    do(f"mousemove 660 {CHECKBOX} click 1 mousemove 660 {BUTTON} click 1", ticked=False, presses=1)
    do(f"mousemove 700 {TEXT} click 1 key w key Left key BackSpace key A key Return", text="Aw")
    do(f"mousemove 700 {CHOICE} click 1")
    do(f"mousemove 700 {CHOICE + 51} click 1", choice="b")
    do(f"mousemove 700 {COLOR} click 1")
    do(f"mousemove 785 {COLOR + 51} click 1 click 5", color=(0, 1, 0))
    seen = do("mousemove 475 240 mousedown 1 mousemove 425 200 mouseup 1", goal=[-0.5, 0, 0])
    assert (seen["keys"], seen["clicks"], seen["target"]) == ([], [], [0, 0, 0])
    assert seen["bytes"] == 0 and seen["draws"] < 30
    pixels = np.array(display.screenshot())
    assert (pixels[:, 530:] == (0, 255, 0)).all(axis=-1).sum() > 800  # the colour's swatch
    assert tuple(pixels[240, 350]) == (255, 255, 255)  # the gizmo's centre


def test_a_click_names_the_part_a_double_click_focuses_and_a_button_fits_all(window):
    do, _ = window
    do("mousemove 20 400 mousedown 3 mousemove 120 400 mouseup 3", target=[-1, 0, 0])
    do("mousemove 20 300 click 1 mousemove 320 140 click 1", clicks=[None, 7])
    do("mousemove 330 120 click --repeat 2 --delay 1 1", target=[-1.7, 1.2, 0.5])
    assert do("mousemove 760 458 click 1", target=[-2, 1, 0])["clicks"] == [None, 7, 7, 7]
