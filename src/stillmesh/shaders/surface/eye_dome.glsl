// Eye-dome lighting: a point is darkened by as much as it lies behind its neighbours on screen.
uniform sampler2D sm_cloud_depth;

// The distance along the view's axis, from a value of the depth buffer.
vec4 sm_view_depths(vec4 depths) {
#ifdef SM_LOG_DEPTH
    return sm_depth.x * exp2(depths / sm_depth.z);
#else
    if (sm_eye.w > 0.5) return sm_depth.x + depths * (sm_depth.y - sm_depth.x);
    return sm_depth.x / (1.0 - depths + depths * (sm_depth.x / sm_depth.y));
#endif
}

float sm_cloud_depth_at(ivec2 step) {
    ivec2 last = textureSize(sm_cloud_depth, 0) - 1;
    return texelFetch(sm_cloud_depth, clamp(ivec2(gl_FragCoord.xy) + step, ivec2(0), last), 0).r;
}

float sm_eye_dome_shade(float depth) {
    int reach = int(max(1.5, 0.5 * sm_v_stroke.x / sm_viewport.z) * sm_viewport.z + 0.5);
    vec4 around = sm_view_depths(vec4(
        sm_cloud_depth_at(ivec2(reach, 0)), sm_cloud_depth_at(ivec2(-reach, 0)),
        sm_cloud_depth_at(ivec2(0, reach)), sm_cloud_depth_at(ivec2(0, -reach))));
    float own = sm_view_depths(vec4(depth)).x;
    // As slopes, so that the look depends on neither the cloud's units nor the picture's size.
    float magnified = length(vec3(sm_clip[0].y, sm_clip[1].y, sm_clip[2].y)) * sm_viewport.y * 0.5;
    float apart = float(reach) / magnified * (sm_eye.w > 0.5 ? 1.0 : own);
    vec4 slopes = max(own - around, 0.0) / apart;
    // The logarithm keeps gentle relief visible without turning foliage black.
    return exp2(-0.35 * sm_eye_dome.x * dot(log2(1.0 + min(slopes, 64.0)), vec4(1.0)));
}
