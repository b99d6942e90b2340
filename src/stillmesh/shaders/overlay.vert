// 2D quads in pixels from the top left. The slot is 0 for a shape, 1 for a glyph, and then images.
#include "common.glsl"

SM_AT_POSITION in vec3 sm_a_position; // z is a shape's corner radius
SM_AT_COLOR in vec4 sm_a_color;
SM_AT_SLOT in uint sm_a_slot;
SM_AT_UVS in vec4 sm_a_uvs; // texels or uv; for a shape, the offset from its centre and its half size
uniform ivec4 sm_draw[2]; // [0]: width and height of the picture

out vec2 sm_v_uv;
flat out vec4 sm_v_color;
flat out vec4 sm_v_shape;

void main() {
    vec2 unit = sm_a_position.xy / vec2(sm_draw[0].xy);
    gl_Position = vec4(2.0 * unit.x - 1.0, 1.0 - 2.0 * unit.y, 0.0, 1.0);
    sm_v_uv = sm_a_uvs.xy;
    sm_v_color = vec4(sm_to_linear(sm_a_color.rgb), sm_a_color.a);
    sm_v_shape = vec4(sm_a_uvs.zw, sm_a_position.z, float(sm_a_slot));
}
