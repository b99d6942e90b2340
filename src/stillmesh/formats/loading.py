"""From a path or an open file to a model."""

import importlib
import os
import re
import warnings
from functools import cache
from pathlib import Path
from typing import IO

import numpy as np

from stillmesh.core.checks import as_flag
from stillmesh.errors import LoadError
from stillmesh.formats.detection import reader_for
from stillmesh.formats.source import Source
from stillmesh.world.meshes.geometry import extras_of
from stillmesh.world.meshes.mesh import Mesh
from stillmesh.world.models.model import Model, with_meshes


def load(
    path_or_file: str | os.PathLike[str] | IO[bytes],
    *,
    root: str | os.PathLike[str] | None = None,
    points: bool = False,
) -> Model:
    """Read a glTF, GLB, OBJ, STL, PLY, LAS, LAZ, COLLADA, URDF or MJCF file, in its own axes.

    A missing texture or material library gives a warning, and the model loads without it.

    Args:
        path_or_file: A path, or a file open in binary mode.
        root: The folder that the model's buffers, textures and material libraries must lie within.
            The default is the model's own, or the ROS package that holds a robot. Nothing is ever
            fetched from the network.
        points: Whether the clouds of PLY, OBJ and glTF files become `Points`, as those of LAS and
            LAZ always do. Otherwise they are plain meshes, which sensors and `pick` do not see.

    Raises:
        LoadError: The file is missing, broken or past a limit. The message says where and why.
    """
    points = as_flag(points, "points")
    is_path = isinstance(path_or_file, str | os.PathLike)
    if not is_path and not hasattr(path_or_file, "read"):
        raise TypeError(
            f"path_or_file is {path_or_file!r:.60}, expected a path or an open file. "
            "For bytes, pass io.BytesIO(data)."
        )
    given = path_or_file if is_path else getattr(path_or_file, "name", None)
    name = os.fsdecode(given) if isinstance(given, str | os.PathLike) else "the open file"
    # The name of an upload or of an archive's member says nothing about folders on this machine.
    on_disk = is_path or _is_open_at(path_or_file, name)
    source = Source(
        Path(os.path.realpath(os.path.dirname(name))) if on_disk else None,
        None if root is None else Path(os.path.realpath(root)),
        Path(name).stem,
    )
    try:
        if isinstance(path_or_file, str | os.PathLike):
            if re.match(r"[A-Za-z]{2,}://", name):
                raise LoadError("it is an address. Download it, then load the file.")
            data = source.read_path(Path(name))
        else:
            data = source.read_stream(path_or_file)
        reader = importlib.import_module(f"stillmesh.formats.{reader_for(data, name)}")
        with np.errstate(all="ignore"):  # readers check their numbers, and say more than NumPy
            model: Model = reader.read(data, source)
        if points:
            model = with_meshes(model, cache(_as_points))
    except LoadError as error:
        raise LoadError(_printable(f"{name}: {error}")) from error.__cause__
    except MemoryError:
        raise LoadError(f"{name}: there is not enough memory to read it.") from None
    if not model.meshes:
        source.warn("it holds nothing to draw.")
    for message in source.warnings:
        warnings.warn(_printable(f"{name}: {message}"), stacklevel=2)
    return model


def read_part(path: Path, source: Source) -> Model:
    """Read a mesh file that a robot refers to, within the robot's root and memory budget."""
    data = source.read_path(path)
    reader = reader_for(data, path.name)
    if reader.startswith("robots."):
        raise LoadError("it is a robot, not a mesh.")
    with source.reading(path):
        model: Model = importlib.import_module(f"stillmesh.formats.{reader}").read(data, source)
    return model


def _as_points(mesh: Mesh) -> Mesh:
    """`Points` for a cloud, unless it is skinned, morphed or textured, which they cannot be."""
    extras = extras_of(mesh.geometry)
    if extras.topology != "points" or extras.is_sensed or extras.deforms or mesh.material.texture:
        return mesh
    from stillmesh.world.meshes.strokes import loaded_points

    return loaded_points(mesh.geometry, mesh.material)


def _is_open_at(stream: object, name: str) -> bool:
    try:
        return os.path.samestat(os.fstat(stream.fileno()), os.stat(name))  # type: ignore[attr-defined]
    except (OSError, ValueError, AttributeError):
        return False


def _printable(message: str) -> str:
    """Names come from the file, and must not carry line breaks or terminal commands."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in message)
