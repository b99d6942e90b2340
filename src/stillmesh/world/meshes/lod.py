"""Levels of detail."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_list, as_number, as_numbers, as_positive, require_type
from stillmesh.core.tracking import Tracked, snapshot_of
from stillmesh.world.instances.part import LodChain, LodThresholds, Part
from stillmesh.world.meshes.auto_levels import (
    MAX_LEVELS,
    Coarser,
    build_requested_levels,
    levels_of,
    remember_levels,
    request_levels,
)
from stillmesh.world.meshes.geometry import Geometry, arrays_of, extras_of, origin_of
from stillmesh.world.meshes.mesh import Mesh, mesh_from


class Lod(Tracked[LodChain]):
    """Meshes that stand in for one another, chosen for each instance by its distance.

    Args:
        meshes: Up to 16 levels, finest first.
        distances: Where each level gives way to the next, measured from the camera to the centre
            of the bounds: one fewer than the meshes, or as many with 0 first.
        hysteresis: An instance keeps its level until it is this fraction past the distance, so
            that it does not flicker there.
    """

    def __init__(
        self, meshes: Iterable[Mesh | Geometry], distances: ArrayLike, *, hysteresis: float = 0.1
    ) -> None:
        levels = as_list(meshes, "meshes")
        self._meshes = tuple(mesh_from(m) if isinstance(m, Geometry) else m for m in levels)
        for mesh in self._meshes:
            if not isinstance(mesh, Mesh):
                raise TypeError(f"meshes holds {mesh!r:.60}, expected sm.Mesh.")
            self._follow(mesh)
        count = len(self._meshes)
        if not 1 <= count <= MAX_LEVELS:
            raise ValueError(f"meshes has {count} levels, expected 1 to {MAX_LEVELS}.")
        steps = as_numbers(distances, "distances").astype(np.float64).ravel().tolist()
        if len(steps) == count and steps[0] == 0:
            del steps[0]
        if len(steps) != count - 1:
            raise ValueError(
                f"distances is {steps}, but {count} meshes need {count - 1}: one for each switch. "
                "To stop drawing far away, use Culling(max_distance=...)."
            )
        if not all(near < far < np.inf for near, far in pairwise([0, *steps])):
            raise ValueError(
                f"distances is {steps}, expected finite numbers that rise from above 0."
            )
        self._lod = LodThresholds(tuple(steps), as_number(hysteresis, "hysteresis", 0, 0.99))
        self._moved: dict[int, Geometry] = {}

    @staticmethod
    def auto(mesh: Mesh | Geometry, *, pixels: float = 1) -> "Lod":
        """Build levels by simplifying `mesh`, and choose among them by their error on screen.

        The levels keep its colours, texture coordinates, hard edges and open borders. They take
        on its material, and are built again when it is drawn after an edit.

        Args:
            pixels: How far the surface, or a pattern on it, may move in the picture.
        """
        source = mesh_from(mesh) if isinstance(mesh, Geometry) else mesh
        require_type(source, "mesh", Mesh)
        return _AutoLod(source, as_positive(pixels, "pixels"))

    @property
    def meshes(self) -> tuple[Mesh, ...]:
        """The levels, finest first."""
        return self._meshes

    @property
    def bounds(self) -> Array:
        """The (2, 3) minimum and maximum around all the levels."""
        return np.reshape(self._freeze().box, (2, 3))

    def _snapshot(self) -> LodChain:
        return LodChain(
            self._on_one_origin([snapshot_of(mesh) for mesh in self._meshes]), self._lod
        )

    def _on_one_origin(self, parts: list[Part]) -> list[Part]:
        """All levels are drawn from one GPU record, so far-off ones must agree on their origin."""
        origin = origin_of(parts[0].geometry)
        known, self._moved = self._moved, {}
        for level, part in enumerate(parts):
            source = part.geometry
            if origin_of(source) != origin:
                moved = known.get(source.id)
                if moved is None or origin_of(moved) != origin:
                    moved = Geometry(*arrays_of(source), replace(extras_of(source), origin=origin))
                self._moved[source.id] = moved
                parts[level] = Part(moved, part.material, None, part.stroke, part.budget)
        return parts

    def __reduce__(self) -> tuple[Any, ...]:
        return _authored, (self._meshes, *self._lod[:2])


def _authored(meshes: tuple[Mesh, ...], distances: tuple[float, ...], hysteresis: float) -> Lod:
    return Lod(meshes, distances, hysteresis=hysteresis)


class _AutoLod(Lod):
    """What `Lod.auto` returns: levels that are built again after an edit."""

    def __init__(
        self, mesh: Mesh, pixels: float, built: dict[Geometry, tuple[Coarser, ...]] | None = None
    ) -> None:
        self._mesh, self._pixels = mesh, pixels
        self._follow(mesh)
        if built:
            remember_levels(built)
        else:
            request_levels(mesh.geometry)

    @property
    def meshes(self) -> tuple[Mesh, ...]:
        coarser = levels_of(self._mesh.geometry)
        return self._mesh, *(mesh_from(level.geometry, self._mesh.material) for level in coarser)

    def _snapshot(self) -> LodChain:
        finest = snapshot_of(self._mesh)
        coarser = levels_of(finest.geometry)
        parts = [finest, *(Part(level.geometry, finest.material) for level in coarser)]
        thresholds = tuple(level.error / self._pixels for level in coarser)
        return LodChain(parts, LodThresholds(thresholds, hysteresis=0, by_error=True))

    def __reduce__(self) -> tuple[Any, ...]:
        geometry = self._mesh.geometry
        return _AutoLod, (self._mesh, self._pixels, {geometry: levels_of(geometry)})


def with_levels(leaves: Sequence[Mesh | Lod], pixels: float) -> list[Lod]:
    """An automatic chain for each mesh, or for the mesh of an automatic chain. Others are kept."""
    pixels = as_positive(pixels, "pixels")
    sources = [leaf._mesh if isinstance(leaf, _AutoLod) else leaf for leaf in leaves]
    chains = [_AutoLod(each, pixels) if isinstance(each, Mesh) else each for each in sources]
    build_requested_levels()  # the wait belongs to set-up, not to the first frame
    return chains


def map_meshes(lod: Lod, change: Callable[[Mesh], Mesh]) -> Lod:
    """The same chain, made from what `change` returns for each mesh that it was made from."""
    if isinstance(lod, _AutoLod):
        return _AutoLod(change(lod._mesh), lod._pixels)
    return _authored(tuple(map(change, lod.meshes)), *lod._lod[:2])
