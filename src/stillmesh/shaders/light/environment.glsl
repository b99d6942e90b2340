// Reading an environment's atlas, whose tiles world/environments/atlas.py describes.
#include "layout/Environment"
uniform sampler2D sm_environment_map;

vec2 sm_panorama_uv(vec3 direction) {
    vec3 d = direction * mat3(sm_panorama_axes[0].xyz, sm_panorama_axes[1].xyz, sm_panorama_axes[2].xyz);
    float around = atan(d.z, d.x + 1e-12); // atan(0, 0) is undefined
    return vec2(0.5 + around * 0.15915494, acos(clamp(d.y, -1.0, 1.0)) * 0.31830989);
}

float sm_tile_width(float tile) {
    return tile < 0.5 ? 1024.0 : tile < 1.5 ? 512.0 : tile < 2.5 ? 256.0 : 128.0;
}

vec3 sm_atlas(vec2 texel) {
    return textureLod(sm_environment_map, texel / vec2(1026.0, 896.0), 0.0).rgb;
}

vec3 sm_tile(float tile, vec2 uv) {
    float width = sm_tile_width(tile), row = step(9.5, tile);
    vec2 corner = vec2(130.0 * (tile - 3.0 - 7.0 * row), 768.0 + 64.0 * row);
    if (tile < 2.5) corner = vec2(514.0 * step(1.5, tile), 512.0 * step(0.5, tile));
    float y = clamp(uv.y * width * 0.5, 0.5, width * 0.5 - 0.5);
    return sm_atlas(corner + vec2(1.0 + uv.x * width, y)) * sm_panorama_light.x;
}

// The light from around a direction, as a surface of some roughness reflects it.
vec3 sm_radiance(vec3 direction, float roughness) {
    vec2 uv = sm_panorama_uv(direction);
    float level = roughness * 8.0, tile = min(floor(level), 7.0);
    return mix(sm_tile(tile, uv), sm_tile(tile + 1.0, uv), level - tile);
}

vec3 sm_irradiance(vec3 normal) {
    return sm_tile(8.0, sm_panorama_uv(normal));
}

vec3 sm_sheen_radiance(vec3 direction, float roughness) {
    vec2 uv = sm_panorama_uv(direction);
    float level = 8.0 + max(roughness * 4.0, 1.0), tile = min(floor(level), 11.0);
    return mix(sm_tile(tile, uv), sm_tile(tile + 1.0, uv), level - tile);
}

// GGX's scale and bias on the reflectance at normal incidence, and the albedo of sheen.
vec3 sm_albedos(float nv, float roughness) {
    return sm_atlas(vec2(391.5, 832.5) + 31.0 * vec2(sqrt(nv), roughness));
}
