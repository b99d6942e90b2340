"""The binary layout of a packet, defined once. The JavaScript and GLSL constants derive from it.

A packet is little-endian 32-bit words: a header, commands, then data. A command is its number
and the fields listed here. Names in capitals within tables are OpenGL's, without `GL_`.
"""

from enum import IntEnum
from typing import NamedTuple

MAGIC = 0x4B504D53  # "SMPK"
VERSION = 1
HEADER = ("magic", "version", "checksum", "bytes", "command_words", "epoch", "flags")
CHECKED_FROM = HEADER.index("checksum") + 1
# The checksum is the CRC-32 of the column sums of the later words, laid out in rows this long.
# Summing first is ten times faster than a CRC of everything, and as sure to notice damage.
CHECKSUM_COLUMNS = 1021
ENDS_FRAME = 1  # a flag: a frame may take several packets, and this is its last

# Field types: u unsigned, i signed, f float, b bytes (two words: offset in the data, length).
# Ids are chosen by the planner, in one space for all resources. Making one again replaces it.
COMMANDS: dict[str, str] = {
    # A vertex buffer and a uint32 index buffer. Resizing keeps what still fits.
    "arena": "id:u format:u vertex_bytes:u index_bytes:u",
    "arena_data": "id:u is_index:u offset:u data:b",
    # Integer formats start as zeros.
    "texture": "id:u format:u width:u height:u mipmaps:u",
    # `rects` is x, y, width, height for each piece of `data`, which is tightly packed.
    "texture_data": "id:u rects:b data:b",
    "sampler": "id:u wrap_u:u wrap_v:u magnify:u minify:u",
    "block": "id:u data:b",
    # Sources are UTF-8 without a version line. If a program of a group fails, the whole group has
    # failed, and the host reports it. A failure in group 0 is an error.
    "program": "id:u group:u vertex:b fragment:b",
    "target": "id:u kind:u width:u height:u samples:u",
    "delete": "id:u",
    # Target 0 is the screen. The viewport counts from the bottom left, and bounds the clear.
    "begin": "target:u x:i y:i width:u height:u clear:u red:f green:f blue:f alpha:f",
    # Moves the viewport. Drawing stays within the area that `begin` gave.
    "viewport": "x:i y:i width:u height:u",
    # Uses the first program whose group has not failed. 0 is no program.
    "use": "first:u second:u third:u",
    "state": "blend:u cull:u clockwise:u depth_test:u depth_write:u",
    "bind_block": "binding:u id:u",
    # `id` is a texture, or a target for its picture. Sampler 0 reads nearest texels.
    "bind_texture": "unit:u id:u sampler:u",
    # Sets `sm_draw` in the program in use.
    "values": "a:i b:i c:i d:i e:i f:i g:i h:i",
    "draw": "arena:u topology:u first:u count:u instances:u",
    # `ranges` is N counts, then N first indices.
    "multi_draw": "arena:u topology:u ranges:b",
    # One triangle over the whole viewport, with no vertex buffer.
    "fill": "",
    # Averages a colour target's samples into its picture, and makes any mipmaps of that.
    "resolve": "target:u",
    # Has the driver start on what it has so far (glFlush).
    "flush": "",
    # How many of a vertex shader's gl_ClipDistance clip. WebGL2 has none.
    "clip_distances": "count:u",
    # Points without indices. `ranges` is N counts, then N first vertices.
    "draw_points": "arena:u instances:u ranges:b",
    # Pushes triangles back by as much as their depth changes over so many pixels.
    "depth_bias": "pixels:u",
    # Whether colour is written. It must be on again before the next `begin`.
    "color_writes": "on:u",
}

CLEAR_COLOR, CLEAR_DEPTH = 1, 2
TOPOLOGIES = ("TRIANGLES", "POINTS", "LINES")
WRAPS = ("REPEAT", "CLAMP_TO_EDGE", "MIRRORED_REPEAT")
FILTERS = (
    *("NEAREST", "LINEAR"),
    *("NEAREST_MIPMAP_NEAREST", "LINEAR_MIPMAP_NEAREST"),
    *("NEAREST_MIPMAP_LINEAR", "LINEAR_MIPMAP_LINEAR"),
)


class Blend(IntEnum):
    """How a fragment combines with its target: a row of `BLEND_FACTORS`."""

    NONE = 0
    OVER = 1
    ADD = 2


# Source and destination factors for colour, then for alpha. Colours are premultiplied.
BLEND_FACTORS = (
    ("ONE", "ZERO", "ONE", "ZERO"),
    ("ONE", "ONE_MINUS_SRC_ALPHA", "ONE", "ONE_MINUS_SRC_ALPHA"),
    ("ONE", "ONE", "ONE", "ONE_MINUS_SRC_ALPHA"),
)


class TargetKind(IntEnum):
    """Which attachments a render target has."""

    COLOR = 0  # sRGB with depth; its picture is the resolved colour
    SHADOW = 1  # depth alone, read by comparison
    DEPTH = 2  # depth alone, read as values; only native hosts give it several samples
    # These are read back, so only native hosts have them.
    FLOAT = 3
    SENSOR = 4  # id and view depth
    SENSOR_NORMALS = 5
    # Colour with view depth; then with ids too; then with normals too. They have one sample.
    COLOR_DEPTH = 6
    COLOR_SENSOR = 7
    COLOR_SENSOR_NORMALS = 8
    # Both hosts have these. They are like COLOR, and are read by later passes.
    MIPMAPPED = 9
    HALF_FLOAT = 10


class TextureFormat(IntEnum):
    """What a texture's texels hold: a row of `PIXEL_LAYOUTS`."""

    SRGB = 0
    LINEAR = 1
    COVERAGE = 2
    WORDS = 3
    VECTORS = 4
    RADIANCE = 5


class PixelLayout(NamedTuple):
    """A texture format in OpenGL's terms, and the size of its texel."""

    internal: str
    channels: str
    type: str
    bytes: int


PIXEL_LAYOUTS = (
    PixelLayout("SRGB8_ALPHA8", "RGBA", "UNSIGNED_BYTE", 4),
    PixelLayout("RGBA8", "RGBA", "UNSIGNED_BYTE", 4),
    PixelLayout("R8", "RED", "UNSIGNED_BYTE", 1),
    PixelLayout("R32UI", "RED_INTEGER", "UNSIGNED_INT", 4),
    PixelLayout("RGBA32UI", "RGBA_INTEGER", "UNSIGNED_INT", 16),
    PixelLayout("RGB9_E5", "RGB", "UNSIGNED_INT_5_9_9_9_REV", 4),
)


class VertexFormat(IntEnum):
    """Which attributes a vertex has: an entry of `VERTEX_STRIDES`."""

    PLAIN = 0
    TEXTURED = 1
    SKINNED = 2
    # Of point clouds.
    POINT = 3
    LIT_POINT = 4


class Attribute(NamedTuple):
    """One vertex attribute, and its offset in bytes within a vertex."""

    name: str
    size: int
    type: str
    read_as: str  # "float", "unit" (normalised) or "integer"
    offset: int


# An attribute's location is its position here.
ATTRIBUTES = (
    Attribute("position", 3, "FLOAT", "float", 0),
    Attribute("normal", 4, "SHORT", "unit", 12),
    Attribute("color", 4, "UNSIGNED_BYTE", "unit", 20),
    Attribute("slot", 1, "UNSIGNED_INT", "integer", 24),
    Attribute("uvs", 4, "FLOAT", "float", 28),
    Attribute("joints", 4, "UNSIGNED_SHORT", "integer", 44),
    Attribute("weights", 4, "FLOAT", "float", 52),
)
VERTEX_STRIDES = (28, 44, 68, 16, 24)
MESH_FORMATS = (VertexFormat.PLAIN, VertexFormat.TEXTURED, VertexFormat.SKINNED)
# By format, the offset of each attribute up to the last that it has; -1 for one that it lacks.
VERTEX_OFFSETS = tuple(
    (0, -1, 12)
    if kind is VertexFormat.POINT
    else tuple(a.offset for a in ATTRIBUTES if a.offset < stride)
    for kind, stride in zip(VertexFormat, VERTEX_STRIDES, strict=True)
)

# A sampler uniform's unit is its position here, and its GLSL name has `sm_` in front.
TEXTURE_UNITS = (
    *("records", "list", "order", "materials", "corners", "poses", "morphs"),
    *("texture", "metallic_roughness_texture", "normal_texture"),
    *("occlusion_texture", "emissive_texture"),
    *("custom0", "custom1", "custom2", "custom3"),
    *("shadow_map", "lights", "light_grid"),
    *("glyphs", "picture", "views", "shadow_windows", "cloud_depth"),
    *("environment_map", "layer_table", "lamp_shadows", "screen_occlusion"),
    *("nearer_layer", "farther_layer"),
)

# Uniform blocks in order of binding. Each member is so many vec4, which std140 packs tightly.
BLOCKS: dict[str, dict[str, int]] = {
    "Camera": {
        "clip": 4,  # columns of the matrix from eye-relative world space to clip space
        "eye": 1,  # relative to the origin; w is 1 for an orthographic camera
        "origin": 1,  # what all positions on the GPU are relative to; w is the least reach
        "forward": 1,  # w is the greatest reach, for the faces of a wide lens
        "viewport": 1,  # width and height in pixels, and pixels to a logical pixel
        "depth": 1,  # near, far, 1 / log2(far / near)
    },
    "Lighting": {
        "sun_directions": 4,  # towards the light
        "sun_colors": 4,
        "ambient": 1,  # w is the exposure
        "up": 1,
        "fog_color": 1,
        "fog_range": 1,  # start, 1 / (end - start); z is the tangent of the sun's angular radius
        "shadow_axes": 3,  # the light's right, up and forward; w: atlas texel, tile size, cascades
        "cascade_centers": 4,  # along those axes, relative to the origin; w is a texel's length
        "cascade_scales": 4,  # 1 / width, 1 / depth, and the tile's corner in the atlas
        "grid_corner": 1,  # relative to the origin; w is 1 / cell size
        "grid_size": 1,
        "eye_dome": 1,
    },
    "Material": {
        "color": 1,
        "emissive": 1,  # w is the alpha cut-off
        "surface": 1,  # metallic, roughness, normal strength, occlusion strength
        "sheen": 1,
        "stroke": 1,
        "edges": 1,
        "uv_rows": 10,  # two for each map; their w are its uv set and its most filter taps
    },
    "Root": {
        "root_columns": 4,  # the last is the translation, relative to the origin
        "root_origin": 1,  # what the scene's own positions are made relative to
        "root_tint": 1,
        "root_id": 1,  # low and high 16 bits
    },
}
# Only the programs that read one of these declare it, so other frames need not bind it.
OPTIONAL_BLOCKS: dict[str, dict[str, int]] = {
    "Layers": {
        "volume": 1,  # transmission, index of refraction, thickness, dispersion
        "absorption": 1,  # for each unit of length
        "specular": 1,  # colour and strength
        "coats": 1,  # clear coat, its roughness, and the sheen's roughness
        "film": 1,  # iridescence, its index, and its least and greatest thickness
        "grain": 1,  # anisotropy's cosine, sine and strength
        "layer_uv_rows": 24,  # as `uv_rows`, with each map's strength in place of its taps
    },
    "Environment": {
        "panorama_axes": 3,
        "panorama_light": 1,  # what multiplies its texels, and its blur
    },
    "Lamps": {  # point and spot lights that cast shadows
        "lamp_atlas": 1,  # tiles along a side, pixels along a tile, and a texel's width
        "lamp_rights": 8,  # w is the light's number
        "lamp_ups": 8,  # w is its first tile
        "lamp_lenses": 8,  # 1 / tan(half the field of view), near, far, and how many tiles
    },
    "Peeling": {"layer_bounds": 1},  # whether there is a nearer layer, and a farther one
}
CUSTOM_BLOCK = "Custom"  # a shader's uniforms, sized by the program
WINDOWS_BLOCK = "Windows"  # for shadows in tiles; shadow.glsl declares it
CUTS_BLOCK = "Cuts"  # eight planes, relative to the origin, which only programs that cut declare
BLOCK_BINDINGS = (*BLOCKS, CUSTOM_BLOCK, WINDOWS_BLOCK, CUTS_BLOCK, *OPTIONAL_BLOCKS)
# The first pass's Camera block always has this id, so a player can steer a recorded frame.
MAIN_CAMERA_ID = 1


def fields_of(command: str) -> list[tuple[str, str]]:
    return [(field[:-2], field[-1]) for field in COMMANDS[command].split()]


def struct_format(command: str) -> str:
    codes = {"u": "I", "i": "i", "f": "f", "b": "II"}
    return "<I" + "".join(codes[kind] for _, kind in fields_of(command))
