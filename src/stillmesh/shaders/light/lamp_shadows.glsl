// How much of a point or spot light reaches a point. planning/lights/lamps.py lays out the maps.
#include "layout/Lamps"
uniform sampler2DShadow sm_lamp_shadows;

// `ray` runs from the light of this number to the point.
float sm_lamplight(int number, vec3 ray, vec3 normal) {
    vec4 lens = vec4(0.0), right = vec4(0.0), up = vec4(0.0);
    for (int k = 0; k < SM_LAMPS; k++) {
        // The uniform comes second. Mesa 22's lavapipe notes each one that a condition starts with,
        // and overruns its table if that is in the shader's fourth block.
        if (float(number) == sm_lamp_rights[k].w) {
            lens = sm_lamp_lenses[k];
            right = sm_lamp_rights[k];
            up = sm_lamp_ups[k];
        }
    }
    if (lens.x == 0.0) return 1.0;
    float columns = sm_lamp_atlas.x, pixels = sm_lamp_atlas.y, texel = sm_lamp_atlas.z;
    // As for the sun, a step off the surface of a few texels prevents acne.
    float facing = dot(normal, sm_unit(ray)), slope = sqrt(max(1.0 - facing * facing, 0.0));
    ray += normal * (length(ray) * 2.0 / (lens.x * pixels) * (0.7 + 2.1 * slope));
    vec3 seen = ray * mat3(right.xyz, up.xyz, cross(right.xyz, up.xyz));
    float tile = up.w;
    if (lens.w > 1.5) { // a cube, whose faces look along -z, +z, -x, +x, -y and +y
        vec3 size = abs(seen);
        if (size.x > max(size.y, size.z)) { seen = seen.yzx; tile += 2.0; }
        else if (size.y > size.z) { seen = seen.zxy; tile += 4.0; }
        if (seen.z > 0.0) { seen.xz = -seen.xz; tile += 1.0; }
    }
    float distance = max(-seen.z, lens.y), row = floor((tile + 0.5) / columns);
    float depth = lens.z / (lens.z - lens.y) * (1.0 - lens.y / distance) - 2.4e-7;
    vec2 within = clamp(0.5 + 0.5 * lens.x * seen.xy / distance, 1.5 / pixels, 1.0 - 1.5 / pixels);
    vec2 uv = (vec2(tile - row * columns, row) + within) * (pixels * texel);
    float light = 0.0;
    for (int corner = 0; corner < 4; corner++) {
        vec2 offset = vec2(corner & 1, corner >> 1) - 0.5;
        light += textureLod(sm_lamp_shadows, vec3(uv + offset * texel, depth), 0.0);
    }
    return 0.25 * light;
}
