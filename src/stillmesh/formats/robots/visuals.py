"""What the <visual> elements of a URDF file draw: primitives and mesh files, with materials."""

import math
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from stillmesh.algorithms.welding import weld
from stillmesh.core.arrays import Array
from stillmesh.errors import LoadError
from stillmesh.formats.images import Images
from stillmesh.formats.loading import read_part
from stillmesh.formats.markup import numbers, place_of, required
from stillmesh.formats.robots.packages import Packages
from stillmesh.formats.source import Source
from stillmesh.world.materials.material import Material
from stillmesh.world.meshes.geometry import Geometry, extras_of
from stillmesh.world.meshes.mesh import Mesh, mesh_from
from stillmesh.world.models.model import parts_at_rest

_Y_TO_Z = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
_BYTES_PER_PART = 512  # of Python objects
_PLAIN = Material()


def origin_of(element: Element | None) -> Array:
    """The 4x4 matrix of an element's <origin>: roll, pitch and yaw about fixed axes, then xyz."""
    origin = None if element is None else element.find("origin")
    angles = numbers(origin, "rpy", (0, 0, 0))
    (cr, cp, cy), (sr, sp, sy) = map(math.cos, angles), map(math.sin, angles)
    x, y, z = numbers(origin, "xyz", (0, 0, 0))
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr, x],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr, y],
            [-sp, cp * sr, cp * cr, z],
            [0, 0, 0, 1],
        ]
    )


class Visuals:
    """Reads each mesh file and material of a robot once, however many links use it."""

    def __init__(self, robot: Element, source: Source) -> None:
        self._source, self._packages, self._images = source, Packages(source), Images(source)
        self._named: dict[str, Element] = {}
        # A material may be defined at the top, or inside any visual.
        for element in (*robot.findall("material"), *robot.findall("link/visual/material")):
            if _is_defined(element):
                self._named.setdefault(element.get("name", ""), element)
        self._materials: dict[Element, Material] = {}
        self._files: dict[Path, list[tuple[Mesh, Array]]] = {}
        self._primitives: dict[tuple[str, float], Mesh] = {}
        self._painted: dict[tuple[Mesh, Material], Mesh] = {}
        self._uncolored: dict[Geometry, Geometry] = {}

    def parts(self, visual: Element) -> list[tuple[Mesh, Array]]:
        """The meshes of a visual, each with its matrix in the link's space."""
        if (shape := visual.find("geometry/*")) is None:
            self._source.warn(f"{place_of(visual)} has no geometry, and is left out.")
            return []
        origin, material = origin_of(visual), self._material(visual.find("material"))
        if shape.tag == "mesh":
            one_factor = len(shape.get("scale", "").split()) == 1
            scale = (
                numbers(shape, "scale", 1) * 3 if one_factor else numbers(shape, "scale", [1] * 3)
            )
            origin = origin * (*scale, 1)
            path, parts = self._file(shape)
            always = path.suffix.lower() == ".stl"
        else:
            parts, always = self._primitive(shape), True
        self._source.spend(len(parts) * _BYTES_PER_PART, place_of(visual))
        # As in RViz, a mesh file's own materials win over the robot's.
        return [
            (
                self._paint(mesh, material) if material and (always or _is_bare(mesh)) else mesh,
                origin @ matrix,
            )
            for mesh, matrix in parts
        ]

    def _file(self, shape: Element) -> tuple[Path, list[tuple[Mesh, Array]]]:
        reference = required(shape, "filename")
        try:
            path = self._packages.find(reference)
            if path not in self._files:
                leaves, matrices = parts_at_rest(read_part(path, self._source))
                pairs = zip(leaves, matrices, strict=True)
                parts = [(leaf, matrix) for leaf, matrix in pairs if isinstance(leaf, Mesh)]
                if path.suffix.lower() == ".stl":
                    parts = [(_welded(mesh), matrix) for mesh, matrix in parts]
                # Stray edges beside the surfaces are left over from CAD, and RViz hides them too.
                self._files[path] = [part for part in parts if part[0].triangle_count] or parts
        except LoadError as error:
            raise LoadError(f"the mesh {reference!r} of {place_of(shape)}: {error}") from None
        return path, self._files[path]

    def _primitive(self, shape: Element) -> list[tuple[Mesh, Array]]:
        """Primitives are of unit size where they can be, so that all of a kind are instances."""
        if shape.tag == "box":
            scale, turn = numbers(shape, "size", 3), np.eye(4)
        elif shape.tag == "sphere":
            scale, turn = numbers(shape, "radius", 1) * 3, _Y_TO_Z
        elif shape.tag in ("cylinder", "capsule"):
            scale, turn = numbers(shape, "radius", 1) * 2 + numbers(shape, "length", 1), _Y_TO_Z
        else:
            self._source.warn(
                f"{place_of(shape)} is left out. Use a box, sphere, cylinder, capsule or mesh."
            )
            return []
        if min(scale) < 0:
            raise LoadError(f"{place_of(shape)} has the size {min(scale):g}, expected 0 or more.")
        length = 1.0
        if shape.tag == "capsule":  # its ends must stay round, so it is scaled evenly
            length, scale = max(scale[2] / (scale[0] or 1), 1e-6), [scale[0]] * 3
        if (shape.tag, length) not in self._primitives:
            sizes = (1, length) if shape.tag in ("cylinder", "capsule") else (1,)
            self._primitives[shape.tag, length] = getattr(Mesh, shape.tag)(*sizes)
        return [(self._primitives[shape.tag, length], np.diag([*scale, 1]) @ turn)]

    def _material(self, element: Element | None) -> Material | None:
        if element is None:
            return None
        if not _is_defined(element):
            if (name := element.get("name", "")) not in self._named:
                if name:
                    self._source.warn(f"the material {name!r} is used but never defined.")
                return None
            element = self._named[name]
        if element not in self._materials:
            color, texture = element.find("color"), None
            opaque = color is not None and len(color.get("rgba", "").split()) == 3
            rgba = np.array(numbers(color, "rgba", (1.0,) * (4 - opaque)) + [1.0] * opaque)
            rgba[:3] /= 255 if rgba[:3].max() >= 2 else 1
            rgba = rgba.clip(0, 1)
            if (image := element.find("texture")) is not None and (file := image.get("filename")):
                texture = self._images.read(
                    repr(file), lambda: self._source.read_path(self._packages.find(file))
                )
            blend = "alpha" if rgba[3] < 1 else "opaque"
            self._materials[element] = Material(color=rgba, texture=texture, blend=blend)  # type: ignore[arg-type]
        return self._materials[element]

    def _paint(self, mesh: Mesh, material: Material) -> Mesh:
        if (mesh, material) not in self._painted:
            geometry = mesh.geometry
            if geometry not in self._uncolored:
                self._uncolored[geometry] = _without_colors(geometry)
            painted = replace(
                mesh.material,
                color=material.color,
                blend=material.blend,
                texture=None if geometry.uvs is None else material.texture,
            )
            self._painted[mesh, material] = mesh_from(self._uncolored[geometry], painted)
        return self._painted[mesh, material]


def _is_defined(material: Element) -> bool:
    return material.find("color") is not None or material.find("texture") is not None


def _is_bare(mesh: Mesh) -> bool:
    """Whether its file gave the mesh no look of its own."""
    material = mesh.material
    return mesh.colors is None and material.texture is None and material.color == _PLAIN.color


def _welded(mesh: Mesh) -> Mesh:
    """STL repeats each vertex for every triangle, and a batch of views pays for each repeat."""
    if mesh.colors is not None or mesh.normals is not None or not mesh.triangle_count:
        return mesh
    firsts, numbers = weld(mesh.positions.T)
    return mesh_from(Geometry(mesh.positions[firsts], numbers[mesh.indices]), mesh.material)


def _without_colors(geometry: Geometry) -> Geometry:
    if geometry.colors is None:
        return geometry
    arrays = geometry.positions, geometry.indices, geometry.normals, None, geometry.uvs
    return Geometry(*arrays, extras_of(geometry))
