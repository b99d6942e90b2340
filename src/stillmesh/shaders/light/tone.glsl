// The Khronos PBR Neutral curve: hues are kept, and highlights roll off into white.
vec3 sm_tone_map(vec3 color) {
#ifdef SM_PHYSICAL
    float least = min(color.r, min(color.g, color.b));
    color -= least < 0.08 ? least - 6.25 * least * least : 0.04; // the dielectric's own sheen
#endif
    float peak = max(color.r, max(color.g, color.b));
    if (peak < 0.76) return color;
    float eased = 1.0 - 0.0576 / (peak - 0.52);
    return mix(vec3(eased), color * (eased / peak), 1.0 / (0.15 * (peak - eased) + 1.0));
}

// What blooms: the light beyond white, in its own hue. A cap keeps one pixel from flaring.
vec3 sm_excess(vec3 color) {
    float peak = sm_largest(color);
    return max(color, 0.0) * (clamp(peak - 1.0, 0.0, 32.0) / max(peak, 1.0));
}
