"""A point cloud on its host: a vertex buffer of its own, chunk after chunk, with no indices."""

import numpy as np

from stillmesh.core.arrays import Array, ranges, spanning_runs
from stillmesh.core.color import WHITE_TINT, to_tints
from stillmesh.packet.layout import VERTEX_STRIDES, VertexFormat
from stillmesh.planning.culling.thinning import share_out
from stillmesh.planning.output import Delivery
from stillmesh.planning.residency.channel import HostChannel
from stillmesh.planning.residency.geometry.arena import Arena
from stillmesh.planning.residency.geometry.vertices import chunks
from stillmesh.world.meshes.geometry import Edit, Geometry, extras_of, origin_of

# Over a connection, this many points come before the first picture. Each later frame doubles them.
_FIRST_POINTS = 250_000
# Of a larger cloud than this, a remote viewer is sent only what it comes to look at.
_MOST_SENT_UNSEEN = 1 << 22
_GAP_WORTH_SKIPPING = 4


class GpuCloud:
    """Holds no geometry, so that the cloud can die.

    Attributes:
        arrived: By chunk, how many of its leading points the host has.
    """

    def __init__(self, channel: HostChannel, geometry: Geometry, vertex_format: int) -> None:
        own = extras_of(geometry).chunks
        assert own
        self._channel, self._format = channel, vertex_format
        self._starts, self._counts = own.starts, own.counts
        self._sent_in = -1  # the last frame that sent any
        self.arrived = np.zeros_like(own.counts)
        self.arena = Arena(channel, vertex_format)
        self.arena.fit(len(geometry.indices), 0)
        if channel.delivery is not Delivery.WIRE or len(geometry.indices) <= _FIRST_POINTS:
            self._send(geometry, own.counts)

    def fetch(self, geometry: Geometry, wanted: Array) -> bool:
        """Send a step towards `wanted` points of each chunk. True if no more steps are to come."""
        total = int(self._counts.sum())
        goal = self._counts if total <= _MOST_SENT_UNSEEN else wanted
        if (self.arrived < goal).any() and self._sent_in != self._channel.frame:
            step = max(_FIRST_POINTS, int(self.arrived.sum()))
            if (self.arrived < wanted).any():
                # A little more than is wanted, or a moving camera would send a few in each frame.
                roomy = np.minimum(wanted + wanted // 4, self._counts)
                missing = np.where(self.arrived < wanted, roomy - self.arrived, 0)
            else:
                missing = goal - self.arrived
            self._send(geometry, self.arrived + share_out(missing, missing, step))
        return not (self.arrived < goal).any()

    def patch(self, geometry: Geometry, edit: Edit) -> None:
        """Send the points that differ from those of an ancestor with the same order."""
        changed = np.zeros(len(geometry.positions), bool)
        changed[edit.vertices] = True
        places = np.flatnonzero(changed[geometry.indices.ravel()])
        self._write(geometry, *spanning_runs(places, _GAP_WORTH_SKIPPING)[0])

    def _send(self, geometry: Geometry, counts: Array) -> None:
        more = np.flatnonzero(counts > self.arrived)
        self._write(geometry, (self._starts + self.arrived)[more], (counts - self.arrived)[more])
        self.arrived, self._sent_in = np.maximum(self.arrived, counts), self._channel.frame

    def _write(self, geometry: Geometry, firsts: Array, counts: Array) -> None:
        order = geometry.indices.ravel()
        for part in chunks(counts):
            vertices = _pack(geometry, order.take(ranges(firsts[part], counts[part])), self._format)
            self.arena.write_pieces(False, firsts[part], counts[part], vertices)
            self._channel.stats.geometry_bytes += vertices.nbytes


def _pack(geometry: Geometry, points: Array, vertex_format: int) -> Array:
    stride, points = VERTEX_STRIDES[vertex_format], points.astype(np.intp)
    words = np.empty((len(points), stride // 4), np.uint32)
    positions = geometry.positions.take(points, axis=0)
    for axis, origin in enumerate(origin_of(geometry)):
        words[:, axis].view(np.float32)[:] = positions[:, axis] - np.float64(origin)
    colors = geometry.colors
    words[:, -1] = WHITE_TINT if colors is None else to_tints(colors.take(points, axis=0))
    if vertex_format == VertexFormat.LIT_POINT:
        assert geometry.normals is not None
        normals = geometry.normals.take(points, axis=0).astype(np.float64)
        normals *= 32767 / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-150)
        shorts = words.view(np.int16)
        shorts[:, 6:9], shorts[:, 9] = np.rint(normals), 0
    return words.view(f"V{stride}").ravel()
