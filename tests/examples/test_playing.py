"""Each game, played with real input events on each screen. The score is read from the picture."""

import re
import subprocess
import sys
from contextlib import contextmanager

import chromium
import numpy as np
import pytest
from sites import EXAMPLES, build_offline, serve, wait_for_start
from xvfb import wait_for, without_display, xvfb

SIZE = 640, 360
GOLD, INK = (255, 210, 63), (27, 24, 48)
DIGIT_WIDTH = 19


class InWindow:
    def __init__(self, display):
        self.display = display
        display.xdotool("windowsize", "--sync", display.window(), *SIZE)

    def picture(self):
        return np.array(self.display.screenshot())

    def key(self, name, down):
        name = {"ArrowUp": "Up", "Enter": "Return"}.get(name, name)
        self.display.xdotool("keydown" if down else "keyup", name)

    def click(self):
        self.display.xdotool("mousemove", 320, 300, "click", 1)

    def look_left(self, steps, pixels):
        for _ in range(steps):
            self.display.xdotool("mousemove_relative", "--", -pixels, 0)
        where = ("getmouselocation",)  # a free pointer would now be against the edge
        wait_for(lambda: not self.display.xdotool(*where).startswith("x:0 "), "the pointer lock")


class InPage:
    def __init__(self, page, url):
        self.page = page
        page.goto(url)
        wait_for_start(page)

    def picture(self):
        return chromium.picture(self.page)[..., :3]

    def key(self, name, down):
        (self.page.keyboard.down if down else self.page.keyboard.up)(name)

    def click(self):
        self.page.mouse.click(630, 300)
        self.page.wait_for_function("() => document.pointerLockElement")

    def look_left(self, steps, pixels):
        self.page.mouse.move(630 - steps * pixels, 300, steps=steps)


@contextmanager
def running(script, env):
    command = [sys.executable, script]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
            assert process.poll() is None
        finally:
            process.kill()


@contextmanager
def window(script, _):
    with xvfb(SIZE) as display, running(script, {**display.env, "STILLMESH_SCREEN": "window"}):
        yield InWindow(display)


@contextmanager
def page_at(url):
    with chromium.launch(chromium.MESA) as browser, chromium.open_page(browser, SIZE) as page:
        yield InPage(page, url)
        assert page.get_by_role("alert").all_inner_texts() == []


@contextmanager
def live_browser(script, _):
    with running(script, without_display()) as process:
        url = re.search(r"http://\S+", process.stdout.readline())[0]
        with page_at(url) as player:
            yield player


@contextmanager
def built_site(script, folder):
    build_offline(script, folder / "site")
    with serve(folder / "site") as url, page_at(url) as player:
        yield player


def is_color(pixels, color):
    return np.abs(pixels.astype(int) - color).max(axis=-1) < 12


def score_digits(player):
    """How many digits the score has, or 0 if its panel is not there."""
    panel = player.picture()[40:78, 24:160]
    columns = np.flatnonzero(is_color(panel, GOLD).any(axis=0))
    if not len(columns) or is_color(panel, INK).mean() < 0.5:
        return 0
    return round((np.ptp(columns) + 4) / DIGIT_WIDTH)


def shows_title(player):
    return is_color(player.picture()[84:122, 180:460], GOLD).sum() > 400


def score_and_restart(player, key):
    assert score_digits(player) == 1
    player.key(key, True)
    wait_for(lambda: score_digits(player) >= 3, "the score to reach 100")
    player.key(key, False)
    assert not shows_title(player)

    player.key("Enter", True)
    player.key("Enter", False)
    wait_for(lambda: score_digits(player) == 1 and shows_title(player), "a new game")


everywhere = pytest.mark.parametrize("place", [window, live_browser, built_site])


@everywhere
def test_driving_collects_coins(place, tmp_path):
    with place(EXAMPLES / "racer.py", tmp_path) as player:
        wait_for(lambda: shows_title(player), "the title")
        score_and_restart(player, "ArrowUp")


@everywhere
def test_mouse_look_and_walking_collect_a_crystal(place, tmp_path):
    with place(EXAMPLES / "maze.py", tmp_path) as player:
        wait_for(lambda: shows_title(player), "the title")
        player.click()
        wait_for(lambda: not shows_title(player), "the game to start")
        # A quarter turn puts the crystal on the right. Without it, there is only a wall that way.
        player.look_left(6, 100)
        score_and_restart(player, "d")
