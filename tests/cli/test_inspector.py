"""`stillmesh view` and exported pages, as someone with a phone uses them."""

import contextlib
import re
import subprocess
import sys

import chromium
import numpy as np
import pytest
from chromium import picture, until
from model_fixtures import write_robot

from stillmesh.cli.main import main

# Much wider than tall, with a joint that has no limits.
BOOM = """<robot name="boom">
  <link name="post"><visual><geometry><box size="0.4 0.4 0.4"/></geometry></visual></link>
  <link name="&lt;b&gt;boom"><visual>
    <origin xyz="2 0 0"/><geometry><box size="3 0.4 0.4"/></geometry>
  </visual></link>
  <joint name="swing" type="continuous">
    <parent link="post"/><child link="&lt;b&gt;boom"/><axis xyz="0 1 0"/>
  </joint>
</robot>"""


@pytest.fixture(scope="module")
def browser():
    with chromium.launch(chromium.MESA) as launched:
        yield launched


@contextlib.contextmanager
def phone(browser, url):
    with chromium.open_page(browser, (360, 640), has_touch=True, is_mobile=True) as page:
        page.goto(url)
        chromium.wait_for_frame(page)
        yield page


@contextlib.contextmanager
def viewing(browser, path, *options):
    command = [sys.executable, "-m", "stillmesh", "view", path, "--host", "localhost", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            with phone(browser, child.stdout.readline().split()[1]) as page:
                page.get_by_text("Controls").tap()
                yield page
        finally:
            child.kill()


def test_a_robot_fits_the_screen_and_has_sliders_and_named_parts(browser, tmp_path):
    def columns():
        return np.flatnonzero(picture(page)[..., :3].any(axis=(0, 2)))

    (tmp_path / "boom.urdf").write_text(BOOM)
    options = "--background", "black", "--camera", "front"
    with viewing(browser, tmp_path / "boom.urdf", *options) as page:
        at_rest = columns()
        assert 5 < at_rest[0] < 40 and 320 < at_rest[-1] < 355
        page.touchscreen.tap(180, 320)
        page.get_by_text("<b>boom at 1.6").wait_for()
        page.get_by_role("slider", name="swing").fill("1.5")
        page.get_by_text(re.compile(r"at 0\.1.*, -1\.6")).wait_for()  # it has swung with its part
        until(page, lambda: columns()[-1] < 120)
        page.get_by_role("button", name="Reset joints").tap()
        until(page, lambda: columns()[-1] == at_rest[-1])
        assert page.get_by_role("slider", name="swing").input_value() == "0"


def test_clips_are_chosen_paused_and_scrubbed(browser, tmp_path):
    with viewing(browser, write_robot(tmp_path / "robot.glb")) as page:
        page.get_by_role("button", name="Pause").tap()
        page.get_by_label("time", exact=True).wait_for()
        page.get_by_label("clip").select_option(index=1)
        time = page.get_by_role("group", name="Wave").get_by_role("slider")
        assert (time.input_value(), time.get_attribute("max")) == ("0", "2")
        shown = chromium.counters(page)["frame"]
        time.fill("0.7")
        chromium.wait_for_frame(page, shown + 1)
        page.get_by_role("button", name="Play").tap()
        assert page.get_by_label("start time").input_value() == "0.7"
        chromium.wait_for_frame(page, shown + 6)


def test_an_exported_page_holds_every_clip_by_name(browser, tmp_path):
    model, path = write_robot(tmp_path / "robot.glb"), tmp_path / "robot.html"
    assert main(["render", str(model), "-o", str(path), "--fps", "4"]) == 0
    with phone(browser, path.as_uri()) as page:
        page.get_by_label("Clip").select_option(label="Wave")
        page.get_by_text("/ 8").wait_for()
        page.get_by_role("slider").fill("2")
        page.wait_for_selector("canvas[data-frame='7']")
        assert page.get_by_role("option").all_inner_texts() == ["Walk", "Wave"]
