"""Keyframed animation, sampled at many times at once."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from stillmesh.core.arrays import Array

Interpolation = Literal["STEP", "LINEAR", "CUBICSPLINE"]
# A node's placement is ten numbers: its translation, rotation and scale start at these columns.
TRANSLATION, ROTATION, SCALE, TRS_WIDTH = 0, 3, 7, 10


class Channel(NamedTuple):
    """The keys of one property."""

    node: int | None  # None for morph weights
    column: int  # where the property starts in the node's ten numbers, or in the rig's weights
    interpolation: Interpolation
    times: Array  # (K,) float32, never falling
    values: Array  # (K, width); for cubic splines (K, 3, width): in-tangent, value, out-tangent

    @property
    def turns(self) -> bool:
        return self.node is not None and self.column == ROTATION


class Animation:
    """One clip of a model, from `model.animations`. `model.pose` plays it.

    Attributes:
        name: What the file calls it, or None.
        duration: The time of its last key, in seconds.
    """

    name: str | None
    duration: float

    def __init__(self, name: str | None, duration: float, channels: Sequence[Channel]) -> None:
        self.name = name
        self.duration = duration
        self._channels = channels

    @cached_property
    def _nodes(self) -> Array:
        """The nodes that it moves, in rising order."""
        return np.array(sorted({c.node for c in self._channels if c.node is not None}), np.intp)

    @cached_property
    def _tracks(self) -> "list[_Track]":
        slots = {node: slot for slot, node in enumerate(self._nodes.tolist())}
        alike: dict[object, dict[int, Channel]] = {}
        for channel in self._channels:
            slot = len(slots) if channel.node is None else slots[channel.node]
            kind = channel.turns, channel.interpolation, channel.values.shape[-1]
            alike.setdefault(kind, {})[slot * TRS_WIDTH + channel.column] = channel
        return [_Track(list(channels), list(channels.values())) for channels in alike.values()]

    def __repr__(self) -> str:
        return f"<Animation {self.name!r}: {self.duration:.3g} s>"


def channels_of(clip: Animation) -> Sequence[Channel]:
    return clip._channels


def sample(clip: Animation, times: Array, trs: Array, weights: Array) -> tuple[Array, Array, Array]:
    """The K nodes that a clip moves, their (P, K, 10) placements and the (P, W) morph weights.

    Args:
        times: (P,) seconds.
        trs: The rig's own placements, which apply wherever the clip has no keys.
        weights: The rig's own morph weights, likewise.
    """
    nodes = clip._nodes
    state = np.tile(np.concatenate([trs[nodes].ravel(), weights]), (len(times), 1))
    # Keys are float32. A float64 0.1 would fall just short of the key that was meant by it.
    moments = times.clip(-1e30, 1e30).astype(np.float32)
    for track in clip._tracks:
        state[:, track.columns] = track.sample(moments)
    split = len(nodes) * TRS_WIDTH
    return nodes, state[:, :split].reshape(len(times), len(nodes), TRS_WIDTH), state[:, split:]


class _Track:
    """Channels that interpolate alike, joined so that one search finds the keys of them all."""

    def __init__(self, columns: list[int], channels: list[Channel]) -> None:
        self.interpolation, self.turns = channels[0].interpolation, channels[0].turns
        self.columns = np.add.outer(columns, np.arange(channels[0].values.shape[-1]))
        self.values = np.concatenate([channel.values for channel in channels], dtype=np.float64)
        if self.turns and self.interpolation != "CUBICSPLINE":
            lengths = np.linalg.norm(self.values, axis=1, keepdims=True)
            self.values /= np.maximum(lengths, 1e-30)
        # Most files key every channel at the same times, so there are few timelines to search.
        timelines = {id(channel.times): channel.times for channel in channels}
        numbers = {key: number for number, key in enumerate(timelines)}
        self.timeline = np.array([numbers[id(channel.times)] for channel in channels])
        self.times = np.concatenate(list(timelines.values()))
        lengths = np.array([len(times) for times in timelines.values()])
        self.last = np.cumsum(lengths) - 1
        self.first = self.last + 1 - lengths
        counts = lengths[self.timeline]
        self.value_offset = np.cumsum(counts) - counts - self.first[self.timeline]
        # Ranks in place of times let all timelines share one sorted array with no rounding.
        self.distinct, ranks = np.unique(self.times, return_inverse=True)
        self.rank_offset = np.arange(len(lengths)) * len(self.distinct)
        self.ranks = ranks + np.repeat(self.rank_offset, lengths)

    def sample(self, moments: Array) -> Array:
        """(P, channels, width) values."""
        passed = np.searchsorted(self.distinct, moments, "right")[:, None]
        following = np.searchsorted(self.ranks, passed + self.rank_offset)
        before, after = np.maximum(following - 1, self.first), np.minimum(following, self.last)
        start: Array = self.values.take(before[:, self.timeline] + self.value_offset, axis=0)
        if self.interpolation == "STEP":
            return start
        end: Array = self.values.take(after[:, self.timeline] + self.value_offset, axis=0)
        began = self.times[before].astype(np.float64)
        span = self.times[after] - began
        gone = np.divide(moments[:, None] - began, span, out=np.zeros_like(span), where=span > 0)
        share: Array = gone[:, self.timeline, None]
        if self.interpolation == "CUBICSPLINE":
            return _hermite(start, end, share, span[:, self.timeline, None])
        return _slerp(start, end, share) if self.turns else start + (end - start) * share


def _hermite(start: Array, end: Array, share: Array, span: Array) -> Array:
    rest = 1 - share
    eased = share * share * (3 - 2 * share)
    bend = span * share * rest * (rest * start[:, :, 2] - share * end[:, :, 0])
    curve: Array = start[:, :, 1] * (1 - eased) + end[:, :, 1] * eased + bend
    return curve


def _slerp(start: Array, end: Array, share: Array) -> Array:
    cosine = np.einsum("pck,pck->pc", start, end)[..., None]
    angle = np.arccos(np.minimum(np.abs(cosine), 1 - 1e-12))
    # Left unnormalised: turning a quaternion into a matrix divides by its length anyway.
    toward = np.copysign(np.sin(share * angle), cosine)
    between: Array = start * np.sin((1 - share) * angle) + end * toward
    return between
