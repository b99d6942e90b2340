// Looks a pixel of a lens up in one of its faces. See planning/lenses/warp.py.
#include "common.glsl"
uniform sampler2D sm_picture;
uniform ivec4 sm_draw[2]; // [0]: the table's left, bottom and width, and its bits of fraction
layout(location = 0) out vec4 sm_out_color;

#if defined(SM_SMOOTH) || defined(SM_NEAREST)
uniform usampler2D sm_list;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy) - sm_draw[0].xy, size = textureSize(sm_picture, 0);
    uint word = texelFetch(sm_list, sm_texel(pixel.y * sm_draw[0].z + pixel.x), 0).r;
    ivec2 place = ivec2(word & 65535u, word >> 16);
#ifdef SM_NEAREST
    // The very texel that ids and depth come from.
    if (word == 0xFFFFFFFFu) discard;
    place >>= sm_draw[0].w;
    sm_out_color = texelFetch(sm_picture, ivec2(place.x, size.y - 1 - place.y), 0);
#else
    vec2 at = (vec2(place) + 0.5) / float(1 << sm_draw[0].w);
    at.y = float(size.y) - at.y;
    vec2 x = dFdx(at), y = dFdy(at);
    if (word == 0xFFFFFFFFu) discard;
    if (dot(x, x) + dot(y, y) > 400.0) { // the next pixel belongs to another face
        x = vec2(2.0, 0.0);
        y = x.yx;
    }
    // Four filtered taps on a turned square, which together spread as widely as the pixel does.
    vec2 scale = 1.0 / vec2(size), a = 0.25 * x + 0.1 * y, b = 0.25 * y - 0.1 * x;
    sm_out_color = 0.25 * (
        textureLod(sm_picture, (at + a) * scale, 0.0) + textureLod(sm_picture, (at - a) * scale, 0.0)
        + textureLod(sm_picture, (at + b) * scale, 0.0) + textureLod(sm_picture, (at - b) * scale, 0.0));
#endif
}
#else
void main() {
    sm_out_color = texelFetch(sm_picture, ivec2(gl_FragCoord.xy) - sm_draw[0].xy, 0);
}
#endif
