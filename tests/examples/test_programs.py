"""The examples that are not games."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import chromium
import numpy as np
import PIL.Image
from sites import EXAMPLES, ROOT
from xvfb import wait_for, without_display

import stillmesh as sm


def test_every_example_is_tested_and_has_a_picture_in_the_gallery():
    names = sorted(path.stem for path in EXAMPLES.glob("*.py"))
    assert names == [
        "arm",
        "coco_dataset",
        "hello",
        "maze",
        "racer",
        "ray_dataset",
        "section",
        "simulations",
        "turntable",
        "warehouse",
    ]
    gallery = (ROOT / "docs" / "gallery.md").read_text("utf-8")
    for name in names:
        assert f"(images/{name}.jpg)" in gallery
        assert (ROOT / "docs" / "images" / f"{name}.jpg").stat().st_size < 150_000


def test_the_first_program_turns_a_golden_ring(monkeypatch):
    updates = []
    monkeypatch.setattr(sm, "run", updates.append)
    runpy.run_path(str(EXAMPLES / "hello.py"))

    def golden_pixels(time):
        frame = sm.Frame(sm.Camera((0, 0, 4), (0, 0, 0)))
        updates[0](frame, sm.Tick(time=time))
        color = screen.render(frame).color.astype(int)
        return (color[..., 0] > color[..., 2] + 60).sum()

    with sm.Offscreen(128, 128) as screen:
        edge_on, face_on = golden_pixels(0), golden_pixels(2)
    assert face_on > 1.5 * edge_on > 500
    assert len((EXAMPLES / "hello.py").read_text().splitlines()) <= 10


def test_the_turntable_turns_its_gold(monkeypatch):
    updates = []
    monkeypatch.setattr(sm, "run", updates.append)
    monkeypatch.setattr(sys, "argv", ["turntable.py"])
    runpy.run_path(str(EXAMPLES / "turntable.py"))

    def where_gold_is(time):
        frame = sm.Frame()
        updates[0](frame, sm.Tick(time=time))
        color = screen.render(frame).color[:16].astype(int)
        return np.nonzero(color[..., 0] > color[..., 2] + 30)[1].mean()

    with sm.Offscreen(64, 64) as screen:
        assert where_gold_is(0) < 30 < 34 < where_gold_is(6)


def test_the_arm_is_posed_by_sliders_and_names_the_link_that_is_clicked():
    assert len((EXAMPLES / "arm.py").read_text().splitlines()) < 40
    command = [sys.executable, EXAMPLES / "arm.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            with chromium.launch() as browser, chromium.open_page(browser, (800, 500)) as page:
                page.goto(child.stdout.readline().split()[1])
                page.get_by_text("0.373 to 0.373").wait_for()
                page.get_by_role("slider", name="elbow").press("End")
                page.get_by_label("target z").fill("3")
                page.get_by_text(re.compile(r" to 2\.\d\d$")).wait_for()
                pixels = chromium.picture(page).astype(int)
                rows, columns = np.nonzero((np.diff(pixels[..., :3]) < -40).all(axis=-1))  # orange
                page.mouse.click(int(columns[-300]), int(rows[-300]))
                page.get_by_text("upper_arm").wait_for()
        finally:
            child.kill()


def test_the_warehouse_sensors_measure_moving_robots(monkeypatch):
    images, render, run = [], sm.Offscreen.render, sm.run

    def keep(*arguments, **options):
        images.append(render(*arguments, **options))
        return images[-1]

    monkeypatch.setattr(sm.Offscreen, "render", keep)
    monkeypatch.setattr(sm, "run", lambda update, screen: run(update, screen=screen, frames=3))
    program = runpy.run_path(str(EXAMPLES / "warehouse.py"))

    ahead, above = images[0::2], images[1::2]
    assert len(program["ids"]) == 2000
    assert 0.3 < ahead[-1].depth.min() < 2
    seen = np.unique(above[-1].ids)[1:]
    assert len(seen) > 30
    assert np.abs(program["across"][seen - 1] - 4).max() < 6.5  # the lanes under that camera
    assert not np.array_equal(above[0].ids, above[-1].ids)
    assert [image.stats.geometry_bytes > 0 for image in images] == [True] + [False] * 5
    assert len((EXAMPLES / "warehouse.py").read_text().splitlines()) < 60


def test_the_warehouse_is_live_in_a_browser():
    command = [sys.executable, EXAMPLES / "warehouse.py"]
    with subprocess.Popen(command, env=without_display(), stdout=subprocess.PIPE) as process:
        try:
            url = re.search(r"http://\S+", process.stdout.readline().decode())[0]
            with (
                chromium.launch(chromium.MESA) as browser,
                chromium.open_page(browser, (480, 270)) as page,
            ):
                page.goto(url)
                chromium.wait_for_frame(page)
                first = chromium.picture(page)[:, 270:]  # beside the sensors' pictures
                wait_for(lambda: (chromium.picture(page)[:, 270:] != first).any(), "movement")
                assert chromium.counters(page)["visible"] > 1000
        finally:
            process.kill()


def test_256_simulations_each_give_their_own_pictures(tmp_path, monkeypatch):
    script = EXAMPLES / "simulations.py"
    monkeypatch.setattr(sys, "argv", [str(script), str(tmp_path)])

    program = runpy.run_path(str(script))

    first, last = (
        np.load(path) for path in sorted(tmp_path.glob("*.npy"))[:: program["FRAMES"] - 1]
    )
    assert last.shape == (256, 64, 64) and len({depth.tobytes() for depth in last}) == 256
    assert (first != last).any(axis=(1, 2)).all()
    assert np.array(PIL.Image.open(tmp_path / "00.png")).shape == (1024, 1024, 4)
    assert program["images"].stats.geometry_bytes == 0
    assert len(script.read_text().splitlines()) < 50


def test_ray_actors_render_what_one_process_does_and_upload_the_world_once(tmp_path):
    script, on_ray, alone = EXAMPLES / "ray_dataset.py", tmp_path / "ray", tmp_path / "alone"
    command = [sys.executable, Path(__file__).with_name("on_local_ray.py"), script, on_ray]
    done = subprocess.run([*command, "--images", "9"], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert "9 images" in done.stdout
    assert "; 2 batches uploaded geometry" in done.stdout  # the first of each actor

    program = runpy.run_path(str(script))
    photographer = program["Photographer"](program["make_world"]())
    with photographer.screen:
        program["save"](map(photographer.shoot, program["batches_of"](9)), alone)

    labels = (on_ray / "labels.jsonl").read_text()
    assert labels == (alone / "labels.jsonl").read_text()
    assert len(set(labels.splitlines())) == 9
    for view in map(json.loads, labels.splitlines()):
        ours, theirs = (folder / view["image"] for folder in (alone, on_ray))
        assert np.array_equal(PIL.Image.open(ours), PIL.Image.open(theirs))
        with np.load(ours.with_suffix(".npz")) as one, np.load(theirs.with_suffix(".npz")) as other:
            assert np.array_equal(one["depth"], other["depth"])
            assert np.array_equal(one["ids"], other["ids"])
            assert len(view["objects"]) > 5
            for thing in view["objects"]:
                left, top, right, bottom = thing["box"]
                mask = one["ids"] == thing["id"]
                assert mask[top:bottom, left:right].sum() == mask.sum() > 0


def test_the_section_shows_the_heaters_inside_the_block():
    program = runpy.run_path(str(EXAMPLES / "section.py"))
    frame = sm.Frame(sm.Camera((0, 0, 3), (0, 0, 0)))
    program["update"](frame, sm.Tick())

    def hot_pixels():
        color = screen.render(frame).color.astype(int)
        return (color[..., 0] > color[..., 1] + 80).sum()

    with sm.Offscreen(256, 256) as screen:
        cut, frame.clip = hot_pixels(), None
        assert cut > 100 and hot_pixels() == 0
