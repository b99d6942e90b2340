// A segment or a dot, clipped and widened here, since it may lie outside the near and far planes.
#include "annotations/table.glsl"

out vec4 sm_v_color;
out vec3 sm_v_place; // pixels along and across from the start; and depth, or in perspective 1 / depth
flat out vec2 sm_v_size; // length and radius, in pixels

vec4 sm_tint(uint word) {
    vec4 color = vec4((uvec4(word) >> uvec4(0u, 8u, 16u, 24u)) & 255u) / 255.0;
    return vec4(sm_to_linear(color.rgb), color.a);
}

void main() {
    int row = 3 * (gl_VertexID >> 2);
    uvec4 first = sm_table(row), second = sm_table(row + 1);
    vec2 style = uintBitsToFloat(sm_table(row + 2).xy); // its width, and whether it is a dot
    float radius = 0.5 * max(style.x * sm_viewport.z, 1.0);
    vec4 a = sm_annotation_project(uintBitsToFloat(first.xyz));
    vec4 b = sm_annotation_project(uintBitsToFloat(second.xyz));

    // Keep the part within four planes just outside the picture, which is also before the eye.
    vec2 reach = 1.0 + (2.0 * radius + 4.0) / sm_viewport.xy;
    vec4 room_a = reach.xxyy * a.z + vec4(a.x, -a.x, a.y, -a.y);
    vec4 room_b = reach.xxyy * b.z + vec4(b.x, -b.x, b.y, -b.y);
    float from = 0.0, to = 1.0;
    for (int k = 0; k < 4; k++) {
        float cut = room_a[k] / (room_a[k] - room_b[k]);
        if (room_a[k] < 0.0) from = room_b[k] < 0.0 ? 2.0 : max(from, cut);
        else if (room_b[k] < 0.0) to = min(to, cut);
    }
    vec4 start = mix(a, b, from), end = mix(a, b, to);
    gl_Position = sm_nowhere;
    sm_v_color = vec4(0.0);
    sm_v_place = vec3(0.0);
    sm_v_size = vec2(0.0);
    if (from > to || min(start.z, end.z) <= 0.0) return;

    vec2 half_view = 0.5 * sm_viewport.xy, corner = sm_corner();
    vec2 origin = start.xy / start.z * half_view, step = end.xy / end.z * half_view - origin;
    float span = length(step);
    vec2 along = span > 1e-3 ? step / span : vec2(1.0, 0.0);
    float cap = radius > 1.0 || style.y > 0.5 ? radius : 0.0;
    vec2 place = vec2(mix(-cap, span + cap, corner.x), (2.0 * corner.y - 1.0) * radius);
    vec2 pixel = origin + along * place.x + vec2(-along.y, along.x) * place.y;
    gl_Position = vec4(pixel / half_view, 0.0, 1.0);
    float depth = mix(start.w, end.w, corner.x);
    sm_v_place = vec3(place, sm_eye.w > 0.5 ? depth : 1.0 / depth);
    sm_v_size = vec2(span, radius);
    sm_v_color = mix(sm_tint(first.w), sm_tint(second.w), mix(from, to, corner.x));
}
