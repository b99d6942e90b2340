// glTF's material extensions: what they come to at a fragment, and how they reflect one light.
#include "layout/Layers"

struct sm_LayerValues {
    vec3 facing; // a non-metal's reflectance at normal incidence
    float specular;
    float transmission;
    float ior;
    float thickness;
    float dispersion;
    vec3 absorption;
    vec3 through; // the share of what lies behind that reaches the eye, before absorption
    float coat; // the share of light that the clear coat reflects towards the eye
    float coat_roughness;
    vec3 coat_normal;
    vec3 sheen;
    float sheen_roughness;
    float sheen_albedo;
    float under_sheen;
    float iridescence;
    vec3 film_on_dielectric;
    vec3 film_on_metal;
    float anisotropy;
    vec3 stretch; // the direction that highlights stretch in
};
sm_LayerValues sm_layers;

float sm_alpha(float roughness) {
    return max(roughness * roughness, 0.005);
}

// GGX with height-correlated Smith visibility, times pi and n.l.
float sm_highlight(vec3 normal, vec3 view, vec3 l, float alpha) {
    float nl = max(dot(normal, l), 0.0), nv = max(dot(normal, view), 1e-4);
    float nh = max(dot(normal, sm_unit(l + view)), 0.0), a2 = alpha * alpha;
    float spread = nh * nh * (a2 - 1.0) + 1.0;
    float hidden = nl * sqrt(nv * nv * (1.0 - a2) + a2) + nv * sqrt(nl * nl * (1.0 - a2) + a2);
    return a2 / (spread * spread) * 0.5 / max(hidden, 1e-6) * nl;
}

float sm_stretched_highlight(vec3 normal, vec3 view, vec3 l, float alpha) {
    mat3 frame = mat3(sm_layers.stretch, cross(normal, sm_layers.stretch), normal);
    vec3 alphas = vec3(mix(alpha, 1.0, sm_layers.anisotropy * sm_layers.anisotropy), alpha, 1.0);
    vec3 v = view * frame, to_light = l * frame, h = sm_unit(v + to_light) / alphas;
    float nl = max(to_light.z, 0.0), nv = max(v.z, 1e-4), spread = max(dot(h, h), 1e-6);
    float hidden = nl * length(v * alphas) + nv * length(to_light * alphas);
    return 0.5 * nl / (alphas.x * alphas.y * spread * spread * max(hidden, 1e-6));
}

// Mixes the thin film into the two reflectances, and into the share of light that enters.
void sm_add_film(inout vec3 dielectric, inout vec3 metal, inout float enters) {
    dielectric = mix(dielectric, sm_layers.film_on_dielectric, sm_layers.iridescence);
    metal = mix(metal, sm_layers.film_on_metal, sm_layers.iridescence);
    enters = mix(enters, 1.0 - sm_largest(sm_layers.film_on_dielectric), sm_layers.iridescence);
}

// The share of light arriving from `l` that leaves towards `view`.
vec3 sm_reflect(Surface s, vec3 view, vec3 l) {
    float nl = max(dot(s.normal, l), 0.0), alpha = sm_alpha(s.roughness);
#ifdef SM_ANISOTROPY
    float highlight = sm_stretched_highlight(s.normal, view, l, alpha);
#else
    float highlight = sm_highlight(s.normal, view, l, alpha);
#endif
    vec3 front = l;
    vec3 inside = s.color.rgb * nl;
#ifdef SM_TRANSMISSION
    // A light behind the surface shows as its mirror image in front would.
    if (nl <= 0.0) front = reflect(l, s.normal);
    float blur = max(alpha * clamp(2.0 * sm_layers.ior - 2.0, 0.0, 1.0), 0.005);
    float passing = nl > 0.0 ? 0.0 : sm_highlight(s.normal, view, front, blur);
    vec3 kept = exp(-sm_layers.absorption * sm_layers.thickness);
    inside = mix(inside, s.color.rgb * kept * passing, sm_layers.transmission);
#endif
    vec3 halfway = sm_unit(front + view);
    float grazing = pow(clamp(1.0 - dot(view, halfway), 0.0, 1.0), 5.0);
    vec3 dielectric = sm_layers.specular * mix(sm_layers.facing, vec3(1.0), grazing);
    vec3 metal = mix(s.color.rgb, vec3(1.0), grazing);
    float enters = 1.0 - sm_largest(dielectric);
#ifdef SM_IRIDESCENCE
    sm_add_film(dielectric, metal, enters);
#endif
    vec3 total = mix(inside * enters + dielectric * highlight, metal * highlight, s.metallic);
#ifdef SM_SHEEN
    float nv = max(dot(s.normal, view), 1e-4), nh = dot(s.normal, halfway);
    float power = 0.5 / sm_alpha(sm_layers.sheen_roughness);
    float fibres = (1.0 + power) * pow(max(1.0 - nh * nh, 1e-6), power);
    total *= sm_layers.under_sheen;
    total += sm_layers.sheen * (fibres * nl / (4.0 * (nl + nv - nl * nv)));
#endif
#ifdef SM_CLEARCOAT
    float gloss = sm_highlight(sm_layers.coat_normal, view, l, sm_alpha(sm_layers.coat_roughness));
    total = mix(total, vec3(gloss), sm_layers.coat);
#endif
    return total;
}
