#include "common.glsl"

// Clip x, y and w of a point from the view's origin; and its depth along the view axis.
vec4 sm_annotation_project(vec3 point) {
    vec3 relative = point - sm_eye.xyz;
    vec4 clip = mat4(sm_clip[0], sm_clip[1], sm_clip[2], sm_clip[3]) * vec4(relative, 1.0);
    return vec4(clip.xyw, dot(relative, sm_forward.xyz));
}

// What the depth buffer holds for a surface at that depth, clamped to the near and far planes.
float sm_annotation_depth(float depth) {
    float near = sm_depth.x, far = sm_depth.y;
    depth = clamp(depth, near, far);
#if SM_LOG_DEPTH
    float stored = log2(depth / near) * sm_depth.z;
#else
    float stored = (depth - near) / (far - near) * (sm_eye.w > 0.5 ? 1.0 : far / depth);
#endif
    return clamp(stored - 4e-7, 0.0, 1.0); // a few steps nearer, against rounding
}

// How much of the world a pixel covers at a depth.
float sm_pixel_size(float depth) {
    float magnified = length(vec3(sm_clip[0].y, sm_clip[1].y, sm_clip[2].y)) * sm_viewport.y * 0.5;
    return (sm_eye.w > 0.5 ? 1.0 : depth) / magnified;
}
