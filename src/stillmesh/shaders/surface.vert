#define SM_VARYING out
#include "common.glsl"
#include "surface/varyings.glsl"
#include "surface/instance.glsl"
#if defined(SM_SKIN) || defined(SM_MORPH)
#include "surface/deform.glsl"
#endif
#ifdef SM_MOTION
#include "lenses/motion.glsl"
#endif
#ifdef SM_TILES
#include "surface/tiles.glsl"
#endif

SM_AT_POSITION in vec3 sm_a_position;
SM_AT_COLOR in vec4 sm_a_color;
#if defined(SM_NORMALS) || defined(SM_STROKE)
SM_AT_NORMAL in vec4 sm_a_normal; // for streamed lines and points: their width
#endif
#if (defined(SM_HAS_UVS) && !defined(SM_PULLED)) || defined(SM_LINES)
SM_AT_UVS in vec4 sm_a_uvs; // for lines: the other end, and which side this corner is on
#endif

#ifdef SM_PULLED
uniform usampler2D sm_corners; // three texels each: position and colour; normal; uvs
#endif
#ifdef SM_MATERIAL_TABLE
uniform usampler2D sm_materials; // for each item, the first four members of the Material block
#endif

#ifdef SM_CUTS
layout(std140) uniform sm_Cuts { mat4 sm_cuts[2]; }; // a plane to a column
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

#ifdef SM_STROKE
// A line or point is flat on the screen, so it would sink into a surface that it lies on. This
// lifts it towards the eye by as far as a slanted surface rises under it.
float sm_lift(inout vec4 clip, float pixels) {
    float magnified = length(vec3(sm_clip[0].y, sm_clip[1].y, sm_clip[2].y)) * sm_viewport.y * 0.5;
    float lift = (pixels + 2.0) / magnified; // a length, or in perspective a share of the depth
    float offset = -2.0 * lift / (sm_depth.y - sm_depth.x);
    if (sm_eye.w < 0.5) {
        lift = min(lift, 0.05);
        offset = sm_clip[3].z * lift / (1.0 - lift);
    }
    if (clip.z >= -clip.w) clip.z = max(clip.z + offset, -0.999999 * clip.w);
    return lift;
}
#endif

#ifdef SM_LINES
// Moves one corner of a segment's quad sideways on screen, by half of `side` pixels.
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
    clip.xy += vec2(-along.y, along.x) * side / sm_viewport.xy * clip.w;
    return clip;
}
#endif

void main() {
    sm_Instance instance = sm_read_instance();
#ifdef SM_TILES
    sm_load_view(instance.view);
#endif
    Vertex v = Vertex(sm_a_position, vec3(0.0), vec2(0.0), sm_a_color, vec4(0.0), vec3(0.0), 0u);
    mat3 linear;
    vec4 uvs = vec4(0.0);
#ifdef SM_PULLED
    int corner = 3 * (instance.corner + gl_VertexID - int(sm_a_slot) * sm_draw[1].w);
    uvec4 head = texelFetch(sm_corners, sm_texel(corner), 0);
    v.position = uintBitsToFloat(head.xyz);
    v.color = vec4((uvec4(head.w) >> uvec4(0u, 8u, 16u, 24u)) & 255u) / 255.0;
    v.normal = uintBitsToFloat(texelFetch(sm_corners, sm_texel(corner + 1), 0).xyz);
    uvs = uintBitsToFloat(texelFetch(sm_corners, sm_texel(corner + 2), 0));
#else
#ifdef SM_NORMALS
    v.normal = sm_a_normal.xyz;
#endif
#ifdef SM_HAS_UVS
    uvs = sm_a_uvs;
#endif
#endif
    v.uv = uvs.xy;
    v.color.rgb = sm_to_linear(v.color.rgb);
    vec3 rest = v.position;
#if defined(SM_SKIN) || defined(SM_MORPH)
    sm_deform(sm_item_of(instance), v.position, v.normal);
#endif
    vec3 posed = v.position;
#ifdef SM_VERTEX_HOOK
    v.origin = sm_placement(instance, linear) + sm_origin.xyz;
    v.id = sm_id_of(instance);
    sm_load_uniforms();
    vertex(v);
#endif

    // A bare translation, the commonest placement, meets only one branch.
    vec3 placed = v.position + (instance.translation - sm_origin.xyz), normal = v.normal;
    vec4 tint = vec4(1.0);
    if (SM_HAS(SM_LINEAR | SM_FAR | SM_ROOT | SM_TINT)) {
        vec3 translation = sm_placement(instance, linear);
        placed = v.position + translation;
        if (SM_HAS(SM_LINEAR | SM_ROOT)) {
            placed = linear * v.position + translation;
            normal = sm_turn_normal(linear, SM_HAS(SM_MIRRORED) ? -normal : normal);
        }
        if (SM_HAS(SM_TINT)) tint = vec4(sm_to_linear(instance.tint.rgb), instance.tint.a);
        tint *= SM_HAS(SM_ROOT) ? sm_root_tint : vec4(1.0);
    }
    vec3 relative = placed - sm_eye.xyz;
    normal = sm_unit(normal);
    vec4 clip = sm_project(relative);
#ifdef SM_CLOUD
    gl_PointSize = max(sm_stroke.x * sm_viewport.z, 1.0);
    sm_v_stroke = vec2(sm_stroke.x * sm_viewport.z, sm_lift(clip, sm_stroke.x * sm_viewport.z));
    // A point has no back. Its normal is turned towards the eye, as a double-sided face's is.
    if (dot(normal, sm_eye.w > 0.5 ? sm_forward.xyz : relative) > 0.0) normal = -normal;
    if (normal == vec3(0.0)) normal = -sm_forward.xyz;
#elif defined(SM_EDGES)
    clip.xy += vec2((sm_draw[1].xx >> ivec2(20, 24) & 15) - 8) / sm_viewport.xy * clip.w;
#elif defined(SM_STROKE)
    float width = sm_stroke.x < 0.0 ? round(sm_a_normal.x * 32767.0) + sm_a_normal.y : sm_stroke.x;
    width *= sm_viewport.z;
#ifdef SM_LINES
    vec3 far_end = sm_a_uvs.xyz + v.position - sm_a_position;
    vec3 translation = sm_placement(instance, linear);
    far_end = (linear * far_end + translation) - sm_eye.xyz;
    clip = sm_widen(clip, sm_project(far_end), sm_a_uvs.w * width, relative, far_end);
#else
    gl_PointSize = max(width, 1.0);
#endif
    // All of a pass's are lifted alike, so that a thin one drawn over a wide one still shows.
    float widest = sm_stroke.x < 0.0 ? round(sm_a_normal.z * 32767.0) * sm_viewport.z : width;
    sm_v_stroke = vec2(width, sm_lift(clip, widest));
#endif

#ifdef SM_CUTS
#ifdef SM_LINES
    if (relative != placed - sm_eye.xyz) placed = relative + sm_eye.xyz; // cut at the near plane
#endif
    for (int k = 0; k < (SM_CUTS + 3) / 4; k++) sm_v_cuts[k] = vec4(placed, 1.0) * sm_cuts[k];
#endif

#if defined(SM_SENSOR) || (defined(SM_PEELED) && !defined(SM_COLOR_PASS))
    if (SM_HAS(SM_FADED) && tint.a <= 0.0) instance.shown = false;
#elif !defined(SM_COLOR_PASS)
    if (SM_HAS(SM_FADED) && tint.a < 0.5) instance.shown = false;
#endif
#if defined(SM_POINTS) && defined(SM_SHIFTED_POINTS)
    clip.xy += vec2(-0.25, 0.25) / sm_viewport.xy * clip.w; // undoes the driver's eighth of a pixel
#endif
#ifdef SM_TILES
    clip = sm_into_tile(clip, instance.view);
#endif
    gl_Position = instance.shown ? clip : vec4(2.0, 2.0, 2.0, 1.0);

#ifdef SM_WANTS_COLOR
#ifdef SM_MATERIAL_TABLE
    int material = 4 * sm_item_of(instance);
    vec4 color = uintBitsToFloat(texelFetch(sm_materials, sm_texel(material), 0));
    sm_emissive = uintBitsToFloat(texelFetch(sm_materials, sm_texel(material + 1), 0));
    sm_surface = uintBitsToFloat(texelFetch(sm_materials, sm_texel(material + 2), 0));
    sm_sheen = uintBitsToFloat(texelFetch(sm_materials, sm_texel(material + 3), 0));
#else
    vec4 color = sm_color;
#endif
    sm_v_color = v.color * vec4(tint.rgb, 1.0) * color;
#ifdef SM_LIT_PER_VERTEX
    sm_v_color.a = dot(normal, sm_sun_direction(0));
#elif !defined(SM_WANTS_ALPHA)
    sm_v_color.a = 0.0;
#endif
#if defined(SM_FADE) && defined(SM_WANTS_ALPHA)
    sm_v_fade = tint.a;
#elif defined(SM_FADE)
    sm_v_color.a += 4.0 * round(255.0 - 255.0 * tint.a);
#endif
#endif
#ifdef SM_LAYER_TABLE
    sm_v_item = sm_item_of(instance);
#endif
#ifdef SM_VOLUME
    sm_placement(instance, linear);
    sm_v_scale = pow(length(linear[0]) * length(linear[1]) * length(linear[2]), 1.0 / 3.0);
#endif
#ifdef SM_WANTS_POSITION
    sm_v_position = relative;
#elif SM_WITH_SENSORS > 0
    sm_v_view_depth = dot(relative, sm_forward.xyz);
#endif
#if defined(SM_WANTS_NORMAL) && defined(SM_NORMALS)
    sm_v_normal = normal;
#endif
#ifdef SM_HAS_UVS
    sm_v_uvs = vec4(v.uv, uvs.zw);
#elif defined(SM_UVS)
    sm_v_uvs = v.uv.xyxy;
#endif
#ifdef SM_CENTROID
    sm_v_inner_uvs = sm_v_uvs;
    sm_v_inner_one = instance.shown ? 1.0 : 2.0; // a constant would not be interpolated
#endif
#ifdef SM_MOTION
    sm_v_motion = sm_motion(instance, rest, posed, v.position);
#endif
#ifdef SM_WANTS_ID
    sm_v_id = sm_id_of(instance);
#endif
#ifdef SM_FRAGMENT_HOOK
    sm_v_custom = v.custom;
#endif
}
