"""Which features of the surface shader a draw needs. A material pays only for those."""

from enum import Enum, IntEnum
from typing import Any, NamedTuple

from stillmesh.planning.output import Output
from stillmesh.world.instances.part import Part
from stillmesh.world.materials.snapshot import CATCHES
from stillmesh.world.meshes.geometry import extras_of


class PassKind(Enum):
    """What a pass's programs write."""

    COLOR = 0
    DEPTH = 1
    SENSOR = 2


class Faces(IntEnum):
    """What is the same all over each of a geometry's triangles."""

    SMOOTH = 0
    FACETED = 1  # the normal
    SOLID = (
        2  # normal and colour, and the geometry is drawn as `residency/geometry/sharing.py` says
    )


class Sensors(IntEnum):
    """What a colour pass writes beside its colour. Each has those before it too."""

    NONE = 0
    DEPTH = 1
    IDS = 2
    NORMALS = 3

    @staticmethod
    def of(output: Output) -> "Sensors":
        if output.normals:
            return Sensors.NORMALS
        if output.sensors:
            return Sensors.IDS if output.ids else Sensors.DEPTH
        return Sensors.NONE


class Tiles(NamedTuple):
    """What differs between the views of a pass that draws many, into the tiles of its target."""

    own_cameras: bool = False
    own_suns: bool = False  # and ambient light and exposure


class Effects(NamedTuple):
    """What `planning/effects` asks of the programs of a pass."""

    environment: bool = False
    soft_shadows: bool = False
    lamps: int = 0  # point and spot lights that cast shadows
    screen_occlusion: bool = False
    peeled: bool = False  # whether only the fragments of one layer are drawn
    glow: bool = False  # whether only the light beyond white is written


class PassFeatures(NamedTuple):
    """What a pass asks of every program in it."""

    kind: PassKind
    two_sided: bool = False
    log_depth: bool = False
    reach: bool = False  # whether the view ends on spheres about the eye
    motion: bool = False
    lit: bool = False
    suns: int = 0
    shadow_taps: int = 0
    local_lights: bool = False
    fog: bool = False
    tone_mapping: str = "none"
    # Whether textures are read inside the triangle, for surfaces without and with a cut-off.
    centroid: bool = False
    centroid_for_masks: bool = False
    sensors: Sensors = Sensors.NONE
    tiles: Tiles | None = None
    steered_suns: bool = False  # whether some follow a camera that a player moves
    cuts: int = 0  # how many planes
    eye_dome: bool = False
    effects: Effects | None = None


class Reads:
    """Bits that say what a draw reads of its records, and what it does with them."""

    MIRRORED, FADED, LIST, CLUSTERS, LINEAR, TINT, ID, FAR, ROOT = (1 << bit for bit in range(9))


class Variant(NamedTuple):
    """All that chooses a draw's program, besides its part."""

    features: PassFeatures
    # Its `Reads`, to be compiled in. With None they are tested as it runs, so that no change of
    # placement or tint needs another program.
    reads: int | None
    is_optional: bool  # whether the program without them may stand in, to spare a compile
    faces: int
    material_table: bool  # whether the numbers of each instance's material are in a table
    pulled: bool
    one_color: bool = False  # whether no vertex and no instance has a colour of its own
    prelit: bool = False  # whether its material block is from `prelighting.py`
    clipped: bool = False  # to its tile
    edges: bool = False  # whether it draws the edges of the triangles, not their faces
    squares: bool = False  # whether its points are too small to be rounded


def surface_features(part: Part, variant: Variant, hooks: tuple[bool, bool]) -> dict[str, Any]:
    """The `#define`s of a variant, less their `SM_`. `hooks` are the vertex and fragment ones."""
    geometry, extras, params = part.geometry, extras_of(part.geometry), part.material.params
    features, reads, _, faces, material_table, pulled, one_color, prelit, clipped = variant[:9]
    color = features.kind is PassKind.COLOR
    lines = extras.topology == "lines"
    cloud = extras.chunks is not None
    has_normals = geometry.normals is not None and (cloud or not part.stroke)
    lit = color and features.lit and params.lit and (has_normals or not part.stroke)
    lit = lit and not variant.edges
    blended = params.blend in ("alpha", "add") and not variant.edges
    maps = set(part.material.maps) if not lines else set()
    if not lit:
        maps &= {"texture"} if color or params.blend != "opaque" or hooks[1] else set()
    sheen = lit and any(params.sheen[:3])
    effects, layers = features.effects, part.material.layers
    under_sky = bool(effects and effects.environment and not part.material.traits & CATCHES)
    physical = lit and (part.material.physical or under_sky)
    shadowed = features.shadow_taps if lit and params.receives_shadows else 0
    posed = part.deformation
    # On a flat face the sun's angle is the same everywhere, so its corners give the same picture.
    per_vertex = (
        lit
        and not prelit
        and faces != Faces.SMOOTH
        and geometry.normals is not None
        and params.blend == "opaque"
        and features.suns <= 1
        and not (effects and effects.screen_occlusion)
        and not (physical or shadowed or features.local_lights or posed or any(hooks))
        and maps <= {"texture", "emissive_texture"}
    )
    uvs = bool(maps) or any(hooks) or bool(lit and layers and "anisotropy" in layers.features)
    defined: dict[str, Any] = {
        "COLOR_PASS": color,
        "SENSOR": features.kind is PassKind.SENSOR,
        "WITH_SENSORS": int(features.sensors),
        "TILES": features.tiles is not None,
        "CLIPPED": clipped,
        "ONE_SIDED": features.tiles is not None and not params.double_sided,
        "OWN_CAMERAS": bool(features.tiles and features.tiles.own_cameras),
        "OWN_SUNS": max(features.suns, 1)
        * bool(lit and features.tiles and features.tiles.own_suns),
        "LOG_DEPTH": features.log_depth,
        "REACH": features.reach,
        "MOTION": features.motion,
        "MATERIAL_TABLE": material_table and (color or params.blend != "opaque" or hooks[1]),
        "PULLED": pulled,
        "ONE_COLOR": one_color and not (per_vertex or hooks[0]),
        "PRELIT": prelit,
        "FADE": blended or (color and (reads is None or bool(reads & Reads.FADED))),
        "NORMALS": pulled or has_normals,
        "SOLID_FACES": faces == Faces.SOLID and not hooks[0],
        "UVS": uvs,
        "HAS_UVS": uvs
        and not lines
        and (pulled or not (geometry.uvs is None and extras.second_uvs is None)),
        "LINES": lines,
        "POINTS": extras.topology == "points",
        "CLOUD": cloud,
        "SQUARES": variant.squares,
        "EYE_DOME": cloud and features.eye_dome,
        "EDGES": variant.edges,
        "UNDER_EDGES": bool(features.log_depth and color and params.edges and not variant.edges),
        "CUTS": features.cuts,
        "SKIN": bool(posed and posed.joints is not None and extras.joints is not None),
        "MORPH": bool(posed and extras.morph_positions is not None),
        "MASK": params.blend == "mask",
        "BLENDED": blended,
        "PREMULTIPLIED": "texture" in maps and part.material.premultiplies,
        "CENTROID": bool(maps)
        and (features.centroid_for_masks if params.blend == "mask" else features.centroid),
        "ADDITIVE": params.blend == "add" and not variant.edges,
        "LIT": lit,
        "LIT_PER_VERTEX": per_vertex,
        "SHADING": lit and not per_vertex,
        "PHYSICAL": physical,
        "SHEEN": sheen,
        "SHADOW_TAPS": shadowed,
        "STEERED_SUNS": lit and features.steered_suns,
        "LOCAL_LIGHTS": lit and features.local_lights,
        "TONE_MAP": lit and features.tone_mapping in ("all", "physical" if physical else "all"),
        "FOG": color and features.fog,
        "VERTEX_HOOK": hooks[0],
        "FRAGMENT_HOOK": hooks[1],
        **{name.upper(): True for name in sorted(maps)},
    }
    if effects or layers:
        from stillmesh.planning.effects.features import effect_features

        defined |= effect_features(part.material, effects or Effects(), defined)
    defines = {name: 1 if value is True else value for name, value in defined.items() if value}
    if reads is not None:
        unread = Reads.TINT * (not (color or hooks[1] or reads & Reads.FADED))
        ids = features.kind is PassKind.SENSOR or features.sensors >= Sensors.IDS or any(hooks)
        unread |= Reads.ID * (not (ids or reads & Reads.FAR))
        defines["READS"] = reads & ~unread
    return {**defines, "SUNS": features.suns} if defined["SHADING"] else defines
