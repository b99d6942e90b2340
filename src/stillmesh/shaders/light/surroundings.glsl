// The light from all around, under an environment or on a material with layers.
#ifndef SM_ENVIRONMENT
vec3 sm_radiance(vec3 direction, float roughness) {
    return sm_studio(direction, roughness) * sm_ambient.rgb;
}
#define sm_irradiance(normal) sm_ambient.rgb
#define sm_sheen_radiance(direction, roughness) sm_ambient.rgb
#endif

// The share of even light that the specular lobe reflects.
vec3 sm_specular_albedo(vec3 facing, float strength, float nv, float roughness) {
    vec3 fresnel = mix(facing, max(facing, vec3(1.0 - roughness)), pow(1.0 - nv, 5.0));
#ifdef SM_ENVIRONMENT
    // What one bounce between the facets loses, further ones give back (Fdez-Aguera, 2019).
    vec2 terms = sm_albedos(nv, roughness).xy;
    vec3 mean = strength * (facing + (1.0 - facing) / 21.0);
    return strength * (fresnel * terms.x + terms.y) / (1.0 - mean * (1.0 - terms.x - terms.y));
#else
    return strength * fresnel;
#endif
}

// Where the normal turns far within a pixel, a sharp reflection of a small light would sparkle.
vec3 sm_mirrored(vec3 view, vec3 normal, float roughness) {
    vec3 x = dFdx(normal), y = dFdy(normal);
    float turn = min(0.02 * (dot(x, x) + dot(y, y)), 0.004), alpha = roughness * roughness;
    return sm_radiance(reflect(-view, normal), min(sqrt(sqrt(alpha * alpha + turn)), 1.0));
}

vec3 sm_surroundings(Surface s, vec3 view) {
    float nv = clamp(dot(s.normal, view), 0.0, 1.0);
    vec3 bent = s.normal;
#ifdef SM_ANISOTROPY
    // The normal leans as if the surface were made of threads that lie across the highlight.
    vec3 thread = cross(s.normal, sm_layers.stretch);
    float evenness = pow(1.0 - sm_layers.anisotropy * (1.0 - s.roughness), 4.0);
    bent = sm_unit(mix(sm_unit(cross(cross(thread, view), thread)), s.normal, evenness));
#endif
    vec3 seen = sm_mirrored(view, bent, s.roughness);
#ifdef SM_LAYERS
    vec3 dielectric = sm_specular_albedo(sm_layers.facing, sm_layers.specular, nv, s.roughness);
#else
    vec3 dielectric = sm_specular_albedo(vec3(0.04), 1.0, nv, s.roughness);
#endif
    vec3 metal = sm_specular_albedo(s.color.rgb, 1.0, nv, s.roughness);
    float enters = 1.0 - sm_largest(dielectric);
#ifdef SM_IRIDESCENCE
    sm_add_film(dielectric, metal, enters);
#endif
    vec3 inside = s.color.rgb * (enters * (1.0 - s.metallic));
#ifdef SM_TRANSMISSION
    sm_layers.through = inside * (sm_layers.transmission * sm_layers.under_sheen * (1.0 - sm_layers.coat));
    inside *= 1.0 - sm_layers.transmission;
#endif
    vec3 total = inside * sm_irradiance(s.normal) + mix(dielectric, metal, s.metallic) * seen;
#ifdef SM_SHEEN_LAYER
    vec3 glow = sm_sheen_radiance(reflect(-view, s.normal), sm_layers.sheen_roughness);
    total = total * sm_layers.under_sheen + sm_layers.sheen * sm_layers.sheen_albedo * glow;
#elif defined(SM_SHEEN) && defined(SM_ENVIRONMENT)
    vec3 sheen = sm_sheen.rgb * sm_albedos(nv, s.roughness).z;
    total *= 1.0 - sm_largest(sheen);
    total += sheen * sm_sheen_radiance(reflect(-view, s.normal), s.roughness);
#elif defined(SM_SHEEN)
    total += sm_sheen.rgb * sm_ambient.rgb * mix(0.2, 0.7, pow(1.0 - nv, 2.0));
#endif
#ifdef SM_CLEARCOAT
    total = mix(total, sm_mirrored(view, sm_layers.coat_normal, sm_layers.coat_roughness), sm_layers.coat);
#endif
    return total;
}
