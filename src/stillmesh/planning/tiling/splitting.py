"""Dividing a batch into groups of views that share a target, and views that are drawn alone."""

from collections.abc import Hashable, Iterator
from dataclasses import fields
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.packet.capabilities import Capabilities
from stillmesh.planning.culling.view import EXACT_UNITS, origin_near
from stillmesh.planning.limits import Limits
from stillmesh.planning.output import Output
from stillmesh.planning.tiling.layout import ROW_BITS, most_tiles
from stillmesh.recording.content import Immediate
from stillmesh.recording.passes import RecordedPass
from stillmesh.recording.sealed import Recording
from stillmesh.recording.views.batch import ViewBatch
from stillmesh.recording.views.cameras import Cameras
from stillmesh.recording.views.flattening import count_instances
from stillmesh.world.lighting import Lighting, shadowed_lights, split_lights

# Past this many instances in a view, a hierarchy and occlusion culling gain more than tiles do.
_MOST_INSTANCES_IN_A_VIEW = 1 << 14
_MOST_INSTANCES_AT_ONCE = 1 << ROW_BITS - 1
# Such a driver keeps every triangle in memory until it has filled it.
_MOST_VIEWS_IN_SOFTWARE = 256
_BY_VIEW = ("sun", "lights", "ambient", "exposure")
_SHARED_LIGHTING = attrgetter(
    *(each.name for each in fields(Lighting) if each.name not in _BY_VIEW)
)


class TileGroup(NamedTuple):
    """Views that differ only in what they draw, and in their cameras, suns and backgrounds."""

    views: Array
    recordings: list[Recording]  # one for all, or one for each
    passes: list[RecordedPass]  # the one that each of those draws in
    cameras: Cameras
    origin: Array

    def pieces(self, most: int) -> "Iterator[TileGroup | Array]":
        """The same views in groups of at most so many, or as an array of those to draw alone."""
        for which in np.array_split(np.arange(len(self.views)), -(-len(self.views) // most)):
            some = slice(which[0], which[-1] + 1)
            frames = some if len(self.passes) > 1 else slice(None)
            cameras = self.cameras.take(which) if len(self.cameras.distances) > 1 else self.cameras
            parts = self.recordings[frames], self.passes[frames], cameras, self.origin
            yield TileGroup(self.views[some], *parts) if len(which) > 1 else self.views[some]


def split(
    batch: ViewBatch, output: Output, capabilities: Capabilities, limits: Limits, parts: int = 1
) -> Iterator[TileGroup | Array]:
    """Groups, and arrays of the views that fit none. Views that are alike make at least `parts`."""
    alike: dict[Hashable, dict[int, RecordedPass]] = {}
    alone = []
    for number, recording in enumerate(batch.recordings):
        recorded = _only_pass(recording, output.overlays)
        if recorded and (setting := _setting(recording, recorded)):
            alike.setdefault(setting, {})[number] = recorded
        else:
            alone.append(number)
    is_shared = len(batch.recordings) == 1
    if alone:
        yield np.arange(batch.count) if is_shared else np.array(alone)
    for passes in alike.values():
        views = np.arange(batch.count) if is_shared else np.array(list(passes))
        counts = [count_instances(recorded.calls) for recorded in passes.values()]
        heaviest = max(shared + own // (batch.count or 1) for shared, own in counts)
        most = most_tiles(output.size, capabilities.max_size)
        most = min(most, _MOST_INSTANCES_AT_ONCE // (heaviest or 1))
        if capabilities.software:
            most = min(most, _MOST_VIEWS_IN_SOFTWARE)
        if heaviest > min(_MOST_INSTANCES_IN_A_VIEW, limits.instances) or min(most, len(views)) < 2:
            yield views
            continue
        for some in np.array_split(views, max(-(-len(views) // most), min(parts, len(views) // 2))):
            yield from _groups(batch, some, passes, output.size)


def _groups(
    batch: ViewBatch, views: Array, passes: dict[int, RecordedPass], size: tuple[int, int]
) -> Iterator[TileGroup | Array]:
    """Divide views of frames that are alike by their cameras."""
    cameras = batch.cameras(views, size)
    if cameras is None:
        yield views
        return
    for which, origin in _by_origin(cameras):
        members, own = (views, cameras) if which is None else (views[which], cameras.take(which))
        frames = members.tolist() if len(batch.recordings) > 1 else [0]
        recordings, drawn = [batch.recordings[n] for n in frames], [passes[n] for n in frames]
        group = TileGroup(members, recordings, drawn, own, origin)
        yield group if len(members) > 1 else members


def casts_shadows(lighting: Lighting) -> bool:
    return bool(lighting.lit and lighting.sun and lighting.sun.shadows)


def _only_pass(recording: Recording, overlays: bool) -> RecordedPass | None:
    """The frame's one pass, unless the frame has something that tiles cannot draw."""
    passes = [each for each in recording.passes if not each.is_empty]
    if len(passes) != 1 or recording.cuts or (overlays and recording.overlays):
        return None
    (recorded,) = passes
    lighting, calls = recorded.lighting, recorded.calls
    if recording.scenery or recording.transparency == "exact" or shadowed_lights(lighting):
        return None
    is_soft = lighting.sun and lighting.sun.shadows and lighting.sun.angular_diameter
    if is_soft or lighting.ambient_occlusion or lighting.bloom:
        return None
    if recorded.viewport or (recorded.annotations and (overlays or not len(calls.recorder))):
        return None
    return None if calls.strokes or Immediate in map(type, calls.kinds) else recorded


def _setting(recording: Recording, recorded: RecordedPass) -> Hashable | None:
    """Equal for frames whose views can be drawn together."""
    textures = recorded.calls.history.replaced_since(len(recorded.calls.kinds))
    if textures is None:
        return None
    suns, local_lights = split_lights(recorded.lighting)[:2]
    lighting = len(suns), tuple(local_lights), _SHARED_LIGHTING(recorded.lighting)
    shadows: Any = casts_shadows(recorded.lighting) and (suns[0].direction, suns[0].follows_camera)
    return lighting, shadows, textures, recording.culling, recording.transparency


def _by_origin(cameras: Cameras) -> Iterator[tuple[Array | None, Array]]:
    """Cameras of one projection that are near one origin, with that origin. None is all of them."""
    left = np.arange(len(cameras.distances))
    while len(left):
        first = left[0]
        origin = origin_near(cameras.eyes[:, first], cameras.distances[first])
        away = np.abs(cameras.eyes[:, left] - origin[:, None]).max(axis=0)
        fits = away <= EXACT_UNITS * np.minimum(cameras.distances[left], 1)
        fits &= cameras.orthographic[left] == cameras.orthographic[first]
        fits[0] = True
        yield None if fits.sum() == len(cameras.distances) else left[fits], origin
        left = left[~fits]
