// For quads that are rows of a table. See planning/annotations/quads.py.
#include "annotations/shared.glsl"

uniform usampler2D sm_custom0;

const vec4 sm_nowhere = vec4(2.0, 2.0, 2.0, 1.0);

uvec4 sm_table(int index) {
    return texelFetch(sm_custom0, sm_texel(index), 0);
}

vec2 sm_corner() {
    return vec2(gl_VertexID & 1, (gl_VertexID >> 1) & 1);
}
