// Ambient occlusion from a picture of depth: how high the horizon stands in a few directions.
// Those differ over each 4 x 4 pixels, and with SM_BLUR this averages them.
#include "common.glsl"
uniform sampler2D sm_picture; // depth
layout(location = 0) out vec4 sm_out_color;

const float sm_reach = 0.12; // as a share of the picture's height

// In the camera's space, with z ahead.
vec3 sm_point(ivec2 pixel) {
    ivec2 size = textureSize(sm_picture, 0);
    float stored = texelFetch(sm_picture, clamp(pixel, ivec2(0), size - 1), 0).r;
    float near = sm_depth.x, far = sm_depth.y;
#ifdef SM_LOG_DEPTH
    float depth = near * exp2(stored / sm_depth.z);
#else
    float depth = sm_eye.w > 0.5 ? mix(near, far, stored) : near * far / mix(far, near, stored);
#endif
    vec2 scale = vec2(
        length(vec3(sm_clip[0].x, sm_clip[1].x, sm_clip[2].x)),
        length(vec3(sm_clip[0].y, sm_clip[1].y, sm_clip[2].y)));
    vec2 across = ((vec2(pixel) + 0.5) / vec2(size) * 2.0 - 1.0) / scale;
    return vec3(sm_eye.w > 0.5 ? across : across * depth, depth);
}

// To a neighbour on whichever side is not across an edge.
vec3 sm_step(ivec2 pixel, ivec2 axis, vec3 point) {
    ivec2 last = textureSize(sm_picture, 0) - 1;
    vec3 ahead = sm_point(pixel + axis) - point, behind = point - sm_point(pixel - axis);
    bool takes_ahead = abs(ahead.z) < abs(behind.z) && all(lessThanEqual(pixel + axis, last));
    return takes_ahead || any(lessThan(pixel, axis)) ? ahead : behind;
}

#ifdef SM_BLUR
uniform sampler2D sm_screen_occlusion;
#endif

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy), size = textureSize(sm_picture, 0);
    sm_out_color = vec4(1.0);
    if (texelFetch(sm_picture, pixel, 0).r >= 1.0) return;
    vec3 point = sm_point(pixel), x = sm_step(pixel, ivec2(1, 0), point), y = sm_step(pixel, ivec2(0, 1), point);
    vec3 normal = sm_unit(cross(y / sm_largest(y), x / sm_largest(x)));
    float magnified = length(vec3(sm_clip[0].y, sm_clip[1].y, sm_clip[2].y));
    float height = 2.0 * (sm_eye.w > 0.5 ? 1.0 : point.z) / magnified; // of the picture, there
    float sum = 0.0;
#ifdef SM_BLUR
    float weights = 0.0;
    for (int row = -2; row <= 2; row++) {
        for (int column = -2; column <= 2; column++) {
            ivec2 other = clamp(pixel + ivec2(column, row), ivec2(0), size - 1);
            float off_plane = abs(dot(sm_point(other) - point, normal)) * float(size.y) / height;
            float weight = (abs(row) == 2 ? 0.5 : 1.0) * (abs(column) == 2 ? 0.5 : 1.0);
            weight *= clamp(2.0 - 0.7 * off_plane, 0.0, 1.0);
            sum += weight * texelFetch(sm_screen_occlusion, other, 0).r;
            weights += weight;
        }
    }
    sm_out_color = vec4(vec3(sum / weights), 1.0);
#else
    float order = float(((pixel.x & 3) * 5 + (pixel.y & 3) * 4) & 15);
    float jitter = fract(order * 0.4375 + 0.03), pixels = max(sm_reach * float(size.y), 4.0);
    for (float turn = 0.0; turn < float(SM_DIRECTIONS); turn++) {
        float angle = 6.2831853 * (turn + order / 16.0) / float(SM_DIRECTIONS), horizon = 0.0;
        vec2 direction = vec2(cos(angle), sin(angle));
        for (float tap = 0.0; tap < 5.0; tap++) {
            float share = (tap + jitter) / 5.0;
            ivec2 other = pixel + ivec2(round(direction * (1.5 + pixels * share * share)));
            vec3 offset = (sm_point(other) - point) / (sm_reach * height);
            float rise = max(dot(sm_unit(offset), normal) - 0.08, 0.0) / 0.92;
            bool is_seen = other == clamp(other, ivec2(0), size - 1);
            is_seen = is_seen && texelFetch(sm_picture, clamp(other, ivec2(0), size - 1), 0).r < 1.0;
            horizon = max(horizon, is_seen ? rise * max(1.0 - dot(offset, offset) / 4.0, 0.0) : 0.0);
        }
        sum += horizon;
    }
    sm_out_color = vec4(vec3(max(1.0 - 1.3 * sum / float(SM_DIRECTIONS), 0.0)), 1.0);
#endif
}
