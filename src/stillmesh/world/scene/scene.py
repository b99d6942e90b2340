"""Objects that stay put from frame to frame."""

import threading
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from stillmesh.core.arrays import Array
from stillmesh.core.color import ColorLike
from stillmesh.core.tracking import Tracked
from stillmesh.world.instances.placements import read_columns
from stillmesh.world.instances.row_recorder import ORIGIN
from stillmesh.world.instances.rows import Rows
from stillmesh.world.instances.snapshots import Drawable, SceneIdentity, SceneSnapshot, freeze
from stillmesh.world.materials.material import Material
from stillmesh.world.scene.handles import Handle, ManyHandle
from stillmesh.world.scene.hierarchy import scene_box
from stillmesh.world.scene.store import Entry, Kind, SceneStore


class Scene(Tracked[SceneSnapshot]):
    """Objects whose placements stay on the GPU. Drawing one takes constant time.

    A scene follows its meshes, textures and shaders: their edits show in the next frame.
    """

    def __init__(self) -> None:
        self._store = SceneStore()
        # Scenes inside this one, each with a way to get its good rows and its count of bad ones.
        self._nested: dict[Entry, Callable[[], tuple[Rows, int]]] = {}
        self._identity = SceneIdentity()
        self._freezing = threading.RLock()  # screens on two threads may draw one scene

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
        return Handle(self, what, material, (position, rotation, scale, matrix, color, id))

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
        return ManyHandle(self, what, material, columns)

    @property
    def bounds(self) -> Array:
        """The (2, 3) minimum and maximum around what is visible; zeros if nothing is."""
        box = scene_box(self._freeze())
        return np.zeros((2, 3)) if box is None else box.reshape(2, 3)

    def _acquire(self, what: Drawable, material: Material | None) -> Kind:
        if isinstance(what, Scene) and what._holds(self):
            raise ValueError("A scene cannot be added to itself, or to a scene that it holds.")
        kind = self._store.acquire(what, material, freeze(what, material))
        if kind.handles == 1:
            self._follow(what)
            self._follow(material)
        return kind

    def _holds(self, other: "Scene") -> bool:
        inner: list[Any] = [entry.kind.what for entry in self._nested]
        return self is other or any(scene._holds(other) for scene in inner)

    def _changed(self, source: Tracked[Any] | None = None) -> None:
        if source is not None:
            self._store.stale.add(source)
        super()._changed(source)

    def _freeze(self) -> SceneSnapshot:
        with self._freezing:
            return super()._freeze()

    def _snapshot(self) -> SceneSnapshot:
        store = self._store
        store.flush()
        children: Any = tuple(
            (freeze(entry.kind.what, entry.kind.material), *good_rows())
            for entry, good_rows in self._nested.items()
            if entry.visible
        )
        return SceneSnapshot(self._identity, store.rows.freeze(), store.items.freeze(), children)

    def __copy__(self) -> NoReturn:
        raise TypeError("A shallow copy would share this scene's handles. Use copy.deepcopy.")

    def __getstate__(self) -> dict[str, Any]:
        self._freeze()
        return {"_store": self._store, "_nested": self._nested, "_identity": self._identity}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _freezing=threading.RLock())
        for what, styles in self._store.kinds.items():
            for source in (what, *styles):
                self._follow(source)
