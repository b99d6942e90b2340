"""glTF 2.0, as text or GLB."""

from stillmesh.core.tracking import snapshot_of
from stillmesh.errors import LoadError
from stillmesh.formats.gltf import materials
from stillmesh.formats.gltf.animations import read_animation
from stillmesh.formats.gltf.buffers import MESHOPT, Buffers
from stillmesh.formats.gltf.cameras import read_cameras
from stillmesh.formats.gltf.container import parse
from stillmesh.formats.gltf.document import Entry
from stillmesh.formats.gltf.draco import DRACO
from stillmesh.formats.gltf.layout import INSTANCING, Layout
from stillmesh.formats.gltf.lights import LIGHTS, read_lights
from stillmesh.formats.gltf.nodes import Nodes
from stillmesh.formats.gltf.variants import VARIANTS, read_variants
from stillmesh.formats.source import Source
from stillmesh.world.models.bounds import loose_bounds
from stillmesh.world.models.model import Model, assemble_model, set_cameras_and_lights

_SUPPORTED = {
    *materials.EXTENSIONS,
    *MESHOPT,
    DRACO,
    INSTANCING,
    LIGHTS,
    VARIANTS,
    "KHR_mesh_quantization",
}


def read(data: bytes, source: Source) -> Model:
    top, binary = parse(data)
    if lacking := _unsupported(top, "extensionsRequired"):
        if "KHR_texture_basisu" in lacking:
            raise LoadError(
                f"it requires {lacking}: its textures are KTX2, which stillmesh cannot decode. "
                "Export it with PNG, JPEG or WebP textures."
            )
        raise LoadError(
            f"it requires {lacking}, which stillmesh does not support. Export it without that."
        )
    if ignored := _unsupported(top, "extensionsUsed"):
        source.warn(f"it is shown without {ignored}, which stillmesh does not support.")
    buffers, nodes = Buffers(binary, source), Nodes(top)
    layout = Layout(nodes, buffers, source)
    clips = [
        read_animation(entry, nodes, layout.morphs, buffers, source)
        for entry in top.items("animations")
    ]
    variants = read_variants(top, layout.leaves, layout.variant_materials, source)
    model = assemble_model(layout.leaves, layout.rig(), clips, variants=variants)
    if top.array("cameras") or top.extension(LIGHTS):
        bounds = loose_bounds(snapshot_of(model))
        cameras = read_cameras(nodes, bounds, source)
        set_cameras_and_lights(model, cameras, read_lights(top, nodes, bounds, source))
    return model


def _unsupported(top: Entry, key: str) -> str:
    names = top.array(key)
    if not all(isinstance(name, str) for name in names):
        raise top.wrong(key, "an array of names")
    return ", ".join(sorted(set(names) - _SUPPORTED))
