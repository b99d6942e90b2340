// White text on a dark plate, which reads on any background.
#include "common.glsl"

in vec2 sm_v_texel;
flat in vec4 sm_v_glyph;
flat in float sm_v_texels_per_pixel;
layout(location = 0) out vec4 sm_out_color;

uniform sampler2D sm_glyphs;

// Glyphs touch one another in the atlas, so this filters by hand and stays within its own.
float sm_ink(vec2 offset) {
    vec2 texel = clamp(sm_v_texel + offset * sm_v_texels_per_pixel, vec2(0.0), sm_v_glyph.xy - 0.5);
    return texelFetch(sm_glyphs, ivec2(texel) + ivec2(sm_v_glyph.zw), 0).r;
}

void main() {
    if (sm_v_glyph.z < 0.0) {
        float radius = 4.0 * sm_viewport.z;
        vec2 from_edge = abs(sm_v_texel - 0.5 * sm_v_glyph.xy) - 0.5 * sm_v_glyph.xy;
        float outside = length(max(from_edge / sm_v_texels_per_pixel + radius, 0.0)) - radius;
        sm_out_color = vec4(0.005, 0.006, 0.009, 1.0) * 0.94 * clamp(0.5 - outside, 0.0, 1.0);
        return;
    }
    float ink = sm_ink(vec2(-0.25)) + sm_ink(vec2(0.25)) + sm_ink(vec2(-0.25, 0.25));
    // Fonts are drawn to be blended in sRGB. In linear light, pale text would look bold.
    sm_out_color = vec4(pow(0.25 * (ink + sm_ink(vec2(0.25, -0.25))), 1.7));
}
