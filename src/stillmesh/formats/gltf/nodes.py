"""The glTF node hierarchy, checked for cycles and shared children."""

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.errors import LoadError
from stillmesh.formats import limits
from stillmesh.formats.gltf.document import Entry
from stillmesh.formats.vertices import require_finite
from stillmesh.world.models.clips import TRS_WIDTH
from stillmesh.world.models.rig import matrices_from, to_world, trs_from, unique_names

_IDENTITY = np.eye(4).ravel().tolist()


class Nodes:
    """The file's nodes, with their hierarchy and their transforms at rest.

    Attributes:
        in_scene: The nodes of the default scene, each before its children.
        generations: The children at each depth with their parents, from the top.
    """

    def __init__(self, top: Entry) -> None:
        if (count := len(top.array("nodes"))) > limits.NODES:
            raise LoadError(f"it has {count:,} nodes, and the limit is {limits.NODES:,}.")
        self.entries = top.items("nodes")
        self._children = [node.indices("children", "nodes") for node in self.entries]
        self._parents = self._find_parents()
        roots = [node for node, parent in enumerate(self._parents) if parent < 0]
        self.generations = self._descend(roots)
        if top.array("scenes"):
            scene = top.follow("scene", "scenes") if "scene" in top else top.item("scenes", 0)
            roots = scene.indices("nodes", "nodes")
        self.in_scene = self._below(roots)
        self.trs = np.reshape([_placement(node) for node in self.entries], (-1, TRS_WIDTH))
        self.rest = matrices_from(self.trs)
        for index, node in enumerate(self.entries):
            if "matrix" in node:
                self.rest[index] = _matrix(node)
        self.world = to_world(self.rest[None], self.generations)[0]
        require_finite(self.world, "the world matrix of node")

    def animate(self, node: int) -> None:
        """Prepare a node for a clip. Some exporters animate nodes that they place by matrix."""
        if "matrix" in self.entries[node]:
            self.trs[node] = trs_from(self.rest[node])

    def names(self) -> dict[str, int]:
        """A name for each node. One that lacks its own, or repeats one, gets '#' and its number."""
        given = [node.text("name", "") for node in self.entries]
        return {name: index for index, name in enumerate(unique_names(given))}

    def _find_parents(self) -> list[int]:
        parents = [-1] * len(self.entries)
        for parent, children in enumerate(self._children):
            for child in children:
                if parents[child] >= 0:
                    raise LoadError(
                        f"nodes[{child}] is a child of nodes[{parents[child]}] and again of "
                        f"nodes[{parent}]. Nodes must form a tree, with no cycle or shared child."
                    )
                parents[child] = parent
        return parents

    def _descend(self, roots: list[int]) -> list[tuple[Array, Array]]:
        parents, reached = np.array(self._parents), np.zeros(len(self.entries), bool)
        reached[roots] = True
        generations: list[tuple[Array, Array]] = []
        level = roots
        while level := [child for node in level for child in self._children[node]]:
            if len(generations) + 2 > limits.NODE_DEPTH:
                raise LoadError(
                    f"nodes[{level[0]}] is nested past the limit of {limits.NODE_DEPTH}."
                )
            reached[level] = True
            generations.append((np.array(level), parents[level]))
        if not reached.all():
            raise LoadError(f"nodes[{reached.argmin()}] lies in or under a cycle of children.")
        return generations

    def _below(self, roots: list[int]) -> list[int]:
        seen: dict[int, None] = {}
        waiting = roots[::-1]
        while waiting:
            if (node := waiting.pop()) not in seen:
                seen[node] = None
                waiting += reversed(self._children[node])
        return list(seen)


def _placement(node: Entry) -> list[float]:
    translation, scale = node.numbers("translation", (0, 0, 0)), node.numbers("scale", (1, 1, 1))
    return translation + node.numbers("rotation", (0, 0, 0, 1)) + scale


def _matrix(node: Entry) -> Array:
    numbers = node.numbers("matrix", _IDENTITY)
    x, y, z, w = numbers[3::4]
    if abs(x) + abs(y) + abs(z) + abs(w - 1) > 1e-3:
        raise node.wrong("matrix", "an affine transform, written column by column")
    numbers[3::4] = 0, 0, 0, 1
    return np.array(numbers).reshape(4, 4).T
