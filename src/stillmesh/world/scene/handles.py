"""Handles to what was added to a scene."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from stillmesh.core.arrays import Array
from stillmesh.core.boxes import morton_codes
from stillmesh.core.checks import KEEP
from stillmesh.core.color import ColorLike
from stillmesh.core.tracking import snapshot_of
from stillmesh.errors import Error
from stillmesh.world.instances.pages import EMPTY, REJECTED
from stillmesh.world.instances.placements import Columns, read_columns
from stillmesh.world.instances.row_recorder import ORIGIN, RowRecorder
from stillmesh.world.instances.rows import Rows
from stillmesh.world.instances.snapshots import Drawable
from stillmesh.world.materials.material import Material
from stillmesh.world.scene.placement_table import PlacementTable
from stillmesh.world.scene.store import SHOWN

if TYPE_CHECKING:
    from stillmesh.world.scene.scene import Scene

_RESORT_EVERY = 64
_IMMUTABLE = (int, float, str)


class _Placed:
    __slots__ = ("_entry", "_scene")

    def __init__(self, scene: "Scene", what: Drawable, material: Material | None, count: int):
        self._entry = scene._store.enter(scene._acquire(what, material), count)
        self._scene: Scene | None = scene

    @property
    def visible(self) -> bool:
        """Whether it is drawn. A hidden object keeps its place and can still be updated."""
        self._owner()
        return self._entry.visible

    @visible.setter
    def visible(self, visible: bool) -> None:
        if bool(visible) != self.visible:
            self._entry.visible = bool(visible)
            self._rewrite()

    def remove(self) -> None:
        """Take it out of the scene. Any later use of the handle raises."""
        scene = self._owner()
        scene._nested.pop(self._entry, None)
        scene._store.remove(self._entry)
        del self._entry  # or a forgotten handle would keep the mesh alive
        self._scene = None
        scene._changed()

    def __getstate__(self) -> object:
        if self._scene is not None:
            snapshot_of(self._scene)  # which gives a waiting handle its place
        return super().__getstate__()

    def _owner(self) -> "Scene":
        if self._scene is None:
            raise Error("This object was removed from its scene. Add it again for a new handle.")
        return self._scene

    def _restyle(self, material: Material | None) -> None:
        scene, old = self._owner(), self._entry.kind
        self._entry.kind = scene._acquire(old.what, material)
        scene._store.release(old)

    def _rewrite(self) -> None:
        raise NotImplementedError


class Handle(_Placed):
    """One object in a scene, from `Scene.add`."""

    __slots__ = ("_values",)

    def __init__(
        self, scene: "Scene", what: Drawable, material: Material | None, values: tuple[Any, ...]
    ) -> None:
        self._values = tuple(map(_own, values))
        recorded = _record(scene._store.recorder, self._values)
        super().__init__(scene, what, material, 1)
        self._commit(*recorded)

    def update(
        self,
        position: ArrayLike = KEEP,
        rotation: ArrayLike | None = KEEP,
        scale: ArrayLike = KEEP,
        matrix: ArrayLike | None = KEEP,
        color: ColorLike | None = KEEP,
        material: Material | None = KEEP,
        id: int = KEEP,
    ) -> bool:
        """Change what is named and keep the rest. Returns False while the transform is bad.

        An object placed by `matrix` keeps its translation until `position` is given, and its
        rotation and scale until either of those is.
        """
        scene = self._owner()
        old = self._values
        if matrix is not KEEP and matrix is not None:
            old = (ORIGIN, None, 1, *old[3:])
        elif old[3] is not None:
            placed = np.array(old[3], np.float64)
            if rotation is not KEEP or scale is not KEEP or matrix is None:
                old = (placed[:3, 3], None, 1, None, *old[4:])
            elif position is not KEEP:
                _record(RowRecorder(), (position, None, 1, None, None, 0))
                placed[:3, 3] = position
                position, matrix = KEEP, placed
        given = (position, rotation, scale, matrix, color, id)
        values = tuple([o if g is KEEP else _own(g) for o, g in zip(old, given, strict=True)])
        row, good = _record(scene._store.recorder, values)
        if material is not KEEP:
            self._restyle(material)
        self._values = values
        self._commit(row, good)
        return good

    def _rewrite(self) -> None:
        self._commit(*_record(self._owner()._store.recorder, self._values))

    def _commit(self, row: int, good: bool) -> None:
        scene, entry = self._owner(), self._entry
        if entry.kind.is_scene:
            scene._nested[entry] = partial(_good_row, self._values)
        else:
            state = EMPTY if not entry.visible else SHOWN if good else REJECTED
            scene._store.enqueue(entry, row, state)
        if scene._frozen is not None:
            scene._changed()


def _good_row(values: tuple[Any, ...]) -> tuple[Rows, int]:
    """The row if it can be drawn, and how many cannot."""
    recorder = RowRecorder()
    good = recorder.record(0, *values)
    return recorder.to_rows(), int(not good)


def _own(value: Any) -> Any:
    """A copy that the caller cannot change later."""
    if value is None or isinstance(value, _IMMUTABLE):
        return value
    if type(value) is tuple and value and type(value[0]) in (int, float):
        return value
    try:
        return np.array(value)
    except ValueError:  # ragged: the recorder names the argument
        return value


def _record(recorder: RowRecorder, values: tuple[Any, ...]) -> tuple[int, bool]:
    """Record a row, or a stand-in for one with a bad transform."""
    row, good = len(recorder), recorder.record(0, *values)
    if not good:
        recorder.record(0, ORIGIN, None, 1, None, None, 0)
    return row, good


class ManyHandle(_Placed):
    """Many instances in a scene, from `Scene.add_many`. `len()` says how many."""

    __slots__ = ("_moves", "_table")

    def __init__(
        self, scene: "Scene", what: Drawable, material: Material | None, columns: Columns
    ) -> None:
        self._table = PlacementTable(columns)
        self._moves = 0
        super().__init__(scene, what, material, len(self._table))
        self._rewrite()

    def __len__(self) -> int:
        return len(self._table)

    def update(
        self,
        positions: ArrayLike | None = None,
        *,
        rotations: ArrayLike | None = None,
        scales: ArrayLike | None = None,
        matrices: ArrayLike | None = None,
        colors: ColorLike | None = None,
        material: Material | None = KEEP,
        ids: ArrayLike | None = None,
        rows: ArrayLike | slice | None = None,
    ) -> int:
        """Change what is named and keep the rest. Returns how many rows have good transforms.

        Args:
            rows: An index, a slice, indices or a mask that picks instances; the default is all.
                The other arrays have one row for each picked instance, or a single value.
        """
        self._owner()
        picked = None if rows is None else self._table.pick(rows)
        columns = read_columns(positions, rotations, scales, matrices, colors, ids)
        count = len(self) if picked is None else len(picked)
        if columns.count not in (None, count):
            raise ValueError(
                f"The arrays have {columns.count} rows, but {count} instances are being updated. "
                "Pick them with rows=, or remove the handle and add again to change the number."
            )
        if material is not KEEP:
            if picked is not None:
                raise ValueError("material applies to all rows of a handle. Leave out rows=.")
            self._restyle(material)
        self._table.assign(columns.spread(count), picked)
        if picked is None and (positions is not None or matrices is not None):
            if self._moves % _RESORT_EVERY == 0:
                self._resort()
            self._moves += 1
        return self._write(picked)

    def _resort(self) -> None:
        """Share out the same places anew, so that neighbours stay together as they wander."""
        if (places := self._entry.places) is not None and len(self):
            order = np.argsort(morton_codes(self._table.rows(None)[0].translation))
            places[order] = np.sort(places, axis=0)

    def _rewrite(self) -> None:
        self._write(None)

    def _write(self, picked: Array | None) -> int:
        scene, entry = self._owner(), self._entry
        rows, good = self._table.rows(picked)
        if entry.kind.is_scene:
            scene._nested[entry] = self._table.good_rows
        elif len(rows):
            size = entry.kind.size
            which = np.arange(len(self)) if picked is None else picked
            states = np.where(good, SHOWN, REJECTED) if entry.visible else np.full(len(rows), EMPTY)
            known = None if entry.places is None else entry.places[which].ravel()
            orders = entry.order + which * size
            places = scene._store.write([entry.kind], rows, states, orders, known)
            if known is None:
                entry.places = places.reshape(len(self), size)
        scene._changed()
        return int(good.sum())
