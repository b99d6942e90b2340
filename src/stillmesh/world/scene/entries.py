"""What a scene holds, as its handles describe it. Everything else is derived from these."""

import threading
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array, distinct
from stillmesh.core.tracking import Tracked
from stillmesh.world.instances.row_recorder import NO_EXTRAS
from stillmesh.world.instances.snapshots import Drawable
from stillmesh.world.materials.material import Material
from stillmesh.world.scene.placement_table import PlacementTable


class Entry:
    """One `add` or `add_many`. Holding the handle instead would make the scene a cycle."""

    __slots__ = (
        *("what", "material", "visible", "arguments", "row", "extras", "table"),
        *("kind", "order", "slot", "slots", "blocks"),
    )

    def __init__(self, what: Drawable | None, material: Material | None) -> None:
        self.what = what  # None once it is removed
        self.material = material
        self.visible = True
        # Of one object: the arguments of `Scene.add`, and what they pack into. If its transform is
        # good, its position is the one in `row`.
        self.arguments: tuple[Any, ...] = ()
        self.row = b""
        self.extras = NO_EXTRAS
        self.table: PlacementTable | None = None  # of many
        # The rest belongs to the scene's `SceneStore`.
        self.kind: Any = None
        self.order = 0
        self.slot = -1  # of a lone row, which spares most entries an array
        self.slots: Any = None
        self.blocks: Any = None  # a `BlockedTable`, in place of `slots`

    def __reduce__(self) -> tuple[Any, ...]:
        own = {
            name: getattr(self, name) for name in ("visible", "arguments", "row", "extras", "table")
        }
        return Entry, (self.what, self.material), (None, own)


class Ledger(Tracked[Any]):
    """A scene's entries, and which of them have changed since its last snapshot.

    A change is made under `lock`. It marks the entry and announces that first, and takes effect
    last, in one statement. So wherever Ctrl-C strikes, either all of it shows or none.
    """

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.entries: dict[Entry, None] = {}
        # For each changed entry, the arrays of its rows that changed, or None for all.
        self.dirty: dict[Entry, list[Array] | None] = {}
        self.moved: dict[Entry, None] = {}  # single objects whose position has changed
        self.is_announced = True  # whether the scene and its followers know that it is out of date

    def announce(self) -> None:
        if not self.is_announced:
            self._changed()
            self.is_announced = True

    def mark(self, entry: Entry, rows: Array | None = None) -> None:
        """Say that an entry, or only some of its rows, is about to change."""
        self.announce()
        if rows is None:
            self.dirty[entry] = None
        elif (pieces := self.dirty.setdefault(entry, [])) is not None:
            pieces.append(rows)
            if len(pieces) > 256:  # nobody is drawing the scene
                pieces[:] = [distinct(np.concatenate(pieces))]

    def add(self, entry: Entry) -> None:
        with self.lock:
            self.announce()
            self.entries[entry] = self.dirty[entry] = None

    def remove(self, entry: Entry) -> None:
        """The caller holds the lock."""
        self.mark(entry)
        entry.what = entry.material = entry.table = None
        self.entries.pop(entry)
        self.moved.pop(entry, None)
        if entry.kind is None:  # it was never stored
            del self.dirty[entry]

    def __reduce__(self) -> tuple[Any, ...]:
        with self.lock:
            return Ledger, (), {"entries": self.entries.copy()}
