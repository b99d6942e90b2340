"""Videos are read back by a decoder: their size, frames, colours and clock."""

import gc
import os
import subprocess
import sys

import av
import numpy as np
import PIL.Image
import PIL.ImageSequence
import pytest

import stillmesh as sm

SUFFIXES = [".mp4", ".webm", ".gif"]
COLORS = [(255, 0, 0), (0, 200, 0), (30, 60, 220), (128, 128, 128), (250, 240, 20)]
OLD = b"the video that was there before"


def read(path):
    """The (N, H, W, 3) frames and the time at which each starts."""
    if path.suffix == ".gif":
        with PIL.Image.open(path) as gif:
            stills = [
                (np.array(still.convert("RGB")), still.info["duration"] / 1000)
                for still in PIL.ImageSequence.Iterator(gif)
            ]
        frames, delays = zip(*stills, strict=True)
        return np.array(frames, int), np.cumsum([0, *delays[:-1]])
    with av.open(str(path)) as file:
        stills = [(still.to_ndarray(format="rgb24"), still.time) for still in file.decode(video=0)]
    frames, times = zip(*stills, strict=True)
    return np.array(frames, int), np.array(times)


def colored(color):
    frame = sm.Frame(background=np.array(color, np.uint8))
    frame.rect((0, 0), (16, 16), "white")
    return frame


def test_a_video_through_a_lens_shows_what_render_does(tmp_path):
    frame = sm.Frame(sm.Camera.panorama((0, 0, 0), (0, 0, -1)), lighting=sm.UNLIT)
    frame.draw(sm.Mesh.box(color="red"), (0, 0, 1))  # behind the camera, so at both ends
    with sm.VideoRecorder(tmp_path / "lens.gif", 64, 32, samples=1) as video:
        video.show(frame)
    with sm.Offscreen(64, 32) as screen:
        expected = screen.render(frame).color[..., :3]
    (seen,), _ = read(tmp_path / "lens.gif")
    assert (seen[16, [0, -1]] == (255, 0, 0)).all() and np.array_equal(seen, expected)


@pytest.mark.parametrize("size", [(64, 48), (65, 47), (1282, 722)])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_video_has_the_size_colours_and_clock_asked_for(tmp_path, suffix, size):
    path = tmp_path / f"é: a video{suffix}"
    with sm.VideoRecorder(path, *size, fps=24, samples=1) as video:
        for color in COLORS:
            video.show(colored(color))
    frames, times = read(path)

    assert frames.shape == (len(COLORS), size[1], size[0], 3)
    assert np.abs(frames[:, -1, -1] - COLORS).max() <= 4
    assert frames[:, 4, 4].min() >= 245
    assert times == pytest.approx(np.arange(len(COLORS)) / 24, abs=0.0051)
    assert os.listdir(tmp_path) == [path.name]


def test_a_finished_mp4_says_how_long_it_is(tmp_path):
    with sm.VideoRecorder(tmp_path / "a.mp4", 32, 32, fps=20) as video:
        sm.run(lambda frame, tick: None, screen=video, frames=40)
    with av.open(str(tmp_path / "a.mp4")) as file:
        stream = file.streams.video[0]
        assert (stream.frames, stream.duration * stream.time_base) == (40, 2)


def test_ticks_come_at_a_fixed_rate(tmp_path):
    ticks = []
    with sm.VideoRecorder(tmp_path / "a.gif", 32, 24, fps=8) as video:
        sm.run(lambda frame, tick: ticks.append(tick), screen=video, frames=3)
    assert [(t.time, t.dt, t.size) for t in ticks] == [(n / 8, 1 / 8, (32, 24)) for n in range(3)]


def test_the_camera_holds_still_when_frames_have_none(tmp_path):
    box = sm.Mesh.box(color="red")
    with sm.VideoRecorder(tmp_path / "a.gif", 48, 48) as video:
        for scale in (1, 0.5):
            frame = sm.Frame(background="black")
            frame.draw(box, scale=scale)
            video.show(frame)
        assert video.stats.triangles == 12
    large, small = (read(tmp_path / "a.gif")[0][..., 0] > 50).sum(axis=(1, 2))
    assert 0 < small < large / 3


def test_a_transparent_background_is_black(tmp_path):
    frame = sm.Frame(background="transparent")
    frame.rect((0, 0), (8, 16), (1, 1, 1, 0.5))
    with sm.VideoRecorder(tmp_path / "a.gif", 16, 16) as video:
        video.show(frame)
    assert read(tmp_path / "a.gif")[0][0, 8, [2, 14], 0] == pytest.approx([188, 0], abs=1)


def interrupt(path):
    with pytest.raises(KeyboardInterrupt), sm.VideoRecorder(path, 32, 32) as video:
        for color in COLORS:
            video.show(colored(color))
        raise KeyboardInterrupt
    assert not video.is_open


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_interrupted_recording_keeps_its_frames_and_any_older_file(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    interrupt(path)
    assert len(read(path)[0]) == len(COLORS)

    path.write_bytes(OLD)
    for mark in ("partial", "partial-2"):
        with pytest.warns(UserWarning, match=f"5 frames are in .*a.{mark}{suffix}"):
            interrupt(path)
        assert len(read(tmp_path / f"a.{mark}{suffix}")[0]) == len(COLORS)
    assert path.read_bytes() == OLD


def test_a_recorder_that_is_never_closed_keeps_its_frames(tmp_path):
    video = sm.VideoRecorder(tmp_path / "a.mp4", 32, 32)
    video.show(colored(COLORS[0]))
    del video
    gc.collect()
    assert len(read(tmp_path / "a.mp4")[0]) == 1


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_only_a_recording_with_frames_replaces_an_older_file(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    path.write_bytes(OLD)
    sm.VideoRecorder(path, 32, 32).close()
    assert path.read_bytes() == OLD

    with sm.VideoRecorder(path, 32, 32) as video:
        video.show(colored(COLORS[0]))
        assert path.read_bytes() == OLD
    video.close()
    assert len(read(path)[0]) == 1
    assert os.listdir(tmp_path) == [path.name]


FILLS_THE_DISK = """
import resource, sys, numpy as np, stillmesh as sm
noise = np.random.default_rng(0)
with sm.VideoRecorder(sys.argv[1], 64, 64, fps=10) as video:
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
    try:
        sm.run(lambda frame, _: frame.image(noise.random((64, 64, 3)), (0, 0)), screen=video)
    except sm.DeviceError as error:
        print(error, video.is_open)
"""


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_full_disk_leaves_a_playable_start_and_the_older_file(tmp_path, suffix):
    path, partial = tmp_path / f"a{suffix}", tmp_path / f"a.partial{suffix}"
    path.write_bytes(OLD)
    env = {**os.environ, "MESA_SHADER_CACHE_DISABLE": "true"}
    command = [sys.executable, "-B", "-c", FILLS_THE_DISK, path]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)

    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.endswith(f"File too large. What was written is in {partial}. False\n")
    assert path.read_bytes() == OLD
    assert len(read(partial)[0]) >= 8


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.avi", {}, "End it in one of .mp4, .webm, .gif"),
        ("missing/a.mp4", {}, "a folder that exists"),
        ("a.mp4", {"fps": 0}, "fps is 0"),
        ("a.gif", {"fps": 60}, "fps is 60, expected 0.01 to 50"),
    ],
)
def test_mistakes_are_refused_before_anything_is_recorded(tmp_path, name, options, message):
    with pytest.raises(ValueError, match=message):
        sm.VideoRecorder(tmp_path / name, 32, 32, **options)
    assert not os.listdir(tmp_path)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(sm.Error, match=r"\[video\]"):
        sm.VideoRecorder(tmp_path / "a.mp4", 32, 32)
    assert not os.listdir(tmp_path)
