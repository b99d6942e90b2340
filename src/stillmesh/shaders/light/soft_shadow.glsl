// How much of a sun's disc reaches a point: percentage-closer soft shadows (Fernando, 2005).
uniform sampler2D sm_shadow_map;

const float sm_widest_penumbra = 0.08; // its radius, as a share of a cascade

// How far what the sun sees at an offset lies in front of the receiver's plane, in the map's depth.
float sm_blocker(vec3 inside, vec2 offset, vec2 slope, vec2 corner, float tile) {
    float texel = sm_shadow_axes[0].w;
    vec2 uv = clamp((inside.xy + offset) * tile, 0.5 * texel, tile - 0.5 * texel);
    float depth = textureLod(sm_shadow_map, uv + corner, 0.0).r;
    return depth < 1.0 ? inside.z + min(dot(offset, slope), 0.0) - depth : 0.0;
}

float sm_soft_sunlight(int k, vec3 inside, vec3 facing) {
    float tile = sm_shadow_axes[1].w, least = 1.2 * sm_shadow_axes[0].w / tile;
    vec4 scales = sm_cascade_scales[k];
    // The penumbra's radius for each unit of the map's depth, as a share of the cascade.
    float spread = sm_fog_range.z * scales.x / scales.y;
    vec2 slope = -facing.xy / min(facing.z, -0.1) * scales.y / scales.x;
    // Taps lie on a spiral, which is turned differently at each pixel to trade bands for grain.
    float angle = 6.2831853 * fract(52.9829189 * fract(dot(gl_FragCoord.xy, vec2(0.06711056, 0.00583715))));
    vec2 turned = vec2(cos(angle), sin(angle));
    const mat2 golden = mat2(-0.7373689, 0.6754903, -0.6754903, -0.7373689);
    const float taps = float(16 * SM_SHADOW_TAPS);

    float reach = clamp(inside.z * spread, least, sm_widest_penumbra), sum = 0.0, count = 0.0;
    for (float tap = 0.0; tap < taps; tap++) {
        float radius = reach * tap / taps;
        float gap = sm_blocker(inside, turned * radius, slope, scales.zw, tile);
        // Only what lies within the sun's cone can hide any of it.
        float hides = gap > 0.0 && radius <= gap * spread + least + reach / taps ? 1.0 : 0.0;
        sum += gap * hides;
        count += hides;
        turned = golden * turned;
    }
    float radius = clamp(sum / max(count, 1.0) * spread, least, sm_widest_penumbra), light = 0.0;
    for (float tap = 0.5; tap < 2.0 * taps; tap++) {
        vec2 offset = turned * (radius * sqrt(tap / (2.0 * taps)));
        light += sm_blocker(inside, offset, slope, scales.zw, tile) > 0.0 ? 0.0 : 1.0;
        turned = golden * turned;
    }
    return light / (2.0 * taps);
}
