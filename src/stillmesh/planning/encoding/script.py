"""A run of drawing commands that can be written again in later frames."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array, ranges, run_starts
from stillmesh.packet.writer import prepacked

Command = tuple[str, tuple[Any, ...]]
# Firefox refuses a call of more than 30 million. This many hold whole triangles.
MOST_INDICES = 3 << 23


class Script:
    """Commands, with what they count for in a frame's stats."""

    def __init__(self) -> None:
        # The first setting of each piece of state. Those that a host has already can be left out.
        self.opening: dict[Hashable, Command] = {}
        self.commands: list[Command] = []
        self.state: dict[Hashable, tuple[Any, ...]] = {}  # as it is after them
        self.calls = self.instances = self.vertices = self.triangles = 0
        self.is_partial = False  # whether it leaves out points that have yet to reach the host
        self._packed: list[Command] | None = None
        self.last_values: tuple[int, ...] = ()

    def set(self, name: str, slot: Hashable, fields: tuple[Any, ...]) -> None:
        key = name, slot
        old = self.state.get(key)
        if old != fields:
            self.state[key] = fields
            if old is None:
                self.opening[key] = name, fields
            else:
                self.commands.append((name, fields))
            if name == "use":
                self.last_values = ()  # they belong to the program

    def set_all(self, state: Iterable[tuple[tuple[str, Hashable], tuple[Any, ...]]]) -> None:
        """Take on the `state` of another script."""
        for key, fields in state:
            if self.state.get(key) != fields:
                self.set(*key, fields)

    def bind_texture(self, unit: int, id: int, sampler: int = 0) -> None:
        self.set("bind_texture", unit, (unit, id, sampler))

    def values(self, *values: int) -> None:
        if values != self.last_values:
            self.last_values = values
            self.commands.append(("values", values))

    def draw(self, arena: int, topology: int, first: int, count: int, instances: int) -> None:
        while count > MOST_INDICES:
            self.draw(arena, topology, first, MOST_INDICES, instances)
            first, count = first + MOST_INDICES, count - MOST_INDICES
        self.commands.append(("draw", (arena, topology, first, count, instances)))
        self.calls += 1

    def packed(self) -> list[Command]:
        """`commands`, in the form that is quickest to write again."""
        if self._packed is None:
            self._packed = prepacked(self.commands)
        return self._packed

    def draw_ranges(self, arena: int, topology: int, firsts: Array, counts: Array) -> None:
        joined = run_starts(firsts - np.cumsum(counts) + counts)
        firsts, counts = firsts[joined], np.add.reduceat(counts, joined)
        if len(joined) == 1:
            return self.draw(arena, topology, int(firsts[0]), int(counts[0]), 1)
        if counts.max() > MOST_INDICES:
            pieces = -(-counts // MOST_INDICES)
            skipped = ranges(0 * pieces, pieces) * MOST_INDICES
            firsts = np.repeat(firsts, pieces) + skipped
            counts = np.minimum(np.repeat(counts, pieces) - skipped, MOST_INDICES)
        self.commands.append(
            ("multi_draw", (arena, topology, np.array([counts, firsts], np.uint32)))
        )
        self.calls += 1
