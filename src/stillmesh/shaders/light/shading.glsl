// Shading. An intensity of 1 shows a matte surface that faces the light at its own colour.
#ifdef SM_SHADOW_TAPS
#include "light/shadow.glsl"
#endif
#include "light/local_shadows.glsl" if LAMPS
#include "light/environment.glsl" if ENVIRONMENT
#include "light/layers.glsl" if LAYERS

#ifdef SM_CATCHER
float sm_shadow_strength = 1.0;
#define sm_shadowed(light) mix(1.0, light, sm_shadow_strength)
#else
#define sm_shadowed(light) light
#endif

#ifndef SM_LAYERS
// The share of light arriving from `l` that leaves towards `view`.
vec3 sm_reflect(Surface s, vec3 view, vec3 l) {
    float nl = max(dot(s.normal, l), 0.0);
#ifdef SM_PHYSICAL
    // glTF's model: GGX, height-correlated Smith visibility and Schlick's Fresnel term.
    vec3 halfway = sm_unit(l + view);
    float nv = max(dot(s.normal, view), 1e-4), nh = max(dot(s.normal, halfway), 0.0);
    float alpha = max(s.roughness * s.roughness, 0.005), a2 = alpha * alpha;
    float spread = nh * nh * (a2 - 1.0) + 1.0;
    float hidden = nl * sqrt(nv * nv * (1.0 - a2) + a2) + nv * sqrt(nl * nl * (1.0 - a2) + a2);
    float highlight = a2 / (spread * spread) * 0.5 / max(hidden, 1e-6);
    float grazing = pow(clamp(1.0 - dot(view, halfway), 0.0, 1.0), 5.0);
    vec3 dielectric = mix(s.color.rgb, vec3(highlight), mix(0.04, 1.0, grazing));
    vec3 metal = mix(s.color.rgb, vec3(1.0), grazing) * highlight;
    vec3 total = mix(dielectric, metal, s.metallic);
#ifdef SM_SHEEN
    // Upright fibres: the "Charlie" distribution with Ashikhmin's visibility.
    float fibres = (1.0 + 0.5 / alpha) * pow(max(1.0 - nh * nh, 1e-6), 0.5 / alpha);
    total += sm_sheen.rgb * fibres / (4.0 * (nl + nv - nl * nv));
#endif
    return total * nl;
#else
    return s.color.rgb * nl;
#endif
}
#endif

#ifdef SM_PHYSICAL
// A studio made of a bright sky, a dark floor and two soft boxes, blurred by roughness. Its mean
// is about 1, so it is as bright as the ambient light that scales it.
float sm_environment(vec3 direction, float roughness) {
    float blur = 0.02 + 1.2 * roughness * roughness;
    vec3 up = sm_up.xyz;
    vec3 side = sm_unit(cross(up, abs(up.z) < 0.9 ? vec3(0.0, 0.0, 1.0) : vec3(0.0, -1.0, 0.0)));
    vec3 d = direction * mat3(side, up, cross(side, up));
    float sky = mix(0.5 + 0.25 * d.y, 1.35 - 0.3 * d.y, smoothstep(-blur, blur, d.y));
    float key = smoothstep(0.9 - blur, 0.9 + 0.4 * blur, dot(d, vec3(-0.62, 0.5, 0.6)));
    float rim = smoothstep(0.93 - blur, 0.93 + 0.4 * blur, dot(d, vec3(0.8, 0.33, -0.5)));
    return sky + (3.5 * key + 2.5 * rim) / (1.0 + 4.0 * blur);
}

#include "light/surroundings.glsl" if SURROUNDINGS
#ifndef SM_SURROUNDINGS
vec3 sm_surroundings(Surface s, vec3 view) {
    float grazing = pow(clamp(1.0 - dot(s.normal, view), 0.0, 1.0), 5.0);
    vec3 facing = mix(vec3(0.04), s.color.rgb, s.metallic);
    vec3 mirror = mix(facing, max(facing, vec3(1.0 - s.roughness)), grazing);
    vec3 seen = sm_unit(mix(reflect(-view, s.normal), s.normal, s.roughness * s.roughness));
    vec3 matte = s.color.rgb * (1.0 - s.metallic) * (1.0 - mirror);
#ifdef SM_SHEEN
    matte += sm_sheen.rgb * mix(0.2, 0.7, pow(grazing, 0.4)); // about that lobe over the whole sky
#endif
    return matte + mirror * sm_environment(seen, s.roughness);
}
#endif
#endif

#ifdef SM_LOCAL_LIGHTS
// A light is three texels: position and 1 / range squared; colour and cone offset; cone axis.
uniform usampler2D sm_lights;
// For each cell, where its list starts, above ten bits for its length; then the lists.
uniform usampler2D sm_light_grid;

int sm_grid_word(int index) {
    return int(texelFetch(sm_light_grid, sm_texel(index), 0).r);
}

vec4 sm_light_texel(int index) {
    return uintBitsToFloat(texelFetch(sm_lights, sm_texel(index), 0));
}

vec3 sm_local_light(Surface s, vec3 view, vec3 position, vec3 smooth_normal) {
    vec3 point = position - sm_grid_corner.xyz, total = vec3(0.0);
    vec3 size = sm_grid_size.xyz;
    vec3 cell = clamp(floor(point * sm_grid_corner.w), vec3(0.0), size - 1.0);
    int number = int(cell.x + size.x * (cell.y + size.y * cell.z));
    int head = sm_grid_word(number), end = (head >> 10) + (head & 1023);
    for (int entry = head >> 10; entry < end; entry++) {
        int at = 3 * sm_grid_word(entry);
        vec4 place = sm_light_texel(at), color = sm_light_texel(at + 1);
        vec3 offset = place.xyz - point, l = sm_unit(offset);
        float falloff = max(1.0 - dot(offset, offset) * place.w, 0.0);
        float cone = clamp(color.w - dot(l, sm_light_texel(at + 2).xyz), 0.0, 1.0);
#ifdef SM_LAMPS
        color.rgb *= sm_shadowed(sm_lamplight(sm_grid_word(entry), -offset, smooth_normal));
#endif
        total += sm_reflect(s, view, l) * color.rgb * (falloff * falloff * cone * cone);
    }
    return total;
}
#endif

vec3 sm_shade(Surface s, vec3 relative, vec3 smooth_normal, float occlusion) {
    vec3 view = s.view;
#ifdef SM_SURROUNDINGS
    vec3 total = sm_surroundings(s, view) * occlusion;
#elif defined(SM_ENVIRONMENT)
    vec3 total = s.color.rgb * sm_irradiance(s.normal) * occlusion;
#elif defined(SM_PHYSICAL)
    vec3 total = sm_surroundings(s, view) * sm_ambient.rgb * occlusion;
#else
    vec3 total = s.color.rgb * sm_ambient.rgb * occlusion;
#endif
    for (int k = 0; k < SM_SUNS; k++) {
        vec3 light = sm_reflect(s, view, sm_sun_direction(k)) * sm_sun_colors[k].rgb;
#ifdef SM_SHADOW_TAPS
        if (k == 0) light *= sm_shadowed(sm_sunlight(relative + sm_eye.xyz, smooth_normal));
#endif
        total += light;
    }
#ifdef SM_LOCAL_LIGHTS
    total += sm_local_light(s, view, relative + sm_eye.xyz, smooth_normal);
#endif
    return total;
}

#ifdef SM_CATCHER
// The share of its light that a white matte surface loses to shadows and occlusion.
float sm_caught_shadow(Surface s, vec3 relative, vec3 smooth_normal, float occlusion) {
    s.color = vec4(1.0);
    float shaded = dot(sm_shade(s, relative, smooth_normal, occlusion), vec3(1.0));
    sm_shadow_strength = 0.0;
    float unshaded = dot(sm_shade(s, relative, smooth_normal, 1.0), vec3(1.0));
    return clamp((unshaded - shaded) / max(unshaded, 1e-6), 0.0, 1.0);
}
#endif
