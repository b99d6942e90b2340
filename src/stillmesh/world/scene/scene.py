"""Objects that stay put from frame to frame."""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from stillmesh.core.arrays import Array
from stillmesh.core.checks import require_type
from stillmesh.core.color import ColorLike
from stillmesh.core.tracking import Tracked
from stillmesh.world.instances.part import Part
from stillmesh.world.instances.placements import read_columns
from stillmesh.world.instances.row_recorder import NO_EXTRAS, ORIGIN, pack_placement
from stillmesh.world.instances.snapshots import (
    Assembly,
    Drawable,
    freeze,
    require_drawable_count,
    resolve,
)
from stillmesh.world.materials.material import Material
from stillmesh.world.meshes.lod import Lod
from stillmesh.world.scene.entries import Entry, Ledger
from stillmesh.world.scene.handles import Handle, ManyHandle, private_copy
from stillmesh.world.scene.placement_table import PlacementTable
from stillmesh.world.scene.snapshot import SceneIdentity, SceneSnapshot, exact_box
from stillmesh.world.scene.store import SceneStore

_ONLY_PLACED = ORIGIN, None, 1, None, None, 0


class Scene(Tracked[SceneSnapshot]):
    """Objects whose placements stay on the GPU. Drawing one takes constant time.

    A scene follows its meshes, textures and shaders: their edits show in the next frame.
    """

    def __init__(self) -> None:
        self._start(Ledger())

    def _start(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._identity = SceneIdentity()
        self._store: SceneStore | None = None  # also while an update of it is under way
        self._stale: set[Any] = set()  # the drawables and materials that have changed
        self._nested: list[Entry] = []  # those that hold scenes, or did until they were removed
        self._follow(ledger)

    def add(
        self,
        what: Drawable,
        position: ArrayLike = ORIGIN,
        rotation: ArrayLike | None = None,
        scale: ArrayLike = 1,
        matrix: ArrayLike | None = None,
        color: ColorLike | None = None,
        material: Material | None = None,
        id: int = 0,
    ) -> Handle:
        """Add one object, with the arguments of `Frame.draw`."""
        entry = self._new_entry(what, material, 1)
        entry.row, entry.extras = pack_placement(0, 0, position, rotation, scale, matrix, color, id)
        if entry.row and entry.extras is NO_EXTRAS and type(id) is int:
            entry.arguments = (ORIGIN, None, 1, None, None, id) if id else _ONLY_PLACED
        else:
            given = position, rotation, scale, matrix, color, id
            entry.arguments = tuple(map(private_copy, given))
        self._ledger.add(entry)
        return Handle(self._ledger, entry)

    def add_many(
        self,
        what: Drawable,
        positions: ArrayLike | None = None,
        *,
        rotations: ArrayLike | None = None,
        scales: ArrayLike | None = None,
        matrices: ArrayLike | None = None,
        colors: ColorLike | None = None,
        material: Material | None = None,
        ids: ArrayLike | None = None,
    ) -> ManyHandle:
        """Add many instances, with the arguments of `Frame.draw_many`."""
        columns = read_columns(positions, rotations, scales, matrices, colors, ids)
        entry = self._new_entry(what, material, 1 if columns.count is None else columns.count)
        entry.table = PlacementTable(columns)
        self._ledger.add(entry)
        return ManyHandle(self._ledger, entry)

    @property
    def bounds(self) -> Array:
        """The (2, 3) minimum and maximum around what is visible; zeros if nothing is."""
        box = exact_box(self._freeze())
        return np.zeros((2, 3)) if box is None else box.reshape(2, 3)

    def _new_entry(self, what: Drawable, material: Material | None, count: int) -> Entry:
        if material is not None:
            require_type(material, "material", Material, optional=True)
        entry = Entry(what, material)
        if type(getattr(what, "_frozen", None)) is Part:  # a mesh that has been seen before
            return entry
        if isinstance(what, Lod):  # its levels may be waiting to be built with those of others
            return entry
        if isinstance(what, Scene):
            if what._holds(self, set()):
                raise ValueError("A scene cannot be added to itself, or to a scene that it holds.")
            with self._ledger.lock:
                if len(self._nested).bit_count() == 1:  # constant on average
                    self._nested = [each for each in self._nested if each.what is not None]
                self._nested.append(entry)
            if count == 1:  # it may still be being filled, so a snapshot would be wasted
                return entry
        if type(frozen := freeze(what)) is not Part and count > 1:
            (whole,) = resolve([frozen])
            require_drawable_count(count * (whole.instances if isinstance(whole, Assembly) else 1))
        return entry

    def _holds(self, other: "Scene", seen: "set[Scene]") -> bool:
        seen.add(self)
        inner: list[Any] = [e.what for e in self._nested if e in self._ledger.entries]
        return self is other or any(s._holds(other, seen) for s in inner if s and s not in seen)

    def _changed(self, source: Tracked[Any] | None = None) -> None:
        if source is not None:
            self._stale.add(source)
        super()._changed(source)

    def _freeze(self) -> SceneSnapshot:
        with self._ledger.lock:
            return super()._freeze()

    def _snapshot(self) -> SceneSnapshot:
        ledger = self._ledger
        store, self._store = self._store, None
        ledger.is_announced = False
        dirty, moved, ledger.dirty, ledger.moved = ledger.dirty, ledger.moved, {}, {}
        stale = {self._stale.pop() for _ in range(len(self._stale))}
        if store is not None:
            store.update(dirty, moved, stale, self._follow)
        if store is None or store.rows.is_sparse:
            store = SceneStore()
            for entry in ledger.entries:
                entry.kind, entry.slot, entry.slots, entry.blocks = None, -1, None, None
            store.update(dict.fromkeys(ledger.entries), {}, set(), self._follow)
        snapshot = store.rows.snapshot(self._identity)
        self._store = store
        return snapshot

    def __copy__(self) -> NoReturn:
        raise TypeError("A shallow copy would share this scene's handles. Use copy.deepcopy.")

    def __getstate__(self) -> dict[str, Any]:
        return {"ledger": self._ledger, "nested": self._nested}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._start(state["ledger"])
        self._nested = state["nested"]
