"""The occluders' depth, worked out from their own triangles without asking the host."""

import numpy as np

from stillmesh.algorithms.coverage import Triangles, covered_depths
from stillmesh.core.arrays import Array
from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.culling.view import View
from stillmesh.planning.sources.scene import SceneSource
from stillmesh.world.instances.rows import MIRRORED, compose
from stillmesh.world.meshes.geometry import Geometry

MOST_FACES = 512  # of one occluder: its largest triangles
_MOST_SEARCHED = 16_384  # triangles of one mesh, which may be edited in every frame
_MOST_KEPT = 1024  # geometries
_FLOAT32_ERROR = 2.0**-23  # of a placed vertex, as a share of the numbers that it is summed from


class OccluderFaces:
    """The largest triangles of the geometries that have served as occluders."""

    def __init__(self) -> None:
        self._corners: dict[int, Array] = {}  # (3 corners, 3 axes, T), by the geometry's id

    def depths(
        self, occluders: list[Selection], view: View, tile: int, snap: float, two_sided: bool
    ) -> Array:
        """What `covered_depths` gives for the occluders. A GPU moves corners by `snap` pixels."""
        if len(self._corners) > _MOST_KEPT:
            self._corners.clear()
        pieces, matrices, facing, reach = [], [], [], []
        for selection in map(_as_single_rows, occluders):
            source, root = selection.source, selection.placement.root
            assert selection.rows is not None and selection.boxes is not None
            parts = list(map(source.part, selection.leaf.tolist()))
            pieces += [self._largest(part.geometry) for part in parts]
            one_sided = [not (two_sided or part.material.params.double_sided) for part in parts]
            facing.append(np.where(selection.flags & MIRRORED, -1, 1) * one_sided)
            rows = source.read(selection.rows)
            if root is not None:
                rows = compose(root.take(np.zeros(len(rows), np.intp)), rows)
            moved = rows.translation - view.eye[:, None]
            matrices.append(np.concatenate([rows.column("linear"), moved[:, None]], axis=1))
            ends = selection.boxes.reshape(2, 3, -1) - view.origin[:, None]
            reach.append(np.abs(ends).max(axis=(0, 1)))
        counts = np.array([piece.shape[2] for piece in pieces])
        to_pixels = _to_pixels(view)
        placed = np.einsum("ij,jkn->kin", to_pixels[:, :3], np.concatenate(matrices, axis=2))
        placed[3] += to_pixels[:, 3:]
        x, y, z = np.concatenate(pieces, axis=2).swapaxes(0, 1)[:, :, None]
        along_x, along_y, along_z, offset = np.repeat(placed, counts, axis=2)
        focal_length = np.linalg.norm(to_pixels[:2, :3], axis=1).max()
        farthest = np.concatenate(reach) + np.abs(view.eye - view.origin).max()
        triangles = Triangles(
            along_x * x + along_y * y + along_z * z + offset,
            np.repeat(np.arange(len(counts)), counts),
            np.repeat(np.concatenate(facing), counts),
            np.repeat(farthest * (_FLOAT32_ERROR * focal_length), counts),
        )
        return covered_depths(triangles, view.size, tile, snap)

    def _largest(self, geometry: Geometry) -> Array:
        corners = self._corners.get(geometry.id)
        if corners is None:
            step = len(geometry.indices) // (_MOST_SEARCHED + 1) + 1
            points = geometry.positions[geometry.indices[::step]]
            if len(points) > MOST_FACES:
                normals = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])
                sizes = np.square(normals, dtype=np.float64).sum(axis=1)
                points = points[np.argpartition(-sizes, MOST_FACES)[:MOST_FACES]]
            corners = self._corners[geometry.id] = np.moveaxis(points, 0, -1).copy()
        return corners


def _as_single_rows(selection: Selection) -> Selection:
    """Its clusters as their rows. Each keeps the box of its cluster."""
    if not selection.shift:
        return selection
    assert isinstance(selection.source, SceneSource) and selection.rows is not None
    places = selection.rows[:, None] + np.arange(1 << selection.shift)
    slots = selection.source.index.slot[places]
    single = selection.take(np.nonzero(slots >= 0)[0])
    single.rows, single.shift, single.counts = slots[slots >= 0].astype(np.intp), 0, None
    return single


def _to_pixels(view: View) -> Array:
    """The 4x4 from the world, relative to the eye, to pixels and depth from 0 to 1, times w."""
    x, y, z, w = np.array(view.clip_rows())
    return np.array([(x + w) * view.size[0] / 2, (y + w) * view.size[1] / 2, (z + w) / 2, w])
