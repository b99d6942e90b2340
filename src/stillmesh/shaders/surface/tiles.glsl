// Drawing many views into the tiles of one target. Only native hosts do: WebGL2 has no
// gl_ClipDistance.
//
// Each view has 19 texels: the scale and offset of its tile; how far past its edges to clip; and
// the members of the uniform blocks that may differ between views. See planning/tiling/views.py.
uniform usampler2D sm_views;

#ifdef SM_OWN_CAMERAS
#define sm_clip sm_view_clip
vec4 sm_view_clip[4];
#endif

vec4 sm_view_texel(int view, int index) {
    return uintBitsToFloat(texelFetch(sm_views, sm_texel(view * 19 + index), 0));
}

void sm_load_view(int view) {
#ifdef SM_SHADOW_TAPS
    sm_v_view = float(view);
#endif
#ifdef SM_OWN_CAMERAS
    for (int column = 0; column < 4; column++) sm_clip[column] = sm_view_texel(view, 2 + column);
    sm_eye = sm_view_texel(view, 6);
    sm_forward = sm_view_texel(view, 7);
    sm_up = sm_view_texel(view, 8);
    sm_depth = sm_view_texel(view, 9);
#endif
#ifdef SM_OWN_SUNS
    for (int k = 0; k < SM_OWN_SUNS; k++) {
        sm_sun_directions[k] = sm_view_texel(view, 10 + k);
        sm_sun_colors[k] = sm_view_texel(view, 14 + k);
    }
    sm_ambient = sm_view_texel(view, 18);
#endif
}

vec4 sm_into_tile(vec4 clip, int view) {
    vec4 tile = sm_view_texel(view, 0);
#ifdef SM_CLIPPED
    vec2 edge = sm_view_texel(view, 1).xy * clip.w;
    gl_ClipDistance[0] = edge.x + clip.x;
    gl_ClipDistance[1] = edge.x - clip.x;
    gl_ClipDistance[2] = edge.y + clip.y;
    gl_ClipDistance[3] = edge.y - clip.y;
#endif
    return vec4(clip.xy * tile.xy + clip.w * tile.zw, clip.zw);
}
