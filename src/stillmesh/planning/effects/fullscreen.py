"""Running one of `shaders/effects` over a viewport."""

from stillmesh.packet.layout import Blend
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.residency.textures import UNIT_OF
from stillmesh.world.materials.texture import Sampling

MIPMAPPED = Sampling("clamp", "clamp")
CLAMPED = MIPMAPPED._replace(mipmap=None)
NEAREST = Sampling("clamp", "clamp", "nearest", "nearest", None)


def bind(encoder: Encoder, unit: str, id: int, sampling: Sampling) -> None:
    """Bind a texture or a target to the unit of that name in `TEXTURE_UNITS`."""
    encoder.bind_texture(UNIT_OF[unit], id, encoder.residency.textures.sampler(sampling))


def fill(
    encoder: Encoder,
    shader: str,
    picture: int,
    sampling: Sampling,
    blend: Blend = Blend.NONE,
    values: tuple[int, ...] = (),
    **defines: int,
) -> None:
    """Cover the viewport with a shader that reads `picture`, and `values` as `sm_draw`."""
    defined = {name: int(value) for name, value in defines.items() if value}
    programs = encoder.residency.programs
    encoder.use(programs.simple("effects/screen.vert", f"effects/{shader}.frag", **defined), 0, 0)
    encoder.command("state", blend, False, False, False, False)
    if values:
        encoder.values(*values)
    bind(encoder, "picture", picture, sampling)
    encoder.call("fill")
