"""Binding an environment for its light, and drawing one or a texture as the background."""

from collections.abc import Hashable, Iterable

import numpy as np

from stillmesh.packet.layout import Blend
from stillmesh.planning.effects.effect_pass import EffectPass
from stillmesh.planning.effects.fullscreen import CLAMPED, MIPMAPPED, bind, fill
from stillmesh.planning.encoding import blocks
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.residency.textures import UNIT_OF, Encoding, texture_key
from stillmesh.recording.sealed import Scenery
from stillmesh.world.environments.environment import Environment, panorama_axes, panorama_of
from stillmesh.world.lighting import Lighting
from stillmesh.world.materials.pixels import Pixels
from stillmesh.world.materials.texture import TextureSnapshot

_AROUND = CLAMPED._replace(wrap_u="repeat")


def images_for(scenery: "Scenery | None", lightings: Iterable[Lighting]) -> set[Pixels]:
    """The images that a host must hold to draw this background and these environments."""
    images = {panorama_of(e.environment).atlas for e in lightings if e.environment and e.lit}
    if isinstance(scenery, Environment):
        return images | {panorama_of(scenery).atlas, panorama_of(scenery).sharp}
    return images | {scenery.pixels} if scenery else images


def bind_environment(
    encoder: Encoder, environment: Environment, role: Hashable, exposure: float = 1.0
) -> None:
    panorama = panorama_of(environment)
    light = min(panorama.scale * environment.intensity * exposure, 1e30), environment.blur
    axes = np.column_stack([panorama_axes(environment), np.zeros(3)])
    data = blocks.pack_block("Environment", panorama_axes=axes, panorama_light=light)
    encoder.upload_block("Environment", role, data)
    sampler = encoder.residency.textures.sampler(CLAMPED)
    encoder.bind_texture(UNIT_OF["environment_map"], _held(encoder, panorama.atlas), sampler)


def draw_sky(
    encoder: Encoder, sky: Environment, role: Hashable, exposure: float, **defines: bool
) -> None:
    """Fill the viewport with what the bound camera sees of an environment."""
    bind_environment(encoder, sky, ("sky", role), exposure)
    sharp = _held(encoder, panorama_of(sky).sharp)
    fill(encoder, "sky", sharp, _AROUND, Blend.NONE, (), BLURRED=sky.blur > 0, **defines)


def draw_texture(encoder: Encoder, texture: TextureSnapshot, part: tuple[int, ...]) -> None:
    """Fill the viewport. `part` is its area within the picture, and then the picture's size."""
    sampling = texture.sampling._replace(wrap_u="clamp", wrap_v="clamp")
    fill(encoder, "copy", _held(encoder, texture.pixels), sampling, Blend.NONE, part, TOP_DOWN=True)


def begin_surfaces(
    effect_pass: EffectPass, sky: Environment | None, behind: int, **defines: bool
) -> None:
    """Draw any sky, and then bind what surfaces read on the units that the sky has used."""
    encoder, lighting, number = (
        effect_pass.encoder,
        effect_pass.context.lighting,
        effect_pass.context.number,
    )
    if sky:
        draw_sky(encoder, sky, number, lighting.exposure if lighting.lit else 1.0, **defines)
    if lighting.lit and lighting.environment:
        bind_environment(encoder, lighting.environment, number)
    if behind:
        bind(encoder, "picture", behind, MIPMAPPED)


def _held(encoder: Encoder, pixels: Pixels) -> int:
    return encoder.residency.textures.held[texture_key(pixels, Encoding.PREMULTIPLIED)].id
