// Shading. An intensity of 1 shows a matte surface that faces the light at its own colour.
#ifdef SM_SHADOW_TAPS
#include "light/shadow.glsl"
#endif
#include "light/lamp_shadows.glsl" if LAMPS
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
#include "light/studio.glsl"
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
    return matte + mirror * sm_studio(seen, s.roughness);
}
#endif
#endif

#include "light/local_lights.glsl" if LOCAL_LIGHTS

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
