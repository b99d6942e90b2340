// Depth peeling: whether a blended fragment lies between the depths of two layers.
#include "layout/Peeling"
uniform sampler2D sm_nearer_layer;
uniform sampler2D sm_farther_layer;

bool sm_is_in_layer(float depth) {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    // A surface's depth differs a little between passes, the more the steeper it is.
    depth -= 2.4e-7 + 0.05 * fwidth(depth);
    bool is_behind = sm_layer_bounds.x < 0.5 || depth > texelFetch(sm_nearer_layer, pixel, 0).r;
#ifdef SM_COLOR_PASS
    return is_behind && (sm_layer_bounds.y < 0.5 || depth <= texelFetch(sm_farther_layer, pixel, 0).r);
#else
    return is_behind;
#endif
}
