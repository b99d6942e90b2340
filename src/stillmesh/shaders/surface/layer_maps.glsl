// Filling `sm_layers` from a material's numbers and textures. Each SM_..._TEXTURE names the
// sampler that the material has given to that map.
#include "light/iridescence.glsl" if IRIDESCENCE
#ifdef SM_LAYER_TABLE
uniform usampler2D sm_layer_table; // for each item, the first six members of the Layers block
#define SM_NUMBERS(member, k) uintBitsToFloat(texelFetch(sm_layer_table, sm_texel(6 * sm_v_item + k), 0))
#else
#define SM_NUMBERS(member, k) member
#endif
#ifdef SM_LAYER_CUSTOM0
uniform sampler2D sm_custom0;
#endif
#ifdef SM_LAYER_CUSTOM1
uniform sampler2D sm_custom1;
#endif
#ifdef SM_LAYER_CUSTOM2
uniform sampler2D sm_custom2;
#endif
#ifdef SM_LAYER_CUSTOM3
uniform sampler2D sm_custom3;
#endif

#ifdef SM_ANISOTROPY
vec3 sm_stretch_direction(vec3 normal, vec2 direction) {
#ifdef SM_ANISOTROPY_TEXTURE
    vec3 along = sm_tangent_frame(normal, sm_uv(11)) * vec3(direction, 0.0);
#else
    vec3 along = sm_tangent_frame(normal, sm_v_uvs.xy) * vec3(direction, 0.0);
#endif
    // With no uvs to follow, u runs around the axis that is up.
    vec3 around = sm_unit(cross(sm_up.xyz + vec3(1e-4, 2e-4, 3e-4), normal));
    return dot(along, along) > 1e-12 ? along : mat2x3(around, cross(normal, around)) * direction;
}
#endif

void sm_read_layers(Surface s, vec3 smooth_normal) {
    float nv = clamp(dot(s.normal, s.view), 0.0, 1.0);
    vec4 volume = SM_NUMBERS(sm_volume, 0), specular = SM_NUMBERS(sm_specular, 2);
    vec4 coats = SM_NUMBERS(sm_coats, 3);
#ifdef SM_TRANSMISSION_TEXTURE
    volume.x *= sm_read(SM_TRANSMISSION_TEXTURE, 5).r;
#endif
#ifdef SM_THICKNESS_TEXTURE
    volume.z *= sm_read(SM_THICKNESS_TEXTURE, 12).g;
#endif
#ifdef SM_VOLUME
    volume.z *= sm_v_scale;
#endif
    sm_layers.transmission = volume.x;
    sm_layers.ior = volume.y;
    sm_layers.thickness = volume.z;
    sm_layers.dispersion = volume.w;
    sm_layers.absorption = SM_NUMBERS(sm_absorption, 1).rgb;

#ifdef SM_SPECULAR_COLOR_TEXTURE
    specular.rgb *= sm_read(SM_SPECULAR_COLOR_TEXTURE, 8).rgb;
#endif
#ifdef SM_SPECULAR_TEXTURE
    specular.a *= sm_read(SM_SPECULAR_TEXTURE, 9).a;
#endif
    float amplitude = (volume.y - 1.0) / (volume.y + 1.0);
    sm_layers.facing = min(amplitude * amplitude * specular.rgb, 1.0);
    sm_layers.specular = specular.a;

    sm_layers.sheen = sm_sheen.rgb;
#ifdef SM_SHEEN_TEXTURE
    sm_layers.sheen *= sm_read(SM_SHEEN_TEXTURE, 6).rgb;
#endif
#ifdef SM_SHEEN_ROUGHNESS_TEXTURE
    coats.z *= sm_read(SM_SHEEN_ROUGHNESS_TEXTURE, 16).a;
#endif
    sm_layers.sheen_roughness = coats.z;
    sm_layers.under_sheen = 1.0;
#ifdef SM_SHEEN_LAYER
#ifdef SM_ENVIRONMENT
    sm_layers.sheen_albedo = sm_albedos(nv, coats.z).z;
#else
    // A fit to the table that an environment brings.
    float facing = 0.26 * coats.z * coats.z * (1.8 - 0.8 * coats.z), width = 0.07 + 0.5 * coats.z;
    sm_layers.sheen_albedo = facing + (0.9 - facing) * exp(-nv / width) * (1.0 - nv);
#endif
    sm_layers.under_sheen -= sm_largest(sm_layers.sheen) * sm_layers.sheen_albedo;
#endif

#ifdef SM_CLEARCOAT_TEXTURE
    coats.x *= sm_read(SM_CLEARCOAT_TEXTURE, 7).r;
#endif
#ifdef SM_CLEARCOAT_ROUGHNESS_TEXTURE
    coats.y *= sm_read(SM_CLEARCOAT_ROUGHNESS_TEXTURE, 15).g;
#endif
    sm_layers.coat_normal = smooth_normal;
#ifdef SM_CLEARCOAT_NORMAL_TEXTURE
    vec3 bump = sm_read(SM_CLEARCOAT_NORMAL_TEXTURE, 14).xyz;
    sm_layers.coat_normal = sm_bump(smooth_normal, sm_uv(14), bump, sm_layer_uv_rows[19].w);
#endif
    float grazing = pow(max(1.0 - abs(dot(sm_layers.coat_normal, s.view)), 0.0), 5.0);
    sm_layers.coat = coats.x * mix(0.04, 1.0, grazing);
    sm_layers.coat_roughness = coats.y;

#ifdef SM_IRIDESCENCE
    vec4 film = SM_NUMBERS(sm_film, 4);
#ifdef SM_IRIDESCENCE_TEXTURE
    film.x *= sm_read(SM_IRIDESCENCE_TEXTURE, 10).r;
#endif
#ifdef SM_IRIDESCENCE_THICKNESS_TEXTURE
    film.w = mix(film.z, film.w, sm_read(SM_IRIDESCENCE_THICKNESS_TEXTURE, 13).g);
#endif
    sm_layers.iridescence = film.w > 0.0 ? film.x : 0.0;
    sm_layers.film_on_dielectric = sm_thin_film(film.y, film.w, nv, sm_layers.facing);
    sm_layers.film_on_metal = sm_thin_film(film.y, film.w, nv, s.color.rgb);
#endif

#ifdef SM_ANISOTROPY
    vec3 grain = SM_NUMBERS(sm_grain, 5).xyz;
#ifdef SM_ANISOTROPY_TEXTURE
    vec3 texel = sm_read(SM_ANISOTROPY_TEXTURE, 11).rgb;
    grain = vec3(mat2(grain.x, grain.y, -grain.y, grain.x) * (texel.xy * 2.0 - 1.0), grain.z * texel.z);
#endif
    vec3 stretch = sm_stretch_direction(smooth_normal, grain.xy);
    sm_layers.stretch = sm_unit(stretch - s.normal * dot(s.normal, stretch));
    sm_layers.anisotropy = grain.z;
#endif
}
