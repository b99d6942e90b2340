// Every global name starts with sm_, to stay clear of those in users' hooks.
#include "layout"

// The sRGB curve to within a twentieth of an 8-bit step. A software driver is slow at pow().
vec3 sm_to_linear(vec3 c) {
    vec3 dip = (((-0.0731221 * c + 0.2012079) * c - 0.438928) * c - 0.9674995) * c + 0.0009629;
    return mix(c + (1.0 - c) * dip, c * (1.0 / 12.92), lessThanEqual(c, vec3(0.04045)));
}

vec3 sm_unit(vec3 v) {
    return v * inversesqrt(max(dot(v, v), 1e-30));
}

// Towards a sun. In a recording, one that follows the camera is given in the camera's space.
#ifdef SM_STEERED_SUNS
vec3 sm_sun_direction(int k) {
    if (sm_sun_directions[k].w > 0.5) {
        mat3 rows = transpose(mat3(sm_clip[0].xyz, sm_clip[1].xyz, sm_clip[2].xyz));
        return mat3(sm_unit(rows[0]), sm_unit(rows[1]), -sm_forward.xyz) * sm_sun_directions[k].xyz;
    }
    return sm_sun_directions[k].xyz;
}
#else
#define sm_sun_direction(k) sm_sun_directions[k].xyz // a macro, since tiles redefine the array
#endif

float sm_largest(vec3 v) {
    v = abs(v);
    return max(max(v.x, v.y), max(v.z, 1e-37));
}

#ifdef SM_WIDTH_BITS
// Data textures are read as flat arrays.
ivec2 sm_texel(int index) {
    return ivec2(index & ((1 << SM_WIDTH_BITS) - 1), index >> SM_WIDTH_BITS);
}
#endif
