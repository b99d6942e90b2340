"""Single placements, packed as they arrive and turned into arrays all at once.

This is the hot path of `Frame.draw`. It stays in plain floats, because one NumPy call costs as
much as recording a whole draw.
"""

import struct
import sys
from math import sqrt
from operator import itemgetter
from typing import Any

import numpy as np
from numpy import ndarray, uint8

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_numbers
from stillmesh.core.color import WHITE_TINT, parse_color, to_tints
from stillmesh.core.transforms import AFFINE_SLACK, FLATTEST, LARGEST, SMALLEST, linear_from
from stillmesh.world.instances.placements import check_ids
from stillmesh.world.instances.rows import IDENTITY, UNPLACED, Rows

ORIGIN = (0, 0, 0)
ROW_BYTES = 32
pack_row = struct.Struct("iIddd").pack
unpack_row = struct.Struct("iIddd").unpack
_ROW = np.dtype([("item", "i4"), ("id", "u4"), ("translation", "f8", 3)])
# Each of these starts with the byte offset of the row that it belongs to.
_pack_turn = struct.Struct("8d").pack
_pack_matrix = struct.Struct("10d").pack
_pack_color = struct.Struct("5d").pack
_WIDTHS = (8, 10, 5)
_NO_TABLE = np.zeros((0, 0))

# A row, and its extras: its turn, matrix and colour, each of which may be empty.
Extras = tuple[bytes, bytes, bytes]
NO_EXTRAS: Extras = (b"", b"", b"")
BAD_PLACEMENT = b"", NO_EXTRAS
_AT_REST = pack_row(0, 0, 0, 0, 0)


class RowRecorder:
    """The placements of one pass, in the order of its calls."""

    __slots__ = ("colors", "matrices", "rows", "turns")

    def __init__(self) -> None:
        self.rows = bytearray()
        self.turns = bytearray()
        self.matrices = bytearray()
        self.colors = bytearray()

    def __len__(self) -> int:
        return len(self.rows) // ROW_BYTES

    def copy(self) -> "RowRecorder":
        other = RowRecorder()
        other.rows, other.turns = self.rows.copy(), self.turns.copy()
        other.matrices, other.colors = self.matrices.copy(), self.colors.copy()
        return other

    def record(
        self, item: int, position: Any, rotation: Any, scale: Any, matrix: Any, color: Any, id: Any
    ) -> bool:
        """Add a row, unless its transform is bad. Wrong arguments raise and add nothing."""
        offset = len(self.rows)
        row, (turn, linear, tint) = pack_placement(
            offset, item, position, rotation, scale, matrix, color, id
        )
        if not row:
            return False
        try:
            self.turns += turn
            self.matrices += linear
            self.colors += tint
            self.rows += row
        except BaseException:
            self._drop_orphans()
            raise
        return True

    def uses(self) -> list[int]:
        """How many rows each item has, up to the last item that has any."""
        if len(self.rows) == ROW_BYTES:
            return [0] * int.from_bytes(self.rows[:4], sys.byteorder) + [1]
        counts: list[int] = np.bincount(np.frombuffer(bytes(self.rows), _ROW)["item"]).tolist()
        return counts

    def to_rows(self) -> Rows:
        if self.rows == _AT_REST and not (self.turns or self.matrices or self.colors):
            return UNPLACED  # a pass of one scene or array, which is spared all NumPy calls
        tables = (
            np.frombuffer(data, np.float64).reshape(-1, width).T.copy() if data else _NO_TABLE
            for data, width in zip((self.turns, self.matrices, self.colors), _WIDTHS, strict=True)
        )
        return _to_rows(bytes(self.rows), *tables)

    def _drop_orphans(self) -> None:
        """After Ctrl-C: remove what belongs to a row that was never added."""
        for data, width in zip((self.turns, self.matrices, self.colors), _WIDTHS, strict=True):
            if data and struct.unpack_from("d", data, -8 * width)[0] == len(self.rows):
                del data[-8 * width :]


def pack_placement(
    offset: int,
    item: int,
    position: Any,
    rotation: Any,
    scale: Any,
    matrix: Any,
    color: Any,
    id: Any,
) -> tuple[bytes, Extras]:
    """A row for the byte `offset`, which is empty if the transform is bad. Bad arguments raise."""
    turn = tint = linear = b""
    try:
        if color is not None:
            if type(color) is ndarray and color.dtype.kind == "f":
                color = color.tolist()
            if (type(color) is tuple or type(color) is list) and 3 <= len(color) <= 4:
                r, g, b, a = color if len(color) == 4 else (*color, 1.0)
                plain = 0 <= r <= 1 and 0 <= g <= 1 and 0 <= b <= 1 and 0 <= a <= 1
                if not plain or type(r) is uint8:
                    r, g, b, a = parse_color(color)
            else:
                r, g, b, a = parse_color(color)
            tint = _pack_color(offset, r, g, b, a)
        x, y, z = position.tolist() if type(position) is ndarray else position
        good = True
        if matrix is not None:
            if x or y or z or rotation is not None or np.any(scale != 1):
                raise ValueError(
                    "matrix was given with position, rotation or scale. Pass matrix alone."
                )
            good, linear, x, y, z = _read_matrix(offset, matrix)
        elif rotation is not None or type(scale) is not int or scale != 1:
            if type(scale) is not float and type(scale) is not int:
                scale = scale.tolist() if hasattr(scale, "tolist") else scale
            if type(scale) is float or type(scale) is int:
                sx = sy = sz = scale
                good = SMALLEST < abs(scale) < LARGEST
            else:
                sx, sy, sz = scale
                good = (
                    SMALLEST < abs(sx) < LARGEST
                    and SMALLEST < abs(sy) < LARGEST
                    and SMALLEST < abs(sz) < LARGEST
                )
            if rotation is None:
                turn = _pack_turn(offset, 0, 0, 0, 1, sx, sy, sz)
            else:
                i, j, k, w = rotation.tolist() if type(rotation) is ndarray else rotation
                turn = _pack_turn(offset, i, j, k, w, sx, sy, sz)
                good = good and SMALLEST < i * i + j * j + k * k + w * w < LARGEST
        row = pack_row(item, id, x, y, z)
    except (TypeError, ValueError, struct.error):
        explain_arguments(position, rotation, scale, matrix, color, id)
        raise
    if good and -LARGEST < x < LARGEST and -LARGEST < y < LARGEST and -LARGEST < z < LARGEST:
        return row, (turn, linear, tint) if turn or linear or tint else NO_EXTRAS
    return BAD_PLACEMENT


def positions_of(rows: bytes) -> Array:
    """The (N, 3) positions in packed rows."""
    return np.frombuffer(rows, _ROW)["translation"]


def unpack_placements(rows: list[bytes], extras: list[Extras]) -> tuple[Rows, Array]:
    """Rows for results of `pack_placement`, and a mask of those that were good."""
    good, joined = np.ones(len(rows), bool), b"".join(rows)
    if len(joined) < len(rows) * ROW_BYTES:
        good, joined = np.array(list(map(bool, rows))), b"".join([r or _AT_REST for r in rows])
    if extras.count(NO_EXTRAS) == len(extras):
        return _to_rows(joined, _NO_TABLE, _NO_TABLE, _NO_TABLE), good
    tables = []
    for number, width in enumerate(_WIDTHS):
        column = list(map(itemgetter(number), extras))
        table = np.frombuffer(b"".join(column), np.float64).reshape(-1, width).T.copy()
        if 0 < table.shape[1] < len(rows):
            table[0] = np.flatnonzero(list(map(len, column))) * ROW_BYTES
        tables.append(table)
    return _to_rows(joined, *tables), good


def _to_rows(packed_rows: bytes, turns: Array, matrices: Array, colors: Array) -> Rows:
    """The last three have a column for each row that has one: its offset, then its numbers."""
    packed = np.frombuffer(packed_rows, _ROW)
    rows = Rows(np.ascontiguousarray(packed["translation"].T), item=packed["item"].copy())

    def where(table: Array) -> Any:
        return slice(None) if table.shape[1] == len(rows) else table[0].astype(np.intp) // ROW_BYTES

    if np.count_nonzero(packed["id"]):
        rows.id = packed["id"].copy()
    if turns.size or matrices.size:
        rows.linear = np.repeat(IDENTITY, len(rows), axis=2)
        if turns.size:
            rows.linear[:, :, where(turns)] = linear_from(turns[1:5], turns[5:])
        if matrices.size:
            rows.linear[:, :, where(matrices)] = matrices[1:].reshape(3, 3, -1)
    if colors.size:
        rows.tint = np.full(len(rows), WHITE_TINT, np.uint32)
        rows.tint[where(colors)] = to_tints(colors[1:].T)
    return rows


def _read_matrix(offset: int, matrix: Any) -> tuple[bool, bytes, float, float, float]:
    rows = matrix.tolist() if type(matrix) is ndarray else np.asarray(matrix).tolist()
    (a, b, c, x), (d, e, f, y), (g, h, i, z), (p, q, r, s) = rows
    first, second = sqrt(a * a + d * d + g * g), sqrt(b * b + e * e + h * h)
    third = sqrt(c * c + f * f + i * i)
    volume = abs(a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g))
    good = (
        abs(p) + abs(q) + abs(r) + abs(s - 1) <= AFFINE_SLACK
        and SMALLEST < first < LARGEST
        and SMALLEST < second < LARGEST
        and SMALLEST < third < LARGEST
        and volume > FLATTEST * first * second * third
    )
    return good, _pack_matrix(offset, a, b, c, d, e, f, g, h, i), x, y, z


def explain_arguments(
    position: Any, rotation: Any, scale: Any, matrix: Any, color: Any, id: Any
) -> None:
    """Raise a proper error for whichever argument the fast path stumbled over."""
    expected = (
        ("position", position, [(3,)], "(x, y, z). For many positions, use draw_many or add_many"),
        ("rotation", rotation, [(4,)], "a quaternion (x, y, z, w). sm.rotation makes one"),
        ("scale", scale, [(), (3,)], "a number or (x, y, z)"),
        ("matrix", matrix, [(4, 4)], "a 4x4 matrix with the translation in the last column"),
        ("id", id, [()], "one whole number"),
    )
    try:
        for name, value, shapes, wanted in expected:
            optional = value is None and name in ("rotation", "matrix")
            if not optional and (shape := as_numbers(value, name).shape) not in shapes:
                raise ValueError(f"{name} has shape {shape}, expected {wanted}.")
        check_ids(id, "id")
        if color is not None:
            parse_color(color)
    except (TypeError, ValueError) as error:
        raise error from None
