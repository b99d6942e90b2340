"""The simplified versions of geometries, built in batches and kept while their source lives."""

import threading
from collections.abc import Mapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

from stillmesh.algorithms.simplification.levels import BATCH_TRIANGLES, Level, Source, simplify
from stillmesh.world.meshes.geometry import Extras, Geometry, extras_of, origin_of

MAX_LEVELS = 16


class Coarser(NamedTuple):
    """One simplified level, and how far it lies from its source."""

    geometry: Geometry
    error: float


class _Requests:
    """Geometries that wait for others to be simplified with, which is several times quicker."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.waiting: WeakKeyDictionary[Geometry, None] = WeakKeyDictionary()
        self.triangles = 0


# Meshes that share a geometry share its levels, and so their GPU memory.
_built: WeakKeyDictionary[Geometry, tuple[Coarser, ...]] = WeakKeyDictionary()
_requests = _Requests()


def request_levels(source: Geometry) -> None:
    """Have its levels built now if that fills a batch, or else when any waiting one is needed."""
    with _requests.lock:
        if source not in _built and source not in _requests.waiting:
            _requests.waiting[source] = None
            _requests.triangles += source.triangle_count
            if _requests.triangles >= BATCH_TRIANGLES:
                build_requested_levels()


def build_requested_levels() -> None:
    with _requests.lock:
        sources = list(_requests.waiting)
        # Forgotten first, so that a mesh too large for memory does not fail every later batch.
        _requests.waiting, _requests.triangles = WeakKeyDictionary(), 0
        for source, levels in zip(sources, simplify(list(map(_arrays, sources))), strict=True):
            _built[source] = tuple(_coarser(source, level) for level in levels[: MAX_LEVELS - 1])


def levels_of(source: Geometry) -> tuple[Coarser, ...]:
    if source not in _built:
        with _requests.lock:
            request_levels(source)
            build_requested_levels()
    return _built[source]


def remember_levels(levels: Mapping[Geometry, tuple[Coarser, ...]]) -> None:
    """Keep levels that another process built."""
    _built.update(levels)


def _arrays(source: Geometry) -> Source:
    uv_sets = [uvs for uvs in (source.uvs, extras_of(source).second_uvs) if uvs is not None]
    triangles = source.indices[: source.triangle_count]
    return Source(source.positions, triangles, source.normals, source.colors, uv_sets)


def _coarser(source: Geometry, level: Level) -> Coarser:
    normals, colors, uvs, second_uvs = (
        None if values is None else values.take(level.styled, axis=0)
        for values in (source.normals, source.colors, source.uvs, extras_of(source).second_uvs)
    )
    extras = Extras(second_uvs=second_uvs, origin=origin_of(source))
    positions = source.positions.take(level.placed, axis=0)
    return Coarser(Geometry(positions, level.triangles, normals, colors, uvs, extras), level.error)
