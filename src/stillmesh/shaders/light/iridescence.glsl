// The reflectance of a thin film (Belcour and Barla, 2017), as KHR_materials_iridescence gives it.

// The eye's response to interference over a difference in path, in nanometres, as linear sRGB.
vec3 sm_interference(float path, vec3 shift) {
    float phase = 6.2831853e-3 * path; // wave numbers below are per micrometre
    vec3 peaks = vec3(1.6810, 1.7953, 2.2084), variances = vec3(4.3278e-3, 9.3046e-3, 6.6121e-3);
    vec3 xyz = vec3(0.84659, 1.00022, 1.00112) * cos(peaks * phase + shift);
    xyz *= exp(-phase * phase * variances);
    xyz.x += 0.15387 * cos(2.2399 * phase + shift.x) * exp(-4.5282e-3 * phase * phase);
    return mat3(
        3.2404542, -0.9692660, 0.0556434,
        -1.5371385, 1.8760108, -0.2040259,
        -0.4985314, 0.0415560, 1.0572252) * xyz;
}

vec3 sm_thin_film(float ior, float thickness, float nv, vec3 facing) {
    ior = mix(1.0, ior, smoothstep(0.0, 0.03, thickness)); // a film of no thickness is no film
    float inner = sqrt(max(1.0 - (1.0 - nv * nv) / (ior * ior), 0.0));
    float top = (ior - 1.0) / (ior + 1.0);
    top = mix(top * top, 1.0, pow(1.0 - nv, 5.0));
    vec3 root = sqrt(clamp(facing, 0.0, 0.9999)), base_ior = (1.0 + root) / (1.0 - root);
    vec3 bottom = (base_ior - ior) / (base_ior + ior);
    bottom = mix(bottom * bottom, vec3(1.0), pow(max(1.0 - inner, 0.0), 5.0));
    vec3 shift = 3.14159265 * (1.0 + vec3(lessThan(base_ior, vec3(ior))));
    vec3 both = clamp(top * bottom, 1e-5, 0.9999);
    vec3 inside = (1.0 - top) * (1.0 - top) * bottom / (1.0 - both);
    vec3 total = top + inside, term = inside - (1.0 - top);
    for (float order = 1.0; order < 2.5; order++) {
        term *= sqrt(both);
        total += 2.0 * term * sm_interference(order * 2.0 * ior * thickness * inner, order * shift);
    }
    return max(total, 0.0);
}
