"""The distinct things that a scene places, and the items that stand for each."""

from collections.abc import Callable
from typing import Any

from stillmesh.world.instances.part import Part
from stillmesh.world.instances.rows import Rows
from stillmesh.world.instances.snapshots import Drawable, Group, freeze, resolve
from stillmesh.world.materials.material import Material
from stillmesh.world.scene.storage.row_store import RowStore

# A model is stored whole, as one row, if it has more parts than the first number; or more than the
# second, in an entry that would multiply out to more than the third.
_MOST_PARTS, _FEW_PARTS, _MOST_ROWS = 256, 16, 1 << 20


class Kind:
    """One drawable with one material override, shared by every entry that places it."""

    __slots__ = ("entries", "items", "layout", "material", "size", "what", "whole")

    def __init__(self, what: Drawable, material: Material | None, whole: bool) -> None:
        self.what = what
        self.material = material
        self.whole = whole  # whether a model is one nested item
        self.items: tuple[int, ...] = ()  # where its parts are among the scene's items
        self.layout: Rows | None = None  # the parts' own placements, for a model
        self.size = 1  # rows for each instance
        self.entries = 0


class Kinds:
    """A scene's kinds. Each lives while an entry has it."""

    def __init__(self, rows: RowStore) -> None:
        self.has_models = False  # whether any kind has ever had a layout
        self._rows = rows
        # Most drawables have only a plain kind, which is spared a dictionary of its own.
        self._plain: dict[Any, Kind] = {}
        self._others: dict[Any, dict[tuple[Material | None, bool], Kind]] = {}
        self._with_shaders: set[Kind] = set()  # those whose material override can change

    def refresh(self, stale: set[Any]) -> None:
        """Write again the items of drawables and materials that have changed."""
        kinds = [self._plain[what] for what in stale if what in self._plain]
        kinds += [kind for what in stale for kind in self._others.get(what, {}).values()]
        if self._with_shaders and any(isinstance(source, Material) for source in stale):
            kinds += [kind for kind in self._with_shaders if kind.material in stale]
        frozen = resolve([freeze(kind.what, kind.material) for kind in kinds])
        for kind, snapshot in zip(kinds, frozen, strict=True):
            self._write_items(kind, snapshot)

    def acquire(
        self,
        what: Drawable,
        material: Material | None,
        count: int,
        old: Kind | None,
        follow: Callable[[object], None],
    ) -> Kind:
        """The kind for an entry of `count` instances, which gives up its `old` one."""
        whole = old.whole if old else _is_kept_whole(what, count)
        if material is None and not whole:
            kind = self._plain.get(what)
        else:
            kind = self._others.get(what, {}).get((material, whole))
        if kind is None:
            if old and old.entries == 1 and count > 1:  # restyled in place, so that no row changes
                self._unlist(kind := old)
                kind.material = material
            else:
                kind = Kind(what, material, whole)
            self._list(kind, follow)
            self._write_items(kind, freeze(what, material))
        kind.entries += 1
        if old:
            self.release(old)
        return kind

    def release(self, kind: Kind) -> None:
        kind.entries -= 1
        if kind.entries == 0:
            for index in kind.items:
                self._rows.items.release(index)
            self._unlist(kind)

    def _list(self, kind: Kind, follow: Callable[[object], None]) -> None:
        follow(kind.what)
        if kind.material is None and not kind.whole:
            self._plain[kind.what] = kind
            return
        self._others.setdefault(kind.what, {})[kind.material, kind.whole] = kind
        if kind.material is not None and kind.material.shader:
            follow(kind.material)
            self._with_shaders.add(kind)

    def _unlist(self, kind: Kind) -> None:
        if kind.material is None and not kind.whole:
            del self._plain[kind.what]
            return
        self._with_shaders.discard(kind)
        others = self._others[kind.what]
        del others[kind.material, kind.whole]
        if not others:
            del self._others[kind.what]

    def _write_items(self, kind: Kind, snapshot: Any) -> None:
        frozen = snapshot if type(snapshot) is Part else resolve([snapshot])[0]
        items = [frozen]
        if isinstance(frozen, Group) and not kind.whole:
            items, kind.layout, kind.size = list(frozen.items), frozen.rows, len(frozen.rows)
            self.has_models = True
        if kind.items:
            for index, item in zip(kind.items, items, strict=True):
                self._rows.replace_item(index, item)
        else:
            kind.items = tuple(map(self._rows.add_item, items))


def _is_kept_whole(what: Drawable, count: int) -> bool:
    frozen = freeze(what)
    if type(frozen) is Part or not isinstance(group := resolve([frozen])[0], Group):
        return False
    parts = len(group.rows)
    return parts > _MOST_PARTS or (parts > _FEW_PARTS and parts * count > _MOST_ROWS)
