// An environment as the background.
#include "common.glsl"
#include "light/environment.glsl"
#define SM_PHYSICAL // so that it is tone mapped as a mirror's image of it is
#include "light/tone.glsl"
uniform sampler2D sm_picture; // the panorama at its full size
in vec2 sm_v_uv;
layout(location = 0) out vec4 sm_out_color;

// A tile has few texels, which a cubic B-spline of four linear reads hides.
vec3 sm_smooth_tile(float tile, vec2 uv) {
    vec2 size = sm_tile_width(tile) * vec2(1.0, 0.5), at = uv * size - 0.5, f = fract(at), g = 1.0 - f;
    vec2 first = g * g * g / 6.0, last = f * f * f / 6.0;
    vec2 upper = last + 2.0 / 3.0 - g * g * (1.0 - 0.5 * g);
    vec2 low = (at - f + 0.5 - first / (1.0 - upper)) / size, high = (at - f + 1.5 + last / upper) / size;
    low.x = fract(low.x);
    high.x = fract(high.x);
    return mix(
        mix(sm_tile(tile, low), sm_tile(tile, vec2(high.x, low.y)), upper.x),
        mix(sm_tile(tile, vec2(low.x, high.y)), sm_tile(tile, high), upper.x), upper.y);
}

void main() {
    vec3 direction = sm_forward.xyz;
    if (sm_eye.w < 0.5) {
        mat3 rows = transpose(mat3(sm_clip[0].xyw, sm_clip[1].xyw, sm_clip[2].xyw));
        vec2 ndc = 2.0 * sm_v_uv - 1.0;
        direction = sm_unit(cross(rows[1] - ndc.y * rows[2], rows[0] - ndc.x * rows[2]));
    }
    vec2 uv = sm_panorama_uv(direction);
    vec3 color = textureLod(sm_picture, uv, 0.0).rgb * sm_panorama_light.x;
#ifdef SM_BLURRED
    float level = 8.0 * sm_panorama_light.y, tile = min(floor(level), 7.0);
    if (tile > 0.5) color = sm_smooth_tile(tile, uv);
    color = mix(color, sm_smooth_tile(tile + 1.0, uv), level - tile);
#endif
#ifdef SM_TONE_MAP
    color = sm_tone_map(color);
#endif
#ifdef SM_GLOW
    color = sm_excess(color);
#endif
    sm_out_color = vec4(color, 1.0);
}
