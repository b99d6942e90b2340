// Written by scripts/write_js_layout.py from packet/layout.py. Do not edit.

export const MAGIC = 1263553875;
export const VERSION = 1;
export const HEADER = [
  "magic",
  "version",
  "checksum",
  "bytes",
  "command_words",
  "epoch",
  "flags",
];
export const CHECKED_FROM = 3;
export const CHECKSUM_COLUMNS = 1021;
export const ENDS_FRAME = 1;
export const CLEAR_COLOR = 1;
export const CLEAR_DEPTH = 2;
export const TOPOLOGIES = ["TRIANGLES", "POINTS", "LINES"];
export const WRAPS = ["REPEAT", "CLAMP_TO_EDGE", "MIRRORED_REPEAT"];
export const FILTERS = [
  "NEAREST",
  "LINEAR",
  "NEAREST_MIPMAP_NEAREST",
  "LINEAR_MIPMAP_NEAREST",
  "NEAREST_MIPMAP_LINEAR",
  "LINEAR_MIPMAP_LINEAR",
];
export const BLEND_FACTORS = [
  ["ONE", "ZERO", "ONE", "ZERO"],
  ["ONE", "ONE_MINUS_SRC_ALPHA", "ONE", "ONE_MINUS_SRC_ALPHA"],
  ["ONE", "ONE", "ONE", "ONE_MINUS_SRC_ALPHA"],
];
export const VERTEX_STRIDES = [28, 44, 68, 16, 24];
export const TEXTURE_UNITS = [
  "records",
  "list",
  "order",
  "materials",
  "corners",
  "poses",
  "morphs",
  "texture",
  "metallic_roughness_texture",
  "normal_texture",
  "occlusion_texture",
  "emissive_texture",
  "custom0",
  "custom1",
  "custom2",
  "custom3",
  "shadow_map",
  "lights",
  "light_grid",
  "glyphs",
  "picture",
  "views",
  "shadow_windows",
  "cloud_depth",
  "environment_map",
  "layer_table",
  "lamp_shadows",
  "screen_occlusion",
  "nearer_layer",
  "farther_layer",
];
export const BLOCKS = {
  "Camera": {"clip": 4, "eye": 1, "origin": 1, "forward": 1, "viewport": 1, "depth": 1},
  "Lighting": {"sun_directions": 4, "sun_colors": 4, "ambient": 1, "up": 1, "fog_color": 1, "fog_range": 1, "shadow_axes": 3, "cascade_centers": 4, "cascade_scales": 4, "grid_corner": 1, "grid_size": 1, "eye_dome": 1},
  "Material": {"color": 1, "emissive": 1, "surface": 1, "sheen": 1, "stroke": 1, "edges": 1, "uv_rows": 10},
  "Root": {"root_columns": 4, "root_origin": 1, "root_tint": 1, "root_id": 1},
};
export const BLOCK_BINDINGS = [
  "Camera",
  "Lighting",
  "Material",
  "Root",
  "Custom",
  "Windows",
  "Cuts",
  "Layers",
  "Environment",
  "Lamps",
  "Peeling",
];
export const MAIN_CAMERA_ID = 1;
export const VERTEX_OFFSETS = [
  [0, 12, 20, 24],
  [0, 12, 20, 24, 28],
  [0, 12, 20, 24, 28, 44, 52],
  [0, -1, 12],
  [0, 12, 20],
];
export const TARGET_KINDS = {
  "COLOR": 0,
  "SHADOW": 1,
  "DEPTH": 2,
  "FLOAT": 3,
  "SENSOR": 4,
  "SENSOR_NORMALS": 5,
  "COLOR_DEPTH": 6,
  "COLOR_SENSOR": 7,
  "COLOR_SENSOR_NORMALS": 8,
  "MIPMAPPED": 9,
  "HALF_FLOAT": 10,
};
export const PIXEL_LAYOUTS = [
  {"internal": "SRGB8_ALPHA8", "channels": "RGBA", "type": "UNSIGNED_BYTE", "bytes": 4},
  {"internal": "RGBA8", "channels": "RGBA", "type": "UNSIGNED_BYTE", "bytes": 4},
  {"internal": "R8", "channels": "RED", "type": "UNSIGNED_BYTE", "bytes": 1},
  {"internal": "R32UI", "channels": "RED_INTEGER", "type": "UNSIGNED_INT", "bytes": 4},
  {"internal": "RGBA32UI", "channels": "RGBA_INTEGER", "type": "UNSIGNED_INT", "bytes": 16},
  {"internal": "RGB9_E5", "channels": "RGB", "type": "UNSIGNED_INT_5_9_9_9_REV", "bytes": 4},
];
export const ATTRIBUTES = [
  {"name": "position", "size": 3, "type": "FLOAT", "read_as": "float", "offset": 0},
  {"name": "normal", "size": 4, "type": "SHORT", "read_as": "unit", "offset": 12},
  {"name": "color", "size": 4, "type": "UNSIGNED_BYTE", "read_as": "unit", "offset": 20},
  {"name": "slot", "size": 1, "type": "UNSIGNED_INT", "read_as": "integer", "offset": 24},
  {"name": "uvs", "size": 4, "type": "FLOAT", "read_as": "float", "offset": 28},
  {"name": "joints", "size": 4, "type": "UNSIGNED_SHORT", "read_as": "integer", "offset": 44},
  {"name": "weights", "size": 4, "type": "FLOAT", "read_as": "float", "offset": 52},
];
export const COMMANDS = [
  {"name": "arena", "kinds": "uuuu"},
  {"name": "arena_data", "kinds": "uuub"},
  {"name": "texture", "kinds": "uuuuu"},
  {"name": "texture_data", "kinds": "ubb"},
  {"name": "sampler", "kinds": "uuuuu"},
  {"name": "block", "kinds": "ub"},
  {"name": "program", "kinds": "uubb"},
  {"name": "target", "kinds": "uuuuu"},
  {"name": "delete", "kinds": "u"},
  {"name": "begin", "kinds": "uiiuuuffff"},
  {"name": "viewport", "kinds": "iiuu"},
  {"name": "use", "kinds": "uuu"},
  {"name": "state", "kinds": "uuuuu"},
  {"name": "bind_block", "kinds": "uu"},
  {"name": "bind_texture", "kinds": "uuu"},
  {"name": "values", "kinds": "iiiiiiii"},
  {"name": "draw", "kinds": "uuuuu"},
  {"name": "multi_draw", "kinds": "uub"},
  {"name": "fill", "kinds": ""},
  {"name": "resolve", "kinds": "u"},
  {"name": "flush", "kinds": ""},
  {"name": "clip_distances", "kinds": "u"},
  {"name": "draw_points", "kinds": "uub"},
  {"name": "depth_bias", "kinds": "u"},
  {"name": "color_writes", "kinds": "u"},
];
