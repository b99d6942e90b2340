"""The programs, state and textures that a batch is drawn with."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from stillmesh.packet.layout import BLOCK_BINDINGS, TOPOLOGIES
from stillmesh.planning.batching.batch import Batch, DrawMode
from stillmesh.planning.culling.view import View
from stillmesh.planning.culling.viewpoint import Viewpoint
from stillmesh.planning.encoding.materials import Image, images_of, set_material
from stillmesh.planning.encoding.prelighting import MatteLight, is_matte
from stillmesh.planning.encoding.script import Script
from stillmesh.planning.encoding.variants import Faces, PassFeatures, PassKind, Reads, Variant
from stillmesh.planning.residency.needs import PixelsOf
from stillmesh.planning.residency.store import Residency
from stillmesh.planning.residency.textures import UNIT_OF
from stillmesh.planning.sources.source import HUGE_FROM
from stillmesh.world.instances.facts import CLOUD, POSED
from stillmesh.world.materials.snapshot import EDGED
from stillmesh.world.meshes.geometry import extras_of

_TRIANGLES, _POINTS = TOPOLOGIES.index("TRIANGLES"), TOPOLOGIES.index("POINTS")
_ROOT = BLOCK_BINDINGS.index("Root")
_TUNED_TRIANGLES = 50_000  # from here a source also gets programs for just what its records hold
_ROUND_ABOVE = 2.5  # pixels across; a smaller point is a square


class Drawing(NamedTuple):
    """How a pass draws its batches."""

    view: View
    features: PassFeatures
    pixels_of: PixelsOf
    texture_keys: Sequence[Hashable]  # of the images that `pixels_of` gives for the batches
    light: MatteLight | None = None  # for tiles, if it is the same everywhere
    viewpoint: Viewpoint | None = None  # of the pass, unless it draws tiles


class Setup(NamedTuple):
    """What a batch needs set. It outlasts the batch, so a moving camera finds it ready."""

    state: tuple[Any, ...]
    images: list[Image]
    topology: int
    may_share_corners: bool
    is_surface: bool
    is_cloud: bool
    edge_state: tuple[Any, ...] | None  # if its edges are drawn too


def set_up(
    residency: Residency,
    batch: Batch,
    drawing: Drawing,
    reads: int,
    root: int,
    varied: bool,
) -> Setup:
    """`reads` are its `Reads`, `root` its root block, and `varied` asks for the material table."""
    source, leaf, script = batch.placement.source, batch.leaf, Script()
    features = drawing.features
    gpu, part, is_pulled = (
        residency.instances[source],
        source.part(leaf),
        batch.mode is DrawMode.PULLED,
    )
    is_huge = source.size >= HUGE_FROM or features.tiles is not None
    traits = source.items.traits.item(leaf)
    size = len(part.geometry.indices) if traits & CLOUD else source.items.triangles.item(leaf)
    is_heavy = source.count * size >= _TUNED_TRIANGLES
    fixed = reads if is_huge or is_heavy else None
    faces = Faces.SMOOTH if is_pulled else gpu.storage.faces.item(leaf)
    one_color = batch.uniform and part.geometry.colors is None and not reads & Reads.TINT
    variant = Variant(features, fixed, is_heavy > is_huge, faces, varied, is_pulled)
    light = drawing.light if one_color and is_matte(part.material) else None
    variant = variant._replace(one_color=one_color, prelit=bool(light), clipped=batch.clipped)
    if traits & CLOUD:
        variant = variant._replace(squares=part.stroke * drawing.view.scale <= _ROUND_ABOVE)
    set_material(script, residency, part, variant, batch.flags, light)
    script.bind_texture(UNIT_OF["records"], gpu.records.id)
    if features.tiles:
        script.set("clip_distances", None, (4 * batch.clipped,))
    if root:
        script.set("bind_block", _ROOT, (_ROOT, root))
    if varied:
        script.bind_texture(UNIT_OF["materials"], gpu.materials.id)
        if part.material.layers:
            script.bind_texture(UNIT_OF["layer_table"], gpu.layers.id)
    if source.items.traits[leaf] & POSED:
        script.bind_texture(UNIT_OF["poses"], gpu.poses.id)
    edges = None
    if traits & EDGED and features.kind is PassKind.COLOR:
        lines, variant = Script(), variant._replace(faces=Faces.SMOOTH, edges=True)
        set_material(lines, residency, part, variant, batch.flags)
        edges = tuple(lines.state.items())
    return Setup(
        tuple(script.state.items()),
        images_of(residency, part.material, features.kind),
        _POINTS if extras_of(part.geometry).topology == "points" else _TRIANGLES,
        not part.material.revision,  # a hook may move or colour each vertex by its own normal
        not part.stroke,
        bool(traits & CLOUD),
        edges,
    )
