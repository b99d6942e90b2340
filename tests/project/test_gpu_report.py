"""The report for a real GPU: its reference values, and how it goes on past failures."""

import json
import os
import subprocess
import sys
import time
from contextlib import closing

import catalogue
import numpy as np
import pytest
from PIL import Image
from xvfb import without_display

from benchmarks import scenes
from benchmarks.gpu import ROOT, commands, correctness, reference, speed
from benchmarks.gpu.isolation import Sandbox, StepFailed
from benchmarks.gpu.section import Run

REMAKE = "If the change is meant, run: python -m benchmarks.gpu.reference"


@pytest.fixture
def run(tmp_path):
    with closing(Sandbox()) as sandbox:
        yield Run(sandbox, (320, 180), tmp_path)


def report(out, *arguments, **variables):
    command = [sys.executable, "-m", "benchmarks.gpu", "--out", out, *arguments]
    environment = {**without_display(), **variables}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True)
    return done.returncode, (out / "report.md").read_text("utf-8")


def test_every_scene_matches_its_reference_values(tmp_path):
    status, text = report(tmp_path, "--only", "catalogue")
    assert status == 0, f"{text}\n{REMAKE}"
    assert text.startswith("# stillmesh on llvmpipe") and "NOT a GPU" in text
    assert f"{len(catalogue.SCENES)} of {len(catalogue.SCENES)} scenes" in text
    figures = json.loads((tmp_path / "report.json").read_text())
    assert figures["catalogue"].keys() == reference.load().keys(), REMAKE
    with Image.open(tmp_path / "contact-sheet.png") as sheet:
        first = np.array(sheet)[correctness.CAPTION_HEIGHT :][:240, :320]
    np.testing.assert_array_equal(first, reference.draw(next(iter(catalogue.SCENES)))[0][..., :3])


def test_the_tolerance_forgives_rounding_but_not_a_lost_object():
    for scene, values in reference.load().items():
        empty = np.broadcast_to(values[0, 0], values.shape)
        assert reference.is_alike(*reference.errors(np.maximum(values, 1) - 1, values)), scene
        assert not reference.is_alike(*reference.errors(empty, values)), scene
    shapes = reference.load()["shapes"]
    without_the_box = shapes.copy()
    without_the_box[:, :8] = shapes[0, 0]
    assert not reference.is_alike(*reference.errors(without_the_box, shapes))


def test_a_step_may_raise_crash_or_hang_and_the_next_still_runs(run):
    with pytest.raises(StepFailed, match="ValueError: invalid literal"):
        run.sandbox.call(int, "x")
    with pytest.raises(StepFailed, match="crashed with status 7"):
        run.sandbox.call(os._exit, 7)
    with pytest.raises(StepFailed, match=r"no answer in 0\.1 s"):
        run.sandbox.call(time.sleep, 600, seconds=0.1)
    assert run.sandbox.call(int, "3") == 3


def test_wrong_scenes_are_listed_and_the_rest_are_checked(run, monkeypatch):
    values = reference.load()
    monkeypatch.setattr(catalogue, "SCENES", dict.fromkeys(["unknown", "fog", "shapes"]))
    monkeypatch.setattr(reference, "load", lambda: {**values, "fog": values["shapes"]})
    section = correctness.report(run)
    assert [line.split(",")[0] for line in section.failures] == ["unknown"] * 2 + ["fog"] * 2
    assert "KeyError" in section.failures[0] and "mean error" in section.failures[2]
    assert section.text.startswith("1 of 3 scenes")


def test_a_scene_is_timed_three_ways_after_one_that_fails(run, monkeypatch):
    monkeypatch.setattr(scenes, "MAIN", dict.fromkeys(["unknown", "small"]))
    section = speed.report(run)
    assert [line.split(",")[0] for line in section.failures] == ["unknown"] * 3
    assert list(section.figures["small"]) == ["opengl", "gpu", "software"]
    assert all(figures["frames"] >= 3 for figures in section.figures["small"].values())


def test_benchmarks_with_a_command_of_their_own_are_sections(run):
    views = commands.views(run, "--only", "batch", "--views=2", "--sides=64", "--rounds=1")
    assert views.text.count("| same |") == 2 and not views.failures
    with pytest.raises(StepFailed, match="crashed with status 2"):
        commands.clouds(run, "--scenes=unknown")


def test_with_no_driver_the_report_says_how_to_get_one(tmp_path):
    status, text = report(tmp_path, __EGL_VENDOR_LIBRARY_FILENAMES="none.json")
    assert status == 1 and "no working driver" in text and "apt install" in text
