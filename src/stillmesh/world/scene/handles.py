"""Handles to what was added to a scene."""

from struct import error as PackError
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from stillmesh.core.checks import KEEP, require_type
from stillmesh.core.color import ColorLike
from stillmesh.errors import Error
from stillmesh.world.instances.placements import plain_positions, read_columns
from stillmesh.world.instances.row_recorder import ORIGIN, pack_placement, pack_row, unpack_row
from stillmesh.world.materials.material import Material
from stillmesh.world.scene.entries import Entry, Ledger

_IMMUTABLE = {int, float, str, type(None)}
_NO_SCENE = Ledger()


class _BaseHandle:
    """What both kinds of handle can do."""

    __slots__ = ("_entry", "_ledger")

    def __init__(self, ledger: Ledger, entry: Entry) -> None:
        self._ledger, self._entry = ledger, entry

    @property
    def visible(self) -> bool:
        """Whether it is drawn. A hidden object keeps its place and can still be updated."""
        return self._live().visible

    @visible.setter
    def visible(self, visible: bool) -> None:
        with self._ledger.lock:
            if bool(visible) != self.visible:
                self._ledger.mark(self._entry)
                self._entry.visible = bool(visible)

    def remove(self) -> None:
        """Take it out of the scene. Any later use of the handle raises."""
        with self._ledger.lock:
            self._ledger.remove(self._live())
        self._ledger = _NO_SCENE  # or a forgotten handle would keep the whole scene alive

    def _live(self) -> Entry:
        if self._entry.what is None:
            raise Error("This object was removed from its scene. Add it again for a new handle.")
        return self._entry


class Handle(_BaseHandle):
    """One object in a scene, from `Scene.add`."""

    __slots__ = ()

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
        entry, ledger = self._entry, self._ledger
        with ledger.lock:
            old = entry.arguments
            only_moves = rotation is scale is matrix is color is material is id is KEEP  # type: ignore[comparison-overlap]
            if only_moves and entry.row and old[3] is None and entry.what is not None:
                # The commonest call, which packs nothing but the row. Anything odd goes on below.
                try:
                    x, y, z = position.tolist() if type(position) is ndarray else position  # type: ignore[misc, str-unpack]
                    if x < 1e30 and y < 1e30 and z < 1e30 and x > -1e30 and y > -1e30 and z > -1e30:  # type: ignore[operator]
                        if not ledger.is_announced:
                            ledger.announce()
                        entry.row, ledger.moved[entry] = pack_row(0, old[5], x, y, z), None
                        return True
                except (TypeError, ValueError, PackError):
                    pass
            self._live()
            if entry.row and old[3] is None:
                old = unpack_row(entry.row)[2:], *old[1:]
            new = _merged(old, (position, rotation, scale, matrix, color, id))
            row, extras = pack_placement(0, 0, *new)
            if material is KEEP:
                material = entry.material
            else:
                require_type(material, "material", Material, optional=True)
            ledger.mark(entry)
            entry.arguments, entry.row, entry.extras, entry.material = new, row, extras, material
        return bool(row)


def _merged(old: tuple[Any, ...], given: tuple[Any, ...]) -> tuple[Any, ...]:
    """The arguments of `Scene.add`, with those that an update gives in place of the old."""
    position, rotation, scale, matrix, color, id = given
    if matrix is not KEEP and matrix is not None:
        old = (ORIGIN, None, 1, *old[3:])
    elif old[3] is not None:
        placed = np.array(old[3], np.float64)
        if rotation is not KEEP or scale is not KEEP or matrix is None:
            old = (placed[:3, 3], None, 1, None, *old[4:])
        elif position is not KEEP:
            pack_placement(0, 0, position, None, 1, None, None, 0)  # which checks it
            placed[:3, 3] = position
            given = (KEEP, rotation, scale, placed, color, id)
    return tuple([o if g is KEEP else private_copy(g) for o, g in zip(old, given, strict=False)])


def private_copy(value: Any) -> Any:
    """An argument in a form that the caller cannot change later."""
    kind = type(value)
    if kind in _IMMUTABLE or (kind is tuple and _IMMUTABLE.issuperset(map(type, value))):
        return value
    if isinstance(value, str):
        return value
    try:
        return np.array(value)
    except ValueError:  # ragged: packing it names the argument
        return value


class ManyHandle(_BaseHandle):
    """Many instances in a scene, from `Scene.add_many`. `len()` says how many."""

    __slots__ = ("_count",)

    def __init__(self, ledger: Ledger, entry: Entry) -> None:
        super().__init__(ledger, entry)
        self._count = len(entry.table or ())

    def __len__(self) -> int:
        return self._count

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
        ledger = self._ledger
        with ledger.lock:
            entry = self._live()
            table = entry.table
            assert table is not None
            if rotations is scales is matrices is colors is ids is rows is None:
                plain = plain_positions(positions) if material is KEEP else None
                if plain is not None and plain.shape[1] == self._count:
                    ledger.mark(entry)
                    if table.move_all(plain):
                        return self._count
            picked = None if rows is None else table.pick(rows)
            columns = read_columns(positions, rotations, scales, matrices, colors, ids)
            count = self._count if picked is None else len(picked)
            if columns.count not in (None, count):
                raise ValueError(
                    f"The arrays have {columns.count} rows, but {count} instances are being "
                    "updated. Pick them with rows=, or remove the handle and add again to change "
                    "the number."
                )
            only_restyles = columns.is_empty()
            if material is KEEP:
                material = entry.material
            elif picked is not None:
                raise ValueError("material applies to all rows of a handle. Leave out rows=.")
            require_type(material, "material", Material, optional=True)
            ledger.mark(entry, np.zeros(0, np.intp) if only_restyles else picked)
            try:
                entry.material = material
                if not only_restyles:
                    table.assign(columns, picked)
            except BaseException:  # after Ctrl-C, finish rather than leave half an update
                entry.material = material
                table.assign(columns, picked)
                raise
            return int(np.count_nonzero(table.good(picked)))
