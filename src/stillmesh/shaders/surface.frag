#define SM_VARYING in
#include "common.glsl"
#include "surface/varyings.glsl"

// softpipe draws a point as a quad, and reports its back.
#if defined(SM_ONE_SIDED) || defined(SM_POINTS)
#define sm_is_front true
#else
#define sm_is_front gl_FrontFacing
#endif

#ifdef SM_SENSOR
layout(location = 0) out uvec4 sm_out_id;
layout(location = 1) out vec4 sm_out_depth;
layout(location = 2) out vec4 sm_out_normal;
#elif defined(SM_COLOR_PASS)
layout(location = 0) out vec4 sm_out_color;
#endif
#if SM_WITH_SENSORS > 0
layout(location = 1) out vec4 sm_out_depth;
#endif
#if SM_WITH_SENSORS > 1
layout(location = 2) out uvec4 sm_out_id;
#endif
#if SM_WITH_SENSORS > 2
layout(location = 3) out vec4 sm_out_normal;
#endif

uniform sampler2D sm_texture;
uniform sampler2D sm_metallic_roughness_texture;
uniform sampler2D sm_normal_texture;
uniform sampler2D sm_occlusion_texture;
uniform sampler2D sm_emissive_texture;

struct Surface {
    vec4 color;
    vec3 normal;
    vec3 emissive;
    float metallic;
    float roughness;
    vec3 position;
    vec3 view;
    vec2 uv;
    vec4 custom;
    uint id;
};

#if defined(SM_TRANSMISSION) || defined(SM_SCREEN_OCCLUSION)
// From the camera and not from gl_FragCoord, since a player may draw at another size.
vec2 sm_screen_uv(vec3 relative) {
    vec4 clip = mat4(sm_clip[0], sm_clip[1], sm_clip[2], sm_clip[3]) * vec4(relative, 1.0);
    return 0.5 + 0.5 * clip.xy / clip.w;
}
#endif
#ifdef SM_SCREEN_OCCLUSION
uniform sampler2D sm_screen_occlusion;
#endif

#ifdef SM_SHADING
#include "light/shading.glsl"
#endif

#ifdef SM_EYE_DOME
#include "surface/eye_dome.glsl"
#endif

SM_HOOK_SOURCE

#ifdef SM_UVS
#include "surface/sampling.glsl"

vec2 sm_map_uv(int map, vec4 uvs) {
#ifdef SM_LAYERS
    int row = 2 * (map < 5 ? map : map - 5);
    vec4 u = map < 5 ? sm_uv_rows[min(row, 8)] : sm_layer_uv_rows[row];
    vec4 v = map < 5 ? sm_uv_rows[min(row, 8) + 1] : sm_layer_uv_rows[row + 1];
#else
    vec4 u = sm_uv_rows[2 * map], v = sm_uv_rows[2 * map + 1];
#endif
    vec3 uv = vec3(u.w > 0.5 ? uvs.zw : uvs.xy, 1.0);
    return vec2(dot(u.xyz, uv), dot(v.xyz, uv));
}

// The one is for derivatives, and the other is where to read.
#define sm_uv(map) sm_map_uv(map, sm_v_uvs)
#ifdef SM_CENTROID
#define sm_inner_uv(map) sm_map_uv(map, sm_v_inner_uvs / sm_v_inner_one)
#define sm_read(image, map) textureGrad(image, sm_inner_uv(map), dFdx(sm_uv(map)), dFdy(sm_uv(map)))
#else
#define sm_inner_uv(map) sm_uv(map)
#define sm_read(image, map) texture(image, sm_uv(map))
#endif
#endif

#ifdef SM_WANTS_NORMAL
vec3 sm_smooth_normal() {
#ifdef SM_NORMALS
    return sm_unit(sm_is_front ? sm_v_normal : -sm_v_normal);
#elif defined(SM_STROKE)
    return -sm_forward.xyz;
#else
    vec3 x = dFdx(sm_v_position), y = dFdy(sm_v_position);
    return sm_unit(cross(x / sm_largest(x), y / sm_largest(y)));
#endif
}
#endif

#if defined(SM_NORMAL_TEXTURE) || defined(SM_LAYERS)
// The tangent frame comes from how position and uv change across the screen, so it is right for
// mirrored uvs and posed meshes, and needs no vertex data.
mat3 sm_tangent_frame(vec3 normal, vec2 uv) {
    vec2 du = dFdx(uv), dv = dFdy(uv);
    vec3 x = dFdx(sm_v_position), y = dFdy(sm_v_position);
    float turn = du.x * dv.y - du.y * dv.x < 0.0 ? -1.0 : 1.0;
    vec3 tangent = (x * dv.y - y * du.y) * turn, down = (y * du.x - x * dv.x) * turn;
    tangent /= sm_largest(tangent);
    tangent = sm_unit(tangent - normal * dot(normal, tangent));
    vec3 up = cross(normal, tangent);
    up *= dot(up, down) > 0.0 ? -1.0 : 1.0; // v runs down the image, and green points up it
    return mat3(tangent, up, normal);
}

vec3 sm_bump(vec3 normal, vec2 uv, vec3 texel, float strength) {
    texel = texel * 2.0 - 1.0;
    texel.xy *= sm_is_front ? strength : -strength;
    return sm_unit(sm_tangent_frame(normal, uv) * texel);
}
#endif

#include "light/tone.glsl"
#include "surface/layer_maps.glsl" if LAYERS
#include "light/transmission.glsl" if TRANSMISSION
#include "surface/peeling.glsl" if PEELED

void main() {
    Surface s = Surface(
        vec4(1.0), vec3(0.0), vec3(0.0), sm_surface.x, sm_surface.y,
        vec3(0.0), vec3(0.0), vec2(0.0), vec4(0.0), 0u);
    vec3 relative = vec3(0.0), smooth_normal = vec3(0.0);
    float occlusion = 1.0;
#ifdef SM_WANTS_POSITION
    relative = sm_v_position;
    s.view = sm_eye.w > 0.5 ? -sm_forward.xyz : -sm_unit(relative / sm_largest(relative));
#endif
#ifdef SM_ONE_COLOR
    s.color = sm_color;
#elif defined(SM_WANTS_COLOR)
    s.color = sm_v_color;
#endif
#ifdef SM_TEXTURE
    vec4 base = sm_sample(sm_texture, sm_uv(0), sm_inner_uv(0), sm_uv_rows[1].w);
#ifdef SM_PREMULTIPLIED
    base.rgb = min(base.rgb / max(base.a, 1e-6), 1.0);
#endif
    s.color *= base;
#endif
#ifdef SM_WANTS_NORMAL
    s.normal = smooth_normal = sm_smooth_normal();
#endif
#ifdef SM_METALLIC_ROUGHNESS_TEXTURE
    vec4 finish = sm_read(sm_metallic_roughness_texture, 1);
    s.metallic *= finish.b;
    s.roughness *= finish.g;
#endif
#ifdef SM_NORMAL_TEXTURE
    s.normal = sm_bump(s.normal, sm_uv(2), sm_read(sm_normal_texture, 2).xyz, sm_surface.z);
#endif
#ifdef SM_OCCLUSION_TEXTURE
    occlusion = mix(1.0, sm_read(sm_occlusion_texture, 3).r, sm_surface.w);
#endif
#ifdef SM_SCREEN_OCCLUSION
    occlusion *= textureLod(sm_screen_occlusion, sm_screen_uv(relative), 0.0).r;
#endif
#ifdef SM_LIT
    s.emissive = sm_emissive.rgb;
#endif
#ifdef SM_EMISSIVE_TEXTURE
    s.emissive *= sm_sample(sm_emissive_texture, sm_uv(4), sm_inner_uv(4), sm_uv_rows[9].w).rgb;
#endif
#ifdef SM_FRAGMENT_HOOK
    s.position = relative + sm_eye.xyz + sm_origin.xyz;
    s.uv = sm_v_uvs.xy;
    s.custom = sm_v_custom;
    s.id = sm_v_id;
    sm_load_uniforms();
    fragment(s);
    s.normal = sm_unit(s.normal);
    s.metallic = clamp(s.metallic, 0.0, 1.0);
    s.roughness = clamp(s.roughness, 0.0, 1.0);
#endif
#ifdef SM_LAYERS
    sm_read_layers(s, smooth_normal);
    s.emissive *= 1.0 - sm_layers.coat;
#endif

#ifdef SM_CUTS
    for (int k = 0; k < (SM_CUTS + 3) / 4; k++) {
        if (any(greaterThan(sm_v_cuts[k], vec4(0.0)))) discard;
    }
#endif
#if defined(SM_POINTS) && !defined(SM_SQUARES)
    if (sm_v_stroke.x > 2.5 && length(gl_PointCoord - 0.5) > 0.5) discard;
#endif
#ifdef SM_REACH
    if (length(relative) < sm_origin.w || length(relative) > sm_forward.w) discard;
#endif
#ifdef SM_MASK
    if (s.color.a < sm_emissive.w) discard;
#endif
    float alpha = 1.0, faded = 0.0;
#if defined(SM_FADE) && defined(SM_WANTS_ALPHA)
    alpha = sm_v_fade;
#elif defined(SM_FADE)
    faded = floor(sm_v_color.a * 0.25 + 0.5);
    alpha -= faded * (1.0 / 255.0);
#endif
#ifdef SM_BLENDED
    alpha *= clamp(s.color.a, 0.0, 1.0);
#if defined(SM_SENSOR) || (defined(SM_PEELED) && !defined(SM_COLOR_PASS))
    if (alpha <= 0.0) discard;
#elif !defined(SM_COLOR_PASS)
    if (alpha < 0.5) discard;
#endif
#endif
#ifdef SM_LOG_DEPTH
    // Past some 100,000 to 1 from near to far, only a logarithm keeps surfaces apart.
    float depth = log2(1.0 / (gl_FragCoord.w * sm_depth.x)) * sm_depth.z;
    if (depth > 1.0) discard;
#ifdef SM_STROKE
    depth += log2(1.0 - sm_v_stroke.y) * sm_depth.z;
#endif
#ifdef SM_UNDER_EDGES
    depth += fwidth(depth) * max(round(sm_viewport.z), 1.0) + 2e-7; // a depth bias misses this
#endif
    gl_FragDepth = depth;
#elif defined(SM_EYE_DOME) || defined(SM_PEELED)
    float depth = gl_FragCoord.z;
#endif
#ifdef SM_PEELED
    if (!sm_is_in_layer(depth)) discard;
#endif

#if defined(SM_SENSOR) || SM_WITH_SENSORS > 0
#ifdef SM_WANTS_POSITION
    sm_out_depth = vec4(dot(relative, sm_forward.xyz));
#else
    sm_out_depth = vec4(sm_v_view_depth);
#endif
#endif
#if defined(SM_SENSOR) || SM_WITH_SENSORS > 1
    sm_out_id = uvec4(sm_v_id);
#endif
#ifdef SM_MOTION
    sm_out_normal = sm_v_motion;
#elif defined(SM_SENSOR) || SM_WITH_SENSORS > 2
    sm_out_normal = vec4(smooth_normal, 0.0);
#endif
#ifdef SM_COLOR_PASS
#ifdef SM_PRELIT
    vec3 color = s.emissive + s.color.rgb * max(dot(s.normal, sm_sun_direction(0)), 0.0);
#elif defined(SM_CATCHER) && defined(SM_SHADING)
    vec3 color = vec3(0.0);
    alpha *= sm_caught_shadow(s, relative, smooth_normal, occlusion);
#elif defined(SM_CATCHER)
    vec3 color = vec3(0.0);
    alpha = 0.0;
#elif defined(SM_SHADING)
    vec3 color = (sm_shade(s, relative, smooth_normal, occlusion) + s.emissive) * sm_ambient.w;
#elif defined(SM_LIT_PER_VERTEX)
    float facing = max((sm_is_front ? 1.0 : -1.0) * (sm_v_color.a - 4.0 * faded), 0.0);
    vec3 light = sm_ambient.rgb + sm_sun_colors[0].rgb * facing;
    vec3 color = (s.color.rgb * light + s.emissive) * sm_ambient.w;
#else
    vec3 color = s.color.rgb + s.emissive;
#endif
#ifdef SM_TRANSMISSION
    vec4 behind = sm_transmitted(s, relative);
    color += behind.rgb;
#endif
#ifdef SM_TONE_MAP
    color = sm_tone_map(max(color, 0.0));
#endif
#ifdef SM_EYE_DOME
    color *= sm_eye_dome_shade(depth);
#endif
#ifdef SM_EDGES
    color = sm_edges.rgb;
    alpha *= sm_edges.a;
#endif
#ifdef SM_GLOW
    // Scaled into the range that fog and fading clamp to, and back below.
    color = sm_excess(color) / 32.0;
#endif
#ifdef SM_FOG
    float distance = sm_eye.w > 0.5 ? dot(relative, sm_forward.xyz) : length(relative);
    float fog = clamp((distance - sm_fog_range.x) * sm_fog_range.y, 0.0, 1.0);
#if defined(SM_ADDITIVE) || defined(SM_CATCHER)
    alpha *= 1.0 - fog;
#elif defined(SM_GLOW)
    color *= 1.0 - fog;
#else
    color = mix(min(color, 1.0), sm_fog_color.rgb, fog);
#endif
#endif
#if defined(SM_FADE) || defined(SM_EDGES)
    color = min(color, 1.0) * alpha;
#endif
#ifdef SM_GLOW
    color *= 32.0;
#elif defined(SM_TRANSMISSION)
    alpha = max(alpha * behind.a, min(sm_largest(color), 1.0));
#endif
    sm_out_color = vec4(color, alpha);
#endif
}
