// How much of the sun reaches a point.
#include "light/soft_shadow.glsl" if SOFT_SHADOWS
#ifndef SM_SOFT_SHADOWS
uniform sampler2DShadow sm_shadow_map;
#endif

// The point within cascade `k`, each axis from -0.5 to 0.5.
vec3 sm_in_cascade(int k, vec3 along_axes) {
    return (along_axes - sm_cascade_centers[k].xyz) * sm_cascade_scales[k].xxy;
}

float sm_filtered(sampler2DShadow map, vec2 uv, vec2 texel, float depth) {
    float light = 0.0;
    for (int y = 0; y < SM_SHADOW_TAPS; y++) {
        for (int x = 0; x < SM_SHADOW_TAPS; x++) {
            vec2 offset = vec2(x, y) - 0.5 * float(SM_SHADOW_TAPS - 1);
            light += textureLod(map, vec3(uv + offset * texel, depth), 0.0);
        }
    }
    return light / float(SM_SHADOW_TAPS * SM_SHADOW_TAPS);
}

#ifdef SM_TILES
// The casters that differ between views are in a window of the cascade, with a map for each view.
uniform sampler2DShadow sm_shadow_windows;
layout(std140) uniform sm_Windows {
    vec4 sm_window_bounds[4]; // the lowest and highest texels of the cascade that it serves
    vec4 sm_window_places[4]; // from those to the texels of the first map, then between maps
    vec4 sm_window_columns;
};

// `light` is what the atlas gave for `spot`, which is in texels of cascade `k`.
float sm_in_window(int k, vec2 spot, float depth, float light) {
    vec4 bounds = sm_window_bounds[k], place = sm_window_places[k];
    if (any(lessThan(spot, bounds.xy)) || any(greaterThanEqual(spot, bounds.zw))) return light;
    float row = floor((sm_v_view + 0.5) / sm_window_columns[k]);
    vec2 cell = vec2(sm_v_view - row * sm_window_columns[k], row);
    vec2 texel = 1.0 / vec2(textureSize(sm_shadow_windows, 0));
    vec2 uv = (spot + place.xy + cell * place.zw) * texel;
    return min(light, sm_filtered(sm_shadow_windows, uv, texel, depth));
}
#endif

float sm_sunlight(vec3 position, vec3 normal) {
    mat3 axes = mat3(sm_shadow_axes[0].xyz, sm_shadow_axes[1].xyz, sm_shadow_axes[2].xyz);
    vec3 point = position * axes, facing = normal * axes;
    float texel = sm_shadow_axes[0].w, tile = sm_shadow_axes[1].w;
    int last = int(sm_shadow_axes[2].w) - 1;
    float rim = 0.5 - 6.0 * texel / tile; // room for the offset and the filter

    int k = 0;
    float reach = 1.0;
    for (int next = 3; next >= 0; next--) {
        vec3 inside = sm_in_cascade(next, point);
        float distance = max(max(abs(inside.x), abs(inside.y)), inside.z > 0.5 ? 1.0 : 0.0);
#ifdef SM_SOFT_SHADOWS
        if (next < last) distance += sm_widest_penumbra;
#endif
        if (next <= last && distance < rim) {
            k = next;
            reach = distance;
        }
    }

    // Stepping off the surface by as much as the filter can see of its slope prevents acne. The
    // step is measured in texels, so it suits a scene of any size.
    float slope = sqrt(max(1.0 - facing.z * facing.z, 0.0));
    float radius = 0.75 * float(SM_SHADOW_TAPS) + 0.6;
    point += facing * sm_cascade_centers[k].w * (0.5 + radius * slope);
    vec3 inside = sm_in_cascade(k, point) + 0.5;
#ifdef SM_SOFT_SHADOWS
    float light = sm_soft_sunlight(k, inside, facing);
#else
    vec2 uv = inside.xy * tile + sm_cascade_scales[k].zw;
    float light = sm_filtered(sm_shadow_map, uv, vec2(texel), inside.z);
#ifdef SM_TILES
    light = sm_in_window(k, inside.xy * (tile / texel), inside.z, light);
#endif
#endif
#ifdef SM_STEERED_SUNS
    // A recording's shadow map is for the first view, so it fades as the sun turns with the camera.
    light = mix(1.0, light, smoothstep(0.97, 0.999, dot(-sm_sun_direction(0), axes[2])));
#endif
    // Shadows fade out where the last cascade ends.
    return k == last || reach == 1.0 ? mix(light, 1.0, smoothstep(rim - 0.03, rim, reach)) : light;
}
