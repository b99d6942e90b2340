"""The parts of a model in many poses, as arrays. Each `Part` is made only if asked for."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple, overload

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.tracking import new_id
from stillmesh.world.instances.facts import facts_of
from stillmesh.world.instances.part import Deformation, Item, Part


class Bending(NamedTuple):
    """How one part bends in each of P poses."""

    boxes: Array  # (P, 6)
    joints: Array | None  # (P, J, 3, 4); parts that share a skin share this very array
    weights: Array | None  # (P, targets)


class PoseRun(NamedTuple):
    """Items that are one part in each pose of some arrays."""

    items: Array
    joints: Array | None
    weights: Array | None


class LazyItems(Sequence[Item]):
    """A list that makes each item only when it is asked for."""

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | Sequence[Item]:
        numbers = range(len(self))[index]
        return self._make(numbers) if isinstance(numbers, int) else _ItemRange(self, numbers)

    def _make(self, index: int) -> Item:
        raise NotImplementedError

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class _ItemRange(LazyItems):
    """Some consecutive items of another list."""

    def __init__(self, whole: LazyItems, numbers: range) -> None:
        self.whole, self.numbers = whole, numbers

    def __len__(self) -> int:
        return len(self.numbers)

    def _make(self, index: int) -> Item:
        return self.whole[self.numbers[index]]


class PosedItems(LazyItems):
    """A model's items in each of some poses, one pose after another."""

    def __init__(self, items: Sequence[Item], bendings: Mapping[int, Bending], poses: int) -> None:
        self._items, self._bendings, self._poses = items, bendings, poses
        self._made: dict[int, Item] = {}
        self._rows: dict[tuple[int, int], Array] = {}
        self._serial = new_id() << 32

    def __len__(self) -> int:
        return len(self._items) * self._poses

    def of_pose(self, number: int) -> Sequence[Item]:
        return _ItemRange(self, range(number * len(self._items), (number + 1) * len(self._items)))

    def _make(self, index: int) -> Item:
        pose, number = divmod(index, len(self._items))
        if number not in self._bendings:
            return self._items[number]
        if index not in self._made:
            (rest,), (boxes, *arrays) = self._items[number].levels, self._bendings[number]
            # Parts that share a skin get the very same joints, so that those are sent once.
            joints, weights = (
                None if each is None else self._rows.setdefault((id(each), pose), each[pose])
                for each in arrays
            )
            bent = Deformation(tuple(boxes[pose].tolist()), joints, weights)
            self._made[index] = Part(rest.geometry, rest.material, bent)
        return self._made[index]

    def facts(self) -> Array:
        facts = facts_of([b"".join([item.key for item in self._items]) * self._poses]).copy()
        by_pose = facts.reshape(self._poses, -1)
        for number, bending in self._bendings.items():
            by_pose["box"][:, number] = bending.boxes
        by_pose["serial"][:, list(self._bendings)] = (
            self._serial + np.arange(self._poses, dtype=np.int64)[:, None]
        )
        return facts

    def pose_runs(self) -> list[PoseRun]:
        starts = np.arange(self._poses) * len(self._items)
        return [PoseRun(starts + number, *each[1:]) for number, each in self._bendings.items()]


class JoinedItems(LazyItems):
    """Plain items, followed by those of several `PosedItems`. Their facts come all at once."""

    def __init__(self, plain: Sequence[Item], posed: Sequence[PosedItems]) -> None:
        self.plain, self._posed = plain, posed
        self._lists = [plain, *posed]
        self.starts = list(accumulate(map(len, self._lists), initial=0))

    def __len__(self) -> int:
        return self.starts[-1]

    def _make(self, index: int) -> Item:
        number = bisect_right(self.starts, index) - 1
        return self._lists[number][index - self.starts[number]]

    def facts(self) -> Array:
        plain = [item.key for item in self.plain]
        return facts_of([*plain, *(each.facts().tobytes() for each in self._posed)])

    def pose_runs(self) -> list[PoseRun]:
        """Of all but the plain items."""
        runs = []
        for start, posed in zip(self.starts[1:], self._posed, strict=False):
            runs += [run._replace(items=run.items + start) for run in posed.pose_runs()]
        return runs


def posed_origin(items: Sequence[Item]) -> tuple[PosedItems, int] | None:
    """If these are the items of one pose among many: those of all, and where these start."""
    if type(items) is _ItemRange and isinstance(items.whole, PosedItems):
        return items.whole, items.numbers.start
    return None
