"""Ambient occlusion, baked into vertex colours."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from stillmesh.algorithms.ambient_occlusion import Occluders, occlusion
from stillmesh.algorithms.welding import weld
from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_count, as_number, as_positive
from stillmesh.core.color import to_linear, to_srgb
from stillmesh.core.transforms import LARGEST, as_matrices, good_matrices
from stillmesh.world.meshes.geometry import Geometry, arrays_of, extras_of
from stillmesh.world.meshes.mesh import Mesh, replace_geometry

Placed: TypeAlias = Mesh | tuple[Mesh, ArrayLike]
Progress: TypeAlias = Callable[[float], object]

_QUIET_SECONDS = 1.0


class _Placement(NamedTuple):
    """A mesh, its geometry when the bake began, and where its copies stand."""

    mesh: Mesh
    geometry: Geometry
    matrices: Array  # (N, 4, 4)

    def in_world(self, origin: Array) -> tuple[Array, Array]:
        """The positions of all its copies, relative to `origin`, and their triangles."""
        linear, shifts = self.matrices[:, :3, :3], self.matrices[:, None, :3, 3] - origin
        positions = np.einsum("nij,vj->nvi", linear, self.geometry.positions) + shifts
        own = self.geometry.indices
        triangles = np.where(np.linalg.det(linear)[:, None, None] < 0, own[:, ::-1], own)
        firsts = np.arange(len(linear))[:, None, None] * positions.shape[1]
        return positions.reshape(-1, 3), (triangles + firsts).reshape(-1, 3)

    @property
    def blocks_light(self) -> bool:
        material = self.mesh.material
        return bool(material.casts_shadows) and material.blend != "add"


def bake_ambient_occlusion(
    meshes: Placed | Iterable[Placed],
    *,
    occluders: Placed | Iterable[Placed] = (),
    distance: float | None = None,
    strength: float = 1,
    rays: int = 128,
    progress: Progress | None = None,
) -> None:
    """Darken the vertex colours of meshes where nearby surfaces keep light from reaching them.

    Each colour is multiplied, in linear light, by `1 - strength * blocked`, and alpha is kept. The
    same input gives the same colours. After an error or an interrupt, no mesh has changed.

    Args:
        meshes: A mesh, a mesh paired with its position or its 4x4 matrix, or a list of either.
            They shade themselves and one another, unless their material casts no shadows.
        occluders: More meshes that shade them and stay as they are. Here a matrix may be
            (N, 4, 4), for N copies.
        distance: How far a surface's shade reaches. The default is a quarter of the diagonal of
            the box around `meshes`.
        strength: 0 to 1.
        rays: For each vertex. More give smoother shade.
        progress: Called with the share that is done, rising to 1. By default a bake that takes
            over a second writes a line to a terminal.
    """
    targets, others = _placements(meshes, "meshes"), _placements(occluders, "occluders")
    if len({target.mesh for target in targets}) != len(targets) or any(
        len(target.matrices) != 1 for target in targets
    ):
        raise ValueError(
            "meshes places one mesh more than once, but it has one set of colours. "
            "Bake a mesh.copy() for each place, or move the other places to occluders."
        )
    reach = None if distance is None else as_positive(distance, "distance")
    strength, rays = as_number(strength, "strength", 0, 1), as_count(rays, "rays")
    if progress is not None and not callable(progress):
        raise TypeError(f"progress is {progress!r:.60}, expected a function of one number or None.")
    with _reporting(progress) as report:
        shades = _shades(targets, others, reach, rays, report)
        baked = [
            _darkened(target.geometry, 1 - strength * shade)
            for target, shade in zip(targets, shades, strict=True)
        ]
        report(1.0)
    for target, geometry in zip(targets, baked, strict=True):
        replace_geometry(target.mesh, geometry)


def _placements(given: Any, name: str) -> list[_Placement]:
    """The checked entries that have any triangles."""
    single = _is_pair(given) or not isinstance(given, Iterable) or isinstance(given, str)
    placements = []
    for entry in [given] if single else given:
        mesh, place = entry if _is_pair(entry) else (entry, np.eye(4))
        if not isinstance(mesh, Mesh):
            raise TypeError(
                f"{name} holds {entry!r:.60}, expected sm.Mesh or a (mesh, place) pair."
            )
        matrices = as_matrices(place, f"A place in {name}").reshape(-1, 4, 4)
        with np.errstate(all="ignore"):
            good = good_matrices(np.moveaxis(matrices, 0, -1))
        if not (good := good & (np.abs(matrices) < LARGEST).all(axis=(1, 2))).all():
            raise ValueError(
                f"{name} has the matrix {matrices[~good][0].tolist()}, expected a finite, "
                "invertible one with the translation in the last column."
            )
        if mesh.triangle_count and len(matrices):
            placements.append(_Placement(mesh, mesh.geometry, matrices))
    return placements


def _is_pair(entry: Any) -> bool:
    if not isinstance(entry, tuple | list) or len(entry) != 2:
        return False
    return isinstance(entry[0], Mesh) and not (isinstance(entry[1], Mesh) or _is_pair(entry[1]))


def _shades(
    targets: list[_Placement],
    others: list[_Placement],
    distance: float | None,
    rays: int,
    report: Progress,
) -> list[Array]:
    """For each target, the share of light that each vertex loses."""
    if not targets:
        return []
    everything = np.concatenate([target.in_world(np.zeros(3))[0] for target in targets])
    low, high = everything.min(axis=0), everything.max(axis=0)
    origin = (low + high) / 2  # rays are float32
    distance = distance or float(np.linalg.norm(high - low)) / 4
    blockers = Occluders(p.in_world(origin) for p in (*targets, *others) if p.blocks_light)
    shades, done = [], 0
    for target in targets:
        positions, triangles = target.in_world(origin)
        same = _first_twins(target.geometry)
        shade = np.zeros(len(positions))
        for vertices, blocked in occlusion(positions, same[triangles], blockers, rays, distance):
            shade[vertices] = blocked
            report((done + int(vertices[-1])) / len(everything))
        shades.append(shade[same])
        done += len(positions)
    return shades


def _first_twins(geometry: Geometry) -> Array:
    """For each vertex, the first with the same position and normal.

    Vertices that are split only for their uvs or colours bake as one, or the seam would show.
    """
    if geometry.normals is None:
        return np.arange(len(geometry.positions))
    firsts, twins = weld(np.hstack([geometry.positions, geometry.normals]).T)
    same: Array = firsts[twins]
    return same


def _darkened(geometry: Geometry, light: Array) -> Geometry:
    dim = light < 1
    if not dim.any():
        return geometry
    positions, indices, normals, colors, uvs = arrays_of(geometry)
    colors = np.ones((len(positions), 3), np.float32) if colors is None else colors.copy()
    white = 255 if colors.dtype == np.uint8 else 1
    shaded = to_srgb(to_linear(colors[dim, :3] / white) * light[dim, None])
    colors[dim, :3] = np.rint(shaded * white) if white == 255 else shaded
    return Geometry(positions, indices, normals, colors, uvs, extras_of(geometry))


@contextmanager
def _reporting(progress: Progress | None) -> Iterator[Progress]:
    began, shown = time.monotonic(), ""

    def on_terminal(share: float) -> None:
        nonlocal shown
        line = f"\rBaking ambient occlusion: {int(100 * share)}%"
        if line != shown and time.monotonic() - began >= _QUIET_SECONDS and sys.stderr.isatty():
            print(shown := line, end="", file=sys.stderr, flush=True)

    try:
        yield on_terminal if progress is None else progress
    finally:
        if shown:
            print(file=sys.stderr)
