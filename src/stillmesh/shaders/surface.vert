#define SM_VARYING out
#include "common.glsl"
#include "varyings.glsl"
#include "instance.glsl"
#if defined(SM_SKIN) || defined(SM_MORPH)
#include "deform.glsl"
#endif

SM_AT_POSITION in vec3 sm_a_position;
SM_AT_COLOR in vec4 sm_a_color;
#ifdef SM_NORMALS
SM_AT_NORMAL in vec4 sm_a_normal;
#endif
#if defined(SM_HAS_UVS) || defined(SM_LINES)
SM_AT_UVS in vec4 sm_a_uvs; // for lines: the other end, and which side this corner is on
#endif

// Depth, id and colour passes must cover the very same pixels.
invariant gl_Position;

struct Vertex {
    vec3 position;
    vec3 normal;
    vec2 uv;
    vec4 color;
    vec4 custom;
    vec3 origin;
    uint id;
};

SM_HOOK_SOURCE

vec4 sm_project(vec3 relative) {
    vec4 clip = mat4(sm_clip[0], sm_clip[1], sm_clip[2], sm_clip[3]) * vec4(relative, 1.0);
#ifdef SM_LOG_DEPTH
    clip.z = clip.w - 2.0 * sm_depth.x; // no far plane: float32 could not tell it from infinity
#endif
    return clip;
}

#ifdef SM_LINES
// Moves one corner of a segment's quad sideways on screen.
vec4 sm_widen(vec4 clip, vec4 other, float side, inout vec3 relative, vec3 other_relative) {
    float own_room = clip.z + clip.w, other_room = other.z + other.w;
    if (own_room < 0.0 && other_room < 0.0) return clip;
    // Directions on screen mean nothing behind the eye, so cut the segment at the near plane.
    float cut = own_room / (own_room - other_room);
    if (own_room < 0.0) {
        clip = mix(clip, other, cut);
        relative = mix(relative, other_relative, cut);
    } else if (other_room < 0.0) {
        other = mix(clip, other, cut);
    }
    vec3 along = sm_unit(vec3((other.xy / other.w - clip.xy / clip.w) * sm_viewport.xy, 0.0));
    clip.xy += vec2(-along.y, along.x) * side * sm_stroke.x * sm_viewport.z / sm_viewport.xy * clip.w;
    return clip;
}
#endif

void main() {
    sm_Instance instance = sm_read_instance();
    Vertex v = Vertex(
        sm_a_position, vec3(0.0), vec2(0.0), vec4(sm_to_linear(sm_a_color.rgb), sm_a_color.a),
        vec4(0.0), instance.translation + sm_origin.xyz, instance.id);
#ifdef SM_NORMALS
    v.normal = sm_a_normal.xyz;
#endif
#ifdef SM_HAS_UVS
    v.uv = sm_a_uvs.xy;
#endif
#if defined(SM_SKIN) || defined(SM_MORPH)
    sm_deform(instance.item, v.position, v.normal);
#endif
#ifdef SM_VERTEX_HOOK
    sm_load_uniforms();
    vertex(v);
#endif

#if defined(SM_LINEAR) || defined(SM_ROOT)
    vec3 relative = (instance.linear * v.position + instance.translation) - sm_eye.xyz;
    vec3 normal = sm_unit(sm_turn_normal(instance.linear, v.normal));
#ifdef SM_MIRRORED
    normal = -normal;
#endif
#else
    vec3 relative = (v.position + instance.translation) - sm_eye.xyz;
    vec3 normal = sm_unit(v.normal);
#endif
    vec4 clip = sm_project(relative);
#ifdef SM_LINES
    vec3 far_end = sm_a_uvs.xyz + v.position - sm_a_position;
    far_end = (instance.linear * far_end + instance.translation) - sm_eye.xyz;
    clip = sm_widen(clip, sm_project(far_end), sm_a_uvs.w, relative, far_end);
#endif
#ifdef SM_POINTS
    gl_PointSize = max(sm_stroke.x * sm_viewport.z, 1.0);
#endif
    gl_Position = instance.shown ? clip : vec4(2.0, 2.0, 2.0, 1.0);

#ifdef SM_WANTS_COLOR
    vec4 tint = instance.tint;
#ifdef SM_TINTED
    tint.rgb = sm_to_linear(tint.rgb);
#else
    tint.rgb = vec3(1.0);
#endif
#ifdef SM_ROOT
    tint *= sm_root_tint;
#endif
    sm_v_color = v.color * vec4(tint.rgb, 1.0) * sm_color;
#ifdef SM_LIT_PER_VERTEX
    sm_v_color.a = dot(normal, sm_sun_directions[0].xyz);
#endif
#ifdef SM_BLENDED
    sm_v_fade = tint.a;
#endif
#endif
#ifdef SM_WANTS_POSITION
    sm_v_position = relative;
#endif
#if defined(SM_WANTS_NORMAL) && defined(SM_NORMALS)
    sm_v_normal = normal;
#endif
#ifdef SM_HAS_UVS
    sm_v_uvs = vec4(v.uv, sm_a_uvs.zw);
#elif defined(SM_UVS)
    sm_v_uvs = v.uv.xyxy;
#endif
#ifdef SM_WANTS_ID
    sm_v_id = instance.id;
#endif
#ifdef SM_FRAGMENT_HOOK
    sm_v_custom = v.custom;
#endif
}
