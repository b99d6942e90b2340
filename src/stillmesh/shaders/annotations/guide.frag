#include "annotations/shared.glsl"

in vec4 sm_v_color;
in vec3 sm_v_place;
flat in vec2 sm_v_size;
layout(location = 0) out vec4 sm_out_color;

void main() {
    float radius = sm_v_size.y, beyond = sm_v_place.x - clamp(sm_v_place.x, 0.0, sm_v_size.x);
    if (beyond != 0.0 && radius > 1.25 && length(vec2(beyond, sm_v_place.y)) > radius) discard;
    float depth = sm_eye.w > 0.5 ? sm_v_place.z : 1.0 / max(sm_v_place.z, 1e-30);
    // It is flat on the screen, so without a lift it would sink into a surface that it lies on.
    float lift = (2.0 * radius + 2.0) * sm_pixel_size(depth);
    gl_FragDepth = sm_annotation_depth(depth - (sm_eye.w > 0.5 ? lift : min(lift, 0.05 * depth)));
    sm_out_color = vec4(sm_v_color.rgb * sm_v_color.a, sm_v_color.a);
}
