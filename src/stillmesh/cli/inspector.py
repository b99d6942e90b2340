"""The controls and frames of `stillmesh view`. It uses the public API alone."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

import stillmesh as sm
from stillmesh.cli.console import printable
from stillmesh.cli.staging.studio import Studio


class _Clip(NamedTuple):
    """An option of the clip control. Two clips may have one name."""

    number: int
    name: str

    def __str__(self) -> str:
        return self.name


class Inspector:
    """Poses a model as its controls and keys say, and names the part that was clicked.

    A control's value is the user's alone, so where a key or a button must change one, that control
    is left out of a frame and starts afresh in the next.
    """

    def __init__(self, studio: Studio, title: str) -> None:
        self._studio, self._model, self._title = studio, studio.model, title
        self._clips = [_Clip(number, name) for number, name in enumerate(studio.clip_names)]
        self._ids = np.arange(1, len(self._model.links) + 1)
        self._time = self._slider_time = studio.start
        if studio.start > studio.duration:
            self._time = self._slider_time = studio.start % (studio.duration or 1)
        self._is_paused = False
        self._pose: sm.Pose | None = None  # that of the last frame
        self._picked: tuple[int, np.ndarray] | None = None  # a link's id, and a point in its space
        self._restarts = 0  # counts the controls left out, each of which needs a frame to return
        self._shown: object = None  # what the last frame was made from

    def advance(self, tick: sm.Tick, _: object = None) -> sm.Frame | None:
        """The next frame, or None if the last one still holds."""
        restarts, studio = self._restarts, self._studio
        if tick.click:
            self._picked = None
        if hit := tick.clicked:
            self._picked = hit.id, np.linalg.pinv(self._matrix_of(hit.id)) @ (*hit.point, 1)
        tick.ui.note(note := self._describe_pick())
        if studio.clip is not None:
            self._play(tick, studio.clip)
        joints = self._read_joints(tick)
        state = studio.clip, self._time, self._is_paused, joints, note, restarts, self._restarts
        if state == self._shown:
            return None
        self._shown, frame = state, studio.empty_frame()
        self._pose = self._model.pose(
            studio.clip, self._time, loop=False, joints=joints, ids=self._ids
        )
        frame.draw(self._pose)
        if self._picked:  # here too, since a phone's panel starts folded
            frame.label(*self._locate(*self._picked))
        if studio.clip is not None:
            caption = f"{self._clips[studio.clip]}  {studio.clip + 1}/{len(self._clips)}"
            frame.text(caption, (14, 12), color="#8a93a3")
            frame.text(f"{self._time:.2f} s", (14, 36), size=12, color="#8a93a3")
        return frame

    def _play(self, tick: sm.Tick, clip: int) -> None:
        ui, studio, clips = tick.ui, self._studio, self._clips
        if step := ("right" in tick.pressed) - ("left" in tick.pressed):
            studio.clip, self._restarts = (clip + step) % len(clips), self._restarts + 1
        else:
            studio.clip = ui.choice("clip", clips, clips[clip]).number
        if studio.clip != clip:
            self._time = self._slider_time = 0.0
        elif not self._is_paused and studio.duration:
            self._time = (self._time + tick.dt) % studio.duration
        # Each clip has a group, and each state a label, so that its slider starts from the present.
        with ui.group(clips[studio.clip].name):
            if ui.button("Play" if self._is_paused else "Pause") or "space" in tick.pressed:
                self._is_paused, self._slider_time = not self._is_paused, self._time
                self._restarts += 1
            label = "time" if self._is_paused else "start time"
            slider_time = ui.slider(label, 0, studio.duration, self._slider_time)
        if slider_time != self._slider_time:
            self._time = self._slider_time = slider_time

    def _read_joints(self, tick: sm.Tick) -> dict[str, float] | None:
        if not self._model.joints:
            return None
        if tick.ui.button("Reset joints"):
            self._restarts += 1
            return None
        with tick.ui.group("Joints"):
            return {
                name: tick.ui.slider(name, *_finite(*limits))
                for name, limits in self._model.joints.items()
            }

    def _describe_pick(self) -> str:
        if self._picked is None:
            return "Click a part for its name and position."
        name, point = self._locate(*self._picked)
        return f"{name}\nat {_numbers(point)}"

    def _locate(self, link_id: int, within: np.ndarray) -> tuple[str, np.ndarray]:
        """A link's name, and where a point of it has moved to."""
        name = self._model.links[link_id - 1] if link_id else ""
        return printable(name or self._title)[:200], (self._matrix_of(link_id) @ within)[:3]

    def _matrix_of(self, link_id: int) -> np.ndarray:
        """The identity for a link that its name does not single out."""
        links = self._model.links
        if self._pose is None or not link_id or links.count(links[link_id - 1]) > 1:
            return np.eye(4)
        return np.array(self._pose.matrices.get(links[link_id - 1], np.eye(4)), float)


def _finite(low: float, high: float) -> tuple[float, float]:
    """A joint with no limits gets one whole turn."""
    if math.isinf(low):
        low = -math.pi if math.isinf(high) else high - 2 * math.pi
    return low, (low + 2 * math.pi if math.isinf(high) else max(low, high))


def _numbers(values: Iterable[float]) -> str:
    return ", ".join(f"{value:z.4f}" for value in values)
