"""MJCF, compiled by the mujoco package.

MuJoCo opens any path that a model names. So every file is read here first, within the root, and
MuJoCo is handed the bytes and a copy of the XML that names nothing else.
"""

import hashlib
from pathlib import Path, PureWindowsPath
from xml.etree.ElementTree import Element, tostring

from stillmesh.errors import LoadError, import_extra
from stillmesh.formats import limits
from stillmesh.formats.images import Images
from stillmesh.formats.markup import numbers, parse_xml, place_of, required
from stillmesh.formats.robots.packages import widen_root
from stillmesh.formats.source import Source
from stillmesh.world.models.model import Model

_FOLDER_OPTIONS = ("assetdir", "meshdir", "texturedir", "strippath")
# Other kinds of file, such as USD, can name further files, which MuJoCo would open itself.
_SELF_CONTAINED = (".stl", ".obj", ".msh", ".vtk", ".skn", ".png", ".ktx", ".bin", ".hfield", "")
_MOST_NESTED_MODELS = 16


def read(data: bytes, source: Source) -> Model:
    widen_root(source)
    bundle = _Bundle(source)
    text = bundle.add_model(data, source.folder, ())
    mujoco = import_extra("mujoco", "mujoco", "Reading MJCF")
    try:
        compiled = mujoco.MjModel.from_xml_string(text, bundle.files)
    except (ValueError, mujoco.FatalError) as error:
        raise LoadError(f"MuJoCo cannot compile it: {bundle.explain(str(error))}") from None
    try:
        return Model.from_mujoco(compiled)
    except ValueError as error:  # MuJoCo accepts some numbers that cannot be drawn
        raise LoadError(str(error)) from error


class _Bundle:
    """A model's files in memory, under names made from their content."""

    def __init__(self, source: Source) -> None:
        self._source, self._images = source, Images(source)
        self.files: dict[str, bytes] = {}
        self._written: dict[str, str] = {}  # what the model calls each of `files`

    def add_model(self, data: bytes, folder: Path | None, within: tuple[Path, ...]) -> str:
        """Read all that a model refers to, and return its rewritten XML."""
        top = parse_xml(data)
        if top.tag != "mujoco":
            raise LoadError(f"it starts with <{top.tag}>, but MJCF starts with <mujoco>.")
        homes: dict[Element, Path] = {}  # the folder of each element that came by <include>
        self._include(top, folder, homes, set(within))
        options: dict[str, str] = {}
        for compiler in top.iter("compiler"):
            given = {k: compiler.attrib.pop(k) for k in _FOLDER_OPTIONS if k in compiler.attrib}
            if "assetdir" in given:
                options["meshdir"] = options["texturedir"] = given["assetdir"]
            options.update(given)
        for parent, element in [(each, child) for each in top.iter() for child in each]:
            references = [
                key for key in element.attrib if key.startswith("file") and element.get(key)
            ]
            if references and element.tag in ("mesh", "hfield", "skin", "texture"):
                # An asset without a name is known by its file's.
                element.attrib.setdefault("name", PureWindowsPath(element.get("file", "")).stem)
            key = ""  # the attribute whose file is being read
            try:
                if element.tag == "texture" and "builtin" in element.attrib:
                    self._count_pixels(element)
                for key in references:
                    path = self._find_asset(element, key, options, [folder, homes.get(element)])
                    element.set(key, self._add_file(element, key, path, within))
            except LoadError as error:
                named = f"{element.get(key)!r} of " if key else ""
                if element.tag != "texture":
                    raise LoadError(f"the file {named}{place_of(element)}: {error}") from None
                self._source.warn(f"the texture {named}{place_of(element)} is left out: {error}")
                _drop_texture(top, parent, element)
        return tostring(top, "unicode")

    def explain(self, message: str) -> str:
        """MuJoCo's message, without the line numbers and file names of the rewritten model."""
        for name, written in self._written.items():
            message = message.replace(name, written)
        lines = (line.partition(", line ")[0].strip() for line in message.splitlines())
        return "; ".join(filter(None, lines)).removeprefix("Error: ")

    def _include(
        self, top: Element, folder: Path | None, homes: dict[Element, Path], seen: set[Path]
    ) -> None:
        """Replace each <include> by what its file holds."""
        waiting = [top]
        while waiting:
            parent = waiting.pop()
            while (include := parent.find("include")) is not None:
                reference = required(include, "file")
                try:
                    path = self._find_beside(reference, [folder, homes.get(include)])
                    if path.resolve() in seen:
                        raise LoadError("it is included twice, or includes itself. Remove one.")
                    seen.add(path.resolve())
                    included = parse_xml(self._source.read_path(path))
                except LoadError as error:
                    raise LoadError(
                        f"the file {reference!r} of {place_of(include)}: {error}"
                    ) from None
                homes.update(dict.fromkeys(included.iter(), path.parent))
                index = list(parent).index(include)
                parent[index : index + 1] = list(included)
            waiting += parent
        if _depth(top) > limits.XML_DEPTH:
            raise LoadError(f"its included files are nested past the limit of {limits.XML_DEPTH}.")

    def _find_asset(
        self, element: Element, key: str, options: dict[str, str], folders: list[Path | None]
    ) -> Path:
        reference = PureWindowsPath(element.attrib[key])
        if element.tag == "model":
            return self._find_beside(element.attrib[key], folders)
        if options.get("strippath") == "true":
            reference = PureWindowsPath(reference.name)
        under = options.get("texturedir" if element.tag == "texture" else "meshdir", "")
        try:
            return self._find_beside((under / reference).as_posix(), folders[:1])
        except LoadError:
            if folders[1] is None:
                raise
            return self._find_beside(reference.as_posix(), folders[1:])

    def _find_beside(self, reference: str, folders: list[Path | None]) -> Path:
        """MuJoCo looks beside the main file, and then beside the included one."""
        try:
            return self._source.find(reference, beside=folders[0])
        except LoadError:
            if len(folders) < 2 or folders[1] is None:
                raise
            return self._source.find(reference, beside=folders[1])

    def _add_file(self, element: Element, key: str, path: Path, within: tuple[Path, ...]) -> str:
        data, suffix = self._source.read_path(path), path.suffix.lower()
        if element.tag == "model":
            if path.resolve() in within or len(within) >= _MOST_NESTED_MODELS:
                raise LoadError("it is a model that holds itself. Remove that <model>.")
            self._source.spend(max(len(data), 1 << 16), place_of(element))
            data = self.add_model(data, path.parent, (*within, path.resolve())).encode()
            suffix = ".xml"
            element.attrib.pop("content_type", None)
        elif suffix not in _SELF_CONTAINED or "usd" in element.get("content_type", ""):
            raise LoadError(f"a {suffix} file is not read here. Convert it to STL, OBJ or PNG.")
        # MuJoCo caches assets by name, so a name must never stand for two contents.
        name = hashlib.sha256(data).hexdigest()[:32] + suffix
        self.files[name], self._written[name] = data, element.attrib[key]
        return name

    def _count_pixels(self, texture: Element) -> None:
        (width,), (height,) = numbers(texture, "width", [0]), numbers(texture, "height", [0])
        self._images.count(int(width), int(height if texture.get("type") == "2d" else width))


def _drop_texture(top: Element, parent: Element, texture: Element) -> None:
    """Remove a texture, and all that uses it."""
    parent.remove(texture)
    name = texture.get("name")
    for user in list(top.iter()):
        user[:] = [x for x in user if x.tag != "layer" or x.get("texture") != name]
        if name and user.get("texture") == name:
            del user.attrib["texture"]


def _depth(top: Element) -> int:
    depth, level = 0, [top]
    while level := [child for element in level for child in element]:
        depth += 1
    return depth
