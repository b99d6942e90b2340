"""The calls that draw a batch's edges, as lines over its triangles."""

from typing import Any

import numpy as np

from stillmesh.packet.layout import TOPOLOGIES
from stillmesh.planning.batching.batch import Batch, DrawMode
from stillmesh.planning.encoding.script import Script
from stillmesh.planning.residency.store import Residency

_LINES = TOPOLOGIES.index("LINES")
_WIDEST = 7  # pixels, which is as far as the four bits of a shift in surface.vert reach


def edge_width(scale: float) -> int:
    """The whole number of pixels that is nearest to one logical pixel."""
    return min(max(int(scale + 0.5), 1), _WIDEST)


def draw_edges(
    script: Script, residency: Residency, batch: Batch, state: tuple[Any, ...], width: int
) -> None:
    """Call it just after the batch's triangles are drawn. `state` is that for its edges."""
    pool, source, values = residency.geometry, batch.placement.source, list(script.last_values)
    gpu, instances = residency.instances[source], 1
    if batch.mode is DrawMode.STREAMED:
        assert gpu.stream and batch.rows is not None
        arena = int(gpu.stream.arena[batch.rows[0]])
        firsts, counts = gpu.stream.first_edge[batch.rows], 2 * gpu.stream.indices[batch.rows]
    else:
        leaves = np.array([batch.leaf]) if batch.leaves is None else batch.leaves
        slots = gpu.storage.slots[leaves]
        for number in np.flatnonzero(pool.edges[slots] == 0).tolist():
            pool.add_edges(slots.item(number), source.part(leaves.item(number)).geometry)
        arena = pool.arenas[pool.format[slots[0]]].id
        firsts, counts = pool.first_edge[slots], pool.edges[slots]
        if batch.mode is DrawMode.INSTANCED:
            copies, places = values[1:3]
            counts, instances = counts * copies, -(-places // copies)
    script.set_all(state)
    # Drivers draw lines one pixel wide. Wider ones are drawn again, shifted along a row and along
    # a column, which widens the steep ones and the shallow ones. Shifts are in half pixels.
    steps, reads = range(1 - width, width, 2), values[4]
    middle = steps[len(steps) // 2]
    for x, y in sorted({(step, middle) for step in steps} | {(middle, step) for step in steps}):
        values[4] = reads | (x + 8) << 20 | (y + 8) << 24
        script.values(*values)
        if len(firsts) > 1:
            script.draw_ranges(arena, _LINES, firsts, counts)
            continue
        # A software driver fills each piece while it transforms the next.
        first, count, most = firsts.item(), counts.item(), residency.channel.profile.flush_triangles
        piece = 4 * most if most and instances == 1 else count
        for done in range(0, count, piece):
            if count > piece:
                script.commands.append(("flush", ()))
            script.draw(arena, _LINES, first + done, min(piece, count - done), instances)
