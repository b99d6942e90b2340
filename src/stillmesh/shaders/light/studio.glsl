// What physical materials reflect where the lighting has no environment.

// A studio made of a bright sky, a dark floor and two soft boxes, blurred by roughness. Its mean
// is about 1, so it is as bright as the ambient light that scales it.
float sm_studio(vec3 direction, float roughness) {
    float blur = 0.02 + 1.2 * roughness * roughness;
    vec3 up = sm_up.xyz;
    vec3 side = sm_unit(cross(up, abs(up.z) < 0.9 ? vec3(0.0, 0.0, 1.0) : vec3(0.0, -1.0, 0.0)));
    vec3 d = direction * mat3(side, up, cross(side, up));
    float sky = mix(0.5 + 0.25 * d.y, 1.35 - 0.3 * d.y, smoothstep(-blur, blur, d.y));
    float key = smoothstep(0.9 - blur, 0.9 + 0.4 * blur, dot(d, vec3(-0.62, 0.5, 0.6)));
    float rim = smoothstep(0.93 - blur, 0.93 + 0.4 * blur, dot(d, vec3(0.8, 0.33, -0.5)));
    return sky + (3.5 * key + 2.5 * rim) / (1.0 + 4.0 * blur);
}
