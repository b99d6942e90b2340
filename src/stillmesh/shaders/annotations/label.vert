// A label's plate or one of its glyphs, about the label's point. See planning/annotations/labels.py.
#include "annotations/table.glsl"

// [0]: where the points start in the table, and 65536 times the scale that glyphs were drawn for
uniform ivec4 sm_draw[2];

out vec2 sm_v_texel; // from the quad's top left
flat out vec4 sm_v_glyph; // its size, and its place in the atlas; a negative place is a plate
flat out float sm_v_texels_per_pixel; // not 1 where a recording is played at another scale

void main() {
    int row = 2 * (gl_VertexID >> 2);
    vec4 box = uintBitsToFloat(sm_table(row)), more = uintBitsToFloat(sm_table(row + 1));
    vec4 point = uintBitsToFloat(sm_table(sm_draw[0].x + int(more.z)));
    vec4 clip = sm_annotation_project(point.xyz);
    sm_v_texels_per_pixel = float(sm_draw[0].y) / 65536.0 / sm_viewport.z;
    sm_v_texel = sm_corner() * box.zw;
    sm_v_glyph = vec4(box.zw, more.xy);
    // On whole pixels, so that glyphs stay sharp. The bias keeps a centred point from wavering.
    vec2 anchor = floor((clip.xy / clip.z * vec2(0.5, -0.5) + 0.5) * sm_viewport.xy + 0.51);
    vec2 unit = (anchor + (box.xy + sm_v_texel) / sm_v_texels_per_pixel) / sm_viewport.xy;
    bool is_seen = point.w > 0.5 && clip.z > 0.0 && max(abs(clip.x), abs(clip.y)) < 50.0 * clip.z;
    gl_Position = is_seen ? vec4(2.0 * unit.x - 1.0, 1.0 - 2.0 * unit.y, 0.0, 1.0) : sm_nowhere;
}
