"""Which features of the surface shader a draw needs. A material pays only for those."""

from enum import Enum, IntEnum
from typing import NamedTuple

from stillmesh.world.item_table import FADED, MIRRORED
from stillmesh.world.part import Part


class Purpose(Enum):
    COLOR = 0
    DEPTH = 1
    SENSOR = 2


class Faces(IntEnum):
    """What is the same all over each of a geometry's triangles."""

    SMOOTH = 0
    FACETED = 1  # the normal
    SOLID = 2  # normal and colour, and the geometry is drawn as `residency/sharing.py` says


class Setting(NamedTuple):
    """What a pass asks of every program in it."""

    purpose: Purpose
    two_sided: bool = False
    log_depth: bool = False
    lit: bool = False
    suns: int = 0
    shadow_taps: int = 0
    local_lights: bool = False
    fog: bool = False
    tone_mapping: str = "none"


class Fetch(NamedTuple):
    """What a draw reads of its records."""

    listed: bool
    linear: bool
    tinted: bool
    tail: bool
    far: bool
    root: bool


def surface_features(
    part: Part, setting: Setting, fetch: Fetch, flags: int, faces: int, hooks: tuple[bool, bool]
) -> dict[str, int]:
    """The `#define`s of a variant, less their `SM_`. `hooks` are the vertex and fragment ones."""
    geometry, extras, finish = part.geometry, part.geometry._extras, part.look.finish
    color = setting.purpose is Purpose.COLOR
    faded = bool(flags & FADED)
    lines = extras.topology == "lines"
    lit = color and setting.lit and finish.lit and not part.stroke
    blended = faded or finish.blend in ("alpha", "add")
    maps = set(part.look.maps) if not lines else set()
    if not lit:
        maps &= {"texture"} if color or finish.blend != "opaque" or hooks[1] else set()
    sheen = lit and any(finish.sheen[:3])
    physical = lit and (
        sheen or finish.metallic > 0 or finish.roughness < 1 or "metallic_roughness_texture" in maps
    )
    shadowed = setting.shadow_taps if lit and finish.receives_shadows else 0
    posed = part.deformation
    # On a flat face the sun's angle is the same everywhere, so its corners give the same picture.
    per_vertex = (
        lit
        and faces != Faces.SMOOTH
        and geometry.normals is not None
        and finish.blend == "opaque"
        and setting.suns <= 1
        and not (physical or shadowed or setting.local_lights or faded or posed or any(hooks))
        and maps <= {"texture", "emissive_texture"}
    )
    uvs = bool(maps) or any(hooks)
    ids = setting.purpose is Purpose.SENSOR or any(hooks)
    features = {
        "COLOR_PASS": color,
        "SENSOR": setting.purpose is Purpose.SENSOR,
        "LOG_DEPTH": setting.log_depth,
        "LIST": fetch.listed,
        "LINEAR": fetch.linear,
        "TINTED": fetch.tinted and (color or hooks[1]),
        "TAIL": fetch.tail and (ids or fetch.far),
        "FAR": fetch.far,
        "ROOT": fetch.root,
        "MIRRORED": flags & MIRRORED,
        "NORMALS": geometry.normals is not None and not part.stroke,
        "SOLID_FACES": faces == Faces.SOLID and not hooks[0],
        "UVS": uvs,
        "HAS_UVS": uvs and not lines and not (geometry.uvs is None and extras.second_uvs is None),
        "LINES": lines,
        "POINTS": extras.topology == "points",
        "SKIN": bool(posed and posed.joints is not None and extras.joints is not None),
        "MORPH": bool(posed and extras.morph_positions is not None),
        "MASK": finish.blend == "mask",
        "BLENDED": blended,
        "SURFACE_ALPHA": finish.blend in ("alpha", "add"),
        "ADDITIVE": finish.blend == "add",
        "LIT": lit,
        "LIT_PER_VERTEX": per_vertex,
        "SHADING": lit and not per_vertex,
        "PHYSICAL": physical,
        "SHEEN": sheen,
        "SHADOW_TAPS": shadowed,
        "LOCAL_LIGHTS": lit and setting.local_lights,
        "TONE_MAP": lit and setting.tone_mapping in ("all", "physical" if physical else "all"),
        "FOG": color and setting.fog,
        "VERTEX_HOOK": hooks[0],
        "FRAGMENT_HOOK": hooks[1],
        **{name.upper(): True for name in sorted(maps)},
    }
    defines = {name: int(value) for name, value in features.items() if value}
    return {**defines, "SUNS": setting.suns} if features["SHADING"] else defines
