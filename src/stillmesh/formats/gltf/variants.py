"""KHR_materials_variants: named sets of materials for one model."""

from stillmesh.errors import LoadError
from stillmesh.formats.gltf.document import Entry
from stillmesh.formats.source import Source
from stillmesh.world.materials.material import Material
from stillmesh.world.meshes.mesh import Mesh
from stillmesh.world.models.model import Variants

VARIANTS = "KHR_materials_variants"
_BYTES_PER_CHOICE = 64


def mapped_materials(primitive: Entry) -> dict[int, Entry]:
    """By the number of each variant that changes a primitive, the entry that names its material."""
    own = primitive.extension(VARIANTS)
    if own is None:
        return {}
    listed = (primitive.top or primitive).extension(VARIANTS)
    count, mapped = len(listed.array("variants")) if listed else 0, {}
    for mapping in own.items("mappings"):
        for number in mapping.array("variants"):
            if type(number) is not int or not 0 <= number < count:
                raise LoadError(
                    f"{mapping.at('variants')} holds {number!r:.40}, expected the index of one of "
                    f"the {count} variants."
                )
            mapped[number] = mapping
    return mapped


def read_variants(
    top: Entry, leaves: list[Mesh], materials: dict[Mesh, dict[int, Material]], source: Source
) -> Variants:
    """A name that is empty or taken already gets '#' and its index added."""
    listed = top.extension(VARIANTS)
    if listed is None:
        return {}
    changed = {number: leaf for number, leaf in enumerate(leaves) if leaf in materials}
    variants: dict[str, dict[int, Material]] = {}
    for index, entry in enumerate(listed.items("variants")):
        source.spend(len(changed) * _BYTES_PER_CHOICE, entry.place)
        name = entry.text("name", "")
        variants[name if name and name not in variants else f"{name}#{index}"] = {
            number: materials[leaf].get(index, leaf.material) for number, leaf in changed.items()
        }
    return variants
