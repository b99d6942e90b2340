// How far a vertex lay from here in the previous frame. Each row has four texels: the columns of
// its previous transform, and the change of its translation. See planning/lenses/motion.py.
uniform usampler2D sm_views;

// `rest`, `posed` and `hooked` are the vertex as stored, once deformed, and after any hook.
vec4 sm_motion(sm_Instance instance, vec3 rest, vec3 posed, vec3 hooked) {
    int at = 4 * (instance.at / sm_draw[1].y);
    mat4 before;
    for (int k = 0; k < 4; k++) before[k] = uintBitsToFloat(texelFetch(sm_views, sm_texel(at + k), 0));
#if defined(SM_SKIN) || defined(SM_MORPH)
    vec3 normal = vec3(1.0);
    if (before[0].w >= 0.0) sm_deform(int(before[0].w), rest, normal);
#endif
    mat3 now;
    sm_placement(instance, now);
    vec3 motion = mat3(before) * (rest - posed + hooked) - now * hooked + before[3].xyz;
    return vec4(motion, before[3].w);
}
