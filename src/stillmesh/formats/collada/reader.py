"""COLLADA: the meshes of the default scene, in metres. `up_axis` is ignored, as in RViz."""

import io
import math
import warnings
from typing import Any
from xml.etree.ElementTree import tostring

import numpy as np

from stillmesh.errors import Error, LoadError, import_extra
from stillmesh.formats import limits
from stillmesh.formats.collada.materials import Materials
from stillmesh.formats.collada.primitives import read_primitive
from stillmesh.formats.markup import parse_xml
from stillmesh.formats.source import Source
from stillmesh.formats.vertices import require_finite
from stillmesh.world.materials.material import Material
from stillmesh.world.meshes.geometry import Geometry
from stillmesh.world.meshes.mesh import Mesh, mesh_from
from stillmesh.world.models.builder import RigBuilder
from stillmesh.world.models.model import Model, assemble_model

_BYTES_PER_NODE = 2048  # of Python objects
_NAMESPACE = "http://www.collada.org/2005/11/COLLADASchema"


def read(data: bytes, source: Source) -> Model:
    top = parse_xml(data)
    if top.tag != "COLLADA":
        raise LoadError(f"it starts with <{top.tag}>, but COLLADA starts with <COLLADA>.")
    collada = import_extra("collada", "collada", "Reading COLLADA")
    # What is never shown must not stop pycollada, nor slow it down.
    for library in ("animations", "cameras", "lights"):
        top[:] = [element for element in top if element.tag != f"library_{library}"]
    for node in top.iter("node"):
        node[:] = [x for x in node if x.tag not in ("instance_camera", "instance_light")]
    for image in top.iterfind(".//image/init_from[ref]"):  # the spelling of COLLADA 1.5
        image.text = image.findtext("ref")
    top.attrib.setdefault("xmlns", _NAMESPACE)
    common = collada.common
    try:
        with warnings.catch_warnings(action="ignore"):  # pycollada's, about NumPy's deprecations
            document = collada.Collada(
                io.BytesIO(tostring(top, "utf-8")),
                ignore=[common.DaeUnsupportedError, common.DaeBrokenRefError],
            )
        for error in document.errors:
            source.warn(f"a part of it is left out: {error.msg}")
        return _Scene(document, source).model()
    except (Error, MemoryError):
        raise
    except Exception as error:  # pycollada raises many kinds for a damaged file
        cause = getattr(error, "msg", None) or f"{type(error).__name__}: {error}"
        raise LoadError(f"it is not sound COLLADA ({cause}). Export it again.") from error


class _Scene:
    """Walks the node tree. A geometry that several nodes show is read once."""

    def __init__(self, document: Any, source: Source) -> None:
        self._document, self._source = document, source
        self._builder, self._materials = RigBuilder(), Materials(source)
        self._geometries: dict[int, Geometry | None] = {}
        self._meshes: dict[tuple[Geometry, Material], Mesh] = {}

    def model(self) -> Model:
        document, builder = self._document, self._builder
        unit = document.assetInfo.unitmeter or 1.0
        if not 0 < unit < math.inf:
            raise LoadError(f"its <unit> is {unit} metres, expected a length above 0.")
        scene = document.scene or next(iter(document.scenes), None)
        root = builder.add_node(None, -1, np.diag([unit, unit, unit, 1.0]))
        waiting = [(node, root, 0) for node in reversed(scene.nodes if scene else [])]
        while waiting:
            node, parent, depth = waiting.pop()
            self._source.spend(_BYTES_PER_NODE, "its number of nodes")
            if depth > limits.NODE_DEPTH:
                raise LoadError(f"its nodes are nested past the limit of {limits.NODE_DEPTH}.")
            node = getattr(node, "node", node)  # an <instance_node> stands for what it names
            if hasattr(node, "children"):
                matrix = node.matrix.astype(np.float64)
                require_finite(matrix, f"the matrix of the node {node.id!r}, row")
                own = builder.add_node(node.name or node.id or "", parent, matrix)
                waiting += [(child, own, depth + 1) for child in reversed(node.children)]
            elif hasattr(node, "geometry"):
                self._add(node.geometry, node.materials, parent, np.eye(4))
            elif skin := getattr(node, "controller", None):
                # A skin or morph is shown as it was modelled.
                geometry = getattr(skin, "geometry", None) or skin.source_geometry
                bind = np.array(getattr(skin, "bind_shape_matrix", np.eye(4)), np.float64)
                self._add(geometry, node.materials, parent, bind)
        return assemble_model(builder.leaves, builder.rig())

    def _add(self, shape: Any, bindings: list[Any], node: int, matrix: Any) -> None:
        targets = {binding.symbol: binding.target for binding in bindings}
        for primitive in shape.primitives:
            self._source.spend(_BYTES_PER_NODE, "its number of parts")
            if id(primitive) not in self._geometries:
                place = f"the geometry {shape.id!r}"
                self._geometries[id(primitive)] = read_primitive(primitive, place, self._source)
            if (geometry := self._geometries[id(primitive)]) is None:
                continue
            target = targets.get(primitive.material)
            material = self._materials.of(target and target.effect, geometry)
            mesh = self._meshes.setdefault((geometry, material), mesh_from(geometry, material))
            self._builder.add_part(mesh, node, matrix)
