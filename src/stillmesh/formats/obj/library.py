"""Finding an OBJ file's MTL libraries, and the materials in them by name."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from stillmesh.errors import LoadError
from stillmesh.formats.obj.mtl import COMMENT, Definition, MaterialReader, parse, spellings
from stillmesh.formats.obj.statements import UNNAMED
from stillmesh.formats.source import Source
from stillmesh.formats.text import quoted
from stillmesh.world.materials.material import Material

_NO_MATERIAL = (UNNAMED, b"None", b"(null)")  # Blender writes the last two


class Library:
    """All the materials that an OBJ file's `mtllib` statements lead to."""

    def __init__(
        self, references: Iterable[bytes], used: Collection[bytes], source: Source
    ) -> None:
        """`used` holds the names of the materials that the file's faces have."""
        self._source, self._reader = source, MaterialReader(source)
        self._definitions: dict[bytes, Definition] = {}
        self._by_loose_name: dict[bytes, Definition] = {}
        self._made: dict[tuple[Definition | None, bool, bool, bool], Material] = {}
        self._distinct: dict[Material, Material] = {}
        self._parsed: set[Path] = set()
        self._problems: list[str] = []  # of libraries that gave nothing
        self._named = [name for name in used if name not in _NO_MATERIAL]
        for reference in references:
            self._open(reference)
        if not all(map(self._definition, self._named)):
            self._open_namesake()
        for problem in self._problems:
            source.warn(problem)
        if UNNAMED in used:
            self._choose_default(used)
        self._all_invisible = bool(used) and all(
            (found := self._definition(name)) and self._reader.opacity(found) == 0 for name in used
        )
        if self._all_invisible:
            source.warn("all its materials have 'd 0', which is invisible. They are drawn solid.")

    def material(
        self, name: bytes, *, lit: bool = True, double_sided: bool = True, tinted: bool = False
    ) -> Material:
        """The material of that name, or else white. `tinted` says that vertices have colours."""
        definition = self._definition(name)
        if definition is None and not self._problems and name not in _NO_MATERIAL:
            self._source.warn(
                f"the material {quoted(name)} is defined nowhere, so it is white. Put an MTL file "
                f"that defines it beside the model, as {self._source.stem}.mtl."
            )
        key = definition, lit, double_sided, tinted
        if key not in self._made:
            fields: dict[str, Any] = self._reader.fields(definition, tinted) if definition else {}
            material = Material(double_sided=double_sided, lit=lit, **fields)
            if self._all_invisible and definition:
                material = replace(material, color=(*fields["color"][:3], 1), blend="opaque")
            self._made[key] = self._distinct.setdefault(material, material)
        return self._made[key]

    def _definition(self, name: bytes) -> Definition | None:
        return self._definitions.get(name) or self._by_loose_name.get(_loose(name))

    def _open(self, reference: bytes) -> None:
        """A reference is one name with spaces in it, or else several names."""
        names = [reference]
        words = COMMENT.sub(b"", reference).split()
        if all(word.strip(b'"').lower().endswith(b".mtl") for word in words):
            names = words
        for name in names:
            try:
                self._add(self._source.find(*spellings(name)))
            except LoadError as error:
                self._problems.append(f"the material library {quoted(name)} is left out: {error}")

    def _open_namesake(self) -> None:
        """Try the library that is named like the model, as Blender does: people rename both."""
        with suppress(LoadError):
            self._add(self._source.find(f"{self._source.stem}.mtl"), overrides=False)
        if all(map(self._definition, self._named)):
            self._problems.clear()

    def _add(self, path: Path, *, overrides: bool = True) -> None:
        if path in self._parsed:
            return
        self._parsed.add(path)
        data = self._source.read_path(path)
        found = parse(data, path.name, path.parent)
        # For a model without materials, Blender writes a library of comments alone.
        if not found and (self._named or not re.fullmatch(rb"(?:\s*#[^\n]*+)+\s*", data)):
            cause = "it has no 'newmtl' statement" if data.strip() else "it is empty"
            raise LoadError(f"{cause}. Export the model again with its materials.")
        self._definitions = self._definitions | found if overrides else found | self._definitions
        self._by_loose_name = {_loose(name): each for name, each in self._definitions.items()}

    def _choose_default(self, used: Collection[bytes]) -> None:
        """Give faces that name no material the only one there is, as MeshLab does, or warn."""
        taken = set(map(self._definition, used))
        spare = [
            n for n, d in self._definitions.items() if d not in taken and n not in _NO_MATERIAL
        ]
        if not spare or self._definition(UNNAMED):
            return
        if len(spare) == 1 and len(used) == 1:
            self._definitions[UNNAMED] = self._definitions[spare[0]]
        else:
            self._source.warn(
                f"faces that name no material are white, and no face uses {quoted(spare[0])}. "
                "Put a 'usemtl' line with a material's name before them."
            )


def _loose(name: bytes) -> bytes:
    """A name without what exporters vary: case, quotes, a comment, and underscores for spaces."""
    bare = re.sub(rb"\s#(\s.*)?$", b"", name).strip(b'"')
    return b" ".join(bare.lower().replace(b"_", b" ").split()) or name
