"""Setting a material up for a draw: its programs, state, blocks and textures."""

import weakref
from collections.abc import Hashable

from stillmesh.packet.layout import BLOCK_BINDINGS, Blend
from stillmesh.planning.encoding import blocks
from stillmesh.planning.encoding.prelighting import MatteLight, prelit
from stillmesh.planning.encoding.script import Script
from stillmesh.planning.encoding.variants import PassKind, Variant
from stillmesh.planning.residency.channel import Block, HostChannel
from stillmesh.planning.residency.store import Residency
from stillmesh.planning.residency.textures import Encoding, textures_of
from stillmesh.world.instances.part import Part
from stillmesh.world.instances.rows import FADED, MIRRORED
from stillmesh.world.materials.pixels import PixelCell
from stillmesh.world.materials.snapshot import ADDITIVE, BLENDED, OCCLUDES, MaterialSnapshot

_MATERIAL, _CUSTOM = BLOCK_BINDINGS.index("Material"), BLOCK_BINDINGS.index("Custom")
_LAYERS = BLOCK_BINDINGS.index("Layers")
Image = tuple[int, weakref.ref[PixelCell], Encoding, int]  # with its unit and its sampler


class _KnownMaterial:
    """What has been worked out of a material. Its blocks are shared with any that equal them."""

    def __init__(self, channel: HostChannel) -> None:
        self.block = self.custom = self.layers = b""
        self.programs: dict[Hashable, tuple[int, ...]] = {}
        self.programs_version = -1

    def delete(self) -> None:
        pass


def set_material(
    script: Script,
    residency: Residency,
    part: Part,
    variant: Variant,
    flags: int,
    light: MatteLight | None = None,
) -> None:
    """Set all but its textures. `flags` are of the rows, and `light` is for a prelit variant."""
    material, features, transient = part.material, variant.features, residency.transient
    known = transient.get((material.key, part.stroke), _KnownMaterial)
    if not known.block:
        known.block = blocks.material_block(material, part.stroke)
        known.custom = blocks.custom_block(material) if material.values else b""
        known.layers = blocks.layers_block(material) if material.layers else b""
    if known.programs_version != residency.programs.version:
        known.programs, known.programs_version = {}, residency.programs.version
    programs = known.programs.get((variant, part.layout))
    if programs is None:
        programs = known.programs[variant, part.layout] = residency.programs.surface(part, variant)
    script.set("use", None, programs)
    blend, is_color = Blend.NONE, features.kind is PassKind.COLOR
    if is_color and (flags & FADED or material.traits & BLENDED):
        blend = Blend.ADD if material.traits & ADDITIVE else Blend.OVER
    if variant.edges and material.params.edges:
        blend = Blend.OVER if flags & FADED or material.params.edges[3] < 1 else Blend.NONE
    cull = not (material.params.double_sided or part.stroke or features.two_sided)
    script.set("state", None, (blend, cull, flags & MIRRORED, True, not blend))
    data = prelit(known.block, light) if light else known.block
    block = transient.get(data, Block).upload(data)
    script.set("bind_block", _MATERIAL, (_MATERIAL, block))
    if known.custom:
        block = transient.get(known.custom, Block).upload(known.custom)
        script.set("bind_block", _CUSTOM, (_CUSTOM, block))
    if known.layers:
        block = transient.get(known.layers, Block).upload(known.layers)
        script.set("bind_block", _LAYERS, (_LAYERS, block))


def images_of(residency: Residency, material: MaterialSnapshot, kind: PassKind) -> list[Image]:
    """The textures that a pass reads of a material."""
    if kind is not PassKind.COLOR and material.traits & OCCLUDES:
        return []
    return [
        (unit, weakref.ref(texture.cell), encoding, residency.textures.sampler(texture.sampling))
        for unit, texture, encoding in textures_of(material)
    ]
