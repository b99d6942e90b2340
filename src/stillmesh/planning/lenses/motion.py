"""Which instances of a pass have moved, bent or appeared since an earlier one, for optical flow.

Draws correspond by their geometry, their id, and their order among the draws that share both.
Within a scene that both passes draw, each row corresponds to itself.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from stillmesh.core.arrays import Array, ranks_among_equals, scrambled
from stillmesh.core.boxes import apply_linear
from stillmesh.recording.content import Bulk, Immediate
from stillmesh.recording.passes import Calls
from stillmesh.world.instances.item_pages import ITEMS_PER_PAGE
from stillmesh.world.instances.part import Deformation, LodChain, Part
from stillmesh.world.instances.rows import Rows, compose, expand
from stillmesh.world.instances.snapshots import Assembly, require_drawable_count, resolve
from stillmesh.world.meshes.geometry import origin_of
from stillmesh.world.scene.snapshot import SceneSnapshot
from stillmesh.world.scene.storage.row_records import from_records


class Motion(NamedTuple):
    """Instances in the world, and where each was."""

    items: list[Any]  # those that the rows are of, and those that hold their earlier poses
    rows: Rows
    # (N, 4, 4) by column: the earlier transform, and then the change of translation. Their fourth
    # numbers are the item of the earlier pose or -1, two zeros, and 1 if there was an earlier draw.
    earlier: Array


class _Placed(NamedTuple):
    """Rows in the world. Only those with equal owners can correspond."""

    items: list[Any]
    rows: Rows
    owners: Array


_NOTHING = _Placed([], Rows(np.zeros((3, 0))), np.zeros(0, np.int64))


def motion_between(earlier: Calls, calls: Calls) -> Motion | None:
    """None if everything is where it was."""
    items: list[Any] = []
    found = []
    now, before = _drawn_by(calls), _drawn_by(earlier)
    while len(now.rows):
        now, before = _laid_out(now, before)
        keys, partners = _partners(now, before)
        moved = _has_moved(now.rows, before.rows, partners)
        is_scene = _by_row(now, [isinstance(each, SceneSnapshot) for each in now.items], bool)
        poses, old_poses = (
            _by_row(each, list(map(_pose_id, each.items))) for each in (now, before)
        )
        is_bent = poses != np.append(old_poses, 0)[partners]
        if len(changed := np.flatnonzero((moved | is_bent) & ~is_scene)):
            found.append(_describe(now, before, changed, partners[changed], items))
        inner = list(_scene_changes(now, before, np.flatnonzero(is_scene), keys, partners, moved))
        now, before = (_joined([pair[side] for pair in inner]) for side in (0, 1))
    if not found:
        return None
    rows, tables = zip(*found, strict=True)
    return Motion(items, Rows.join(rows), np.concatenate(tables))


def _drawn_by(calls: Calls) -> _Placed:
    layouts: list[Rows | None] = []
    for kind in calls.kinds:
        layouts.append(kind.rows if type(kind) is Bulk else _NOTHING.rows if kind is None else None)
    items = resolve([kind[0] if type(kind) in (Bulk, Immediate) else kind for kind in calls.kinds])
    if not len(calls.recorder):
        return _NOTHING
    rows, _ = expand(calls.recorder.to_rows(), layouts, np.arange(len(items)))
    return _Placed(items, rows, np.zeros(len(rows), np.int64))


def _laid_out(now: _Placed, before: _Placed) -> tuple[_Placed, _Placed]:
    """The same, with models replaced by their parts; and scenes too, if only one side has them."""
    while True:
        scenes = [{e.identity for e in s.items if type(e) is SceneSnapshot} for s in (now, before)]
        opened = [_opened(side, scenes[0] & scenes[1]) for side in (now, before)]
        if opened[0] is now and opened[1] is before:
            return now, before
        now, before = opened


def _opened(placed: _Placed, kept: set[Any]) -> _Placed:
    items: list[Any] = []
    layouts, offsets = [], []
    for item in placed.items:
        opens = isinstance(item, Assembly) and getattr(item, "identity", None) not in kept
        group = item.flattened() if opens else None
        offsets.append(len(items))
        layouts.append(group.rows if group else None)
        items += group.items if group else [item]
    if all(layout is None for layout in layouts):
        return placed
    require_drawable_count(int(_by_row(placed, [len(each or ()) for each in layouts]).sum()))
    rows, parents = expand(placed.rows, layouts, np.array(offsets))
    return _Placed(items, rows, placed.owners[parents])


def _partners(now: _Placed, before: _Placed) -> tuple[Array, Array]:
    """A key for each present row, and the earlier row that has the same, or -1."""
    names, old_names = (
        scrambled(scrambled(side.owners + _by_row(side, list(map(_name, side.items)))) + ids)
        for side, ids in ((now, now.rows.column("id")), (before, before.rows.column("id")))
    )
    if np.array_equal(names, old_names):
        return names + np.arange(len(names)), np.arange(len(names))
    keys, old_keys = (each + ranks_among_equals(each) for each in (names, old_names))
    order = np.append(np.argsort(old_keys), -1)
    partners = order[np.searchsorted(old_keys[order[:-1]], keys)]
    return keys, np.where(np.append(old_keys, 0)[partners] == keys, partners, -1)


def _has_moved(rows: Rows, old: Rows, partners: Array) -> Array:
    moved: Array = partners < 0
    if len(old):
        old = old.take(partners)
        moved |= (rows.translation != old.translation).any(axis=0)
        if rows.linear is not None or old.linear is not None:
            moved |= (rows.column("linear") != old.column("linear")).any(axis=(0, 1))
    return moved


def _describe(
    now: _Placed, before: _Placed, changed: Array, partners: Array, items: list[Any]
) -> tuple[Rows, Array]:
    """Some rows and their part of `Motion.earlier`. What they show is added to `items`."""
    rows, existed = now.rows.take(changed), partners >= 0
    old = before.rows.take(partners) if existed.any() else rows
    old_items = np.where(existed, old.column("item"), -1)
    span = len(before.items) + 1
    pairs, which = np.unique(
        rows.column("item") * np.int64(span) + old_items + 1, return_inverse=True
    )
    numbers, old_numbers, origins = [], [], []
    for pair in pairs.tolist():
        item, old_item = now.items[pair // span], pair % span and before.items[pair % span - 1]
        old_pose = old_item and old_item.levels[0].deformation
        numbers.append(len(items))
        old_numbers.append(len(items) + 1 if old_pose else -1)
        origins.append(origin_of(item.levels[0].geometry))
        items += [_posed_like(item, old_pose), old_item] if old_pose else [item]
    rows.item = np.array(numbers)[which]
    linear, origin = old.column("linear"), np.array(origins).T[:, which]
    shift = np.subtract(old.translation, rows.translation, dtype=np.float64)
    if origin.any():  # the GPU has each geometry's vertices relative to that
        shift += apply_linear(linear - rows.column("linear"), origin)
    earlier = np.zeros((len(rows), 4, 4), np.float32)
    earlier[:, :3, :3], earlier[:, 3, :3] = linear.T, shift.T
    earlier[:, 0, 3], earlier[:, 3, 3] = np.array(old_numbers)[which], existed
    return rows, earlier


def _posed_like(item: Any, pose: Deformation) -> Any:
    """The item with a pose of that kind, so that its program can work out the earlier one."""
    if isinstance(item, LodChain):
        return LodChain([_posed_like(level, pose) for level in item.levels], item.lod)
    if item.deformation:
        return item
    joints = None if pose.joints is None else pose.joints * 0 + np.eye(3, 4, dtype=np.float32)
    weights = None if pose.morph_weights is None else pose.morph_weights * 0
    return Part(item.geometry, item.material, Deformation(item.box, joints, weights), item.stroke)


def _scene_changes(
    now: _Placed, before: _Placed, scenes: Array, keys: Array, partners: Array, moved: Array
) -> Iterator[tuple[_Placed, _Placed]]:
    """From the scenes among the rows, the present and earlier rows that may differ."""
    old_items = np.append(before.rows.column("item"), -1)[partners[scenes]]
    kinds = np.stack([now.rows.column("item")[scenes], old_items, moved[scenes]])
    distinct, which = np.unique(kinds, axis=1, return_inverse=True)
    for number, (item, old_item, has_moved) in enumerate(distinct.T.tolist()):
        scene, old = now.items[item], before.items[old_item] if old_item >= 0 else None
        if scene is old and not has_moved:
            continue
        slots = np.arange(scene.rows.slots) if has_moved or not old else _changed_slots(scene, old)
        own = scenes[which.ravel() == number]
        yield (
            _inside(scene, slots, now.rows.take(own), keys[own]),
            _inside(old, slots, before.rows.take(partners[own]), keys[own]) if old else _NOTHING,
        )


def _changed_slots(scene: SceneSnapshot, old: SceneSnapshot) -> Array:
    differs = scene.rows.differs_from(old.rows)
    replaced = [
        page * ITEMS_PER_PAGE + index
        for page, stamps in enumerate(zip(scene.items.stamps, old.items.stamps, strict=False))
        if stamps[0] != stamps[1]
        for index, pair in enumerate(
            zip(scene.items.pages[page], old.items.pages[page], strict=False)
        )
        if pair[0] is not pair[1]
    ]
    if replaced:
        items = scene.rows.read_items(np.arange(len(differs)), scene.rows.positions())
        differs |= np.isin(items, replaced)
    return np.flatnonzero(differs)


def _inside(scene: SceneSnapshot, slots: Array, roots: Rows, keys: Array) -> _Placed:
    """Those of a scene's slots that are shown, under each of some roots."""
    slots, positions = slots[slots < scene.rows.slots], scene.rows.positions()
    slots = slots[scene.rows.read_items(slots, positions[slots]) >= 0]
    records = scene.rows.read_records(slots, positions[slots])
    rows = from_records(records, scene.rows.turned)
    used, rows.item = np.unique(records["item"], return_inverse=True)
    items = [scene.items.at(index) for index in used.tolist()]
    if scene.material:
        items = [item.with_material(scene.material) for item in items]
    require_drawable_count(len(roots) * len(rows))
    outer, inner = np.divmod(np.arange(len(roots) * len(rows)), max(len(rows), 1))
    owners = scrambled(scrambled(keys[outer]) + records["order"][inner])
    return _Placed(items, compose(roots.take(outer), rows.take(inner)), owners)


def _joined(pieces: list[_Placed]) -> _Placed:
    items: list[Any] = []
    filled = [each for each in pieces if len(each.rows)]
    for piece in filled:
        piece.rows.item = piece.rows.column("item") + len(items)
        items += piece.items
    owners = np.concatenate([_NOTHING.owners, *(each.owners for each in filled)])
    return _Placed(items, Rows.join([each.rows for each in filled]), owners)


def _by_row(placed: _Placed, by_item: list[Any], dtype: Any = np.int64) -> Array:
    values: Array = np.array(by_item, dtype)[placed.rows.column("item")]
    return values


def _name(item: Any) -> int:
    if isinstance(item, SceneSnapshot):
        return id(item.identity)
    return int(item.levels[0].geometry.id) if item else 0


def _pose_id(item: Any) -> int:
    pose = item and item.levels and item.levels[0].deformation
    return id(pose) if pose else 0
