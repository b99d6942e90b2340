"""The indices that draw the edges of a mesh's triangles as lines, on the mesh's own vertices."""

import weakref

import numpy as np

from stillmesh.core.arrays import Array, distinct


class EdgeFinder:
    """Remembers its last answer, since a mesh that is edited in each frame keeps its triangles."""

    def __init__(self) -> None:
        self._last: tuple[weakref.ref[Array], Array] | None = None

    def edges_of(self, triangles: Array) -> Array:
        """Flat uint32 pairs, with an edge that two triangles share listed once."""
        if self._last is None or self._last[0]() is not triangles:
            ends = triangles.take([1, 2, 0], axis=1)
            low, high = np.minimum(triangles, ends), np.maximum(triangles, ends)
            pairs = distinct((low.astype(np.uint64) << 32 | high).ravel())
            self._last = weakref.ref(triangles), pairs.view(np.uint32)
        return self._last[1]
