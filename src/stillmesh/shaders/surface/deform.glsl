// Morphing and skinning. Texel `item` of sm_poses says where that item's pose is: the start and
// count of its (weight, target) texels, and the start of its joints, three rows each.
uniform usampler2D sm_poses;
uniform usampler2D sm_morphs;
#ifdef SM_SKIN
SM_AT_JOINTS in uvec4 sm_a_joints;
SM_AT_WEIGHTS in vec4 sm_a_weights;
#endif

vec4 sm_pose_texel(int index) {
    return uintBitsToFloat(texelFetch(sm_poses, sm_texel(index), 0));
}

void sm_deform(int item, inout vec3 position, inout vec3 normal) {
    ivec4 pose = ivec4(texelFetch(sm_poses, sm_texel(item), 0));
#ifdef SM_MORPH
    for (int k = 0; k < pose.y; k++) {
        vec4 morph = sm_pose_texel(pose.x + k);
        int at = 2 * (int(morph.y) * sm_draw[1].w + gl_VertexID - sm_draw[1].z);
        position += morph.x * uintBitsToFloat(texelFetch(sm_morphs, sm_texel(at), 0).xyz);
        normal += morph.x * uintBitsToFloat(texelFetch(sm_morphs, sm_texel(at + 1), 0).xyz);
    }
#endif
#ifdef SM_SKIN
    vec4 x = vec4(0.0), y = vec4(0.0), z = vec4(0.0);
    for (int k = 0; k < 4; k++) {
        int at = pose.z + 3 * int(sm_a_joints[k]);
        x += sm_a_weights[k] * sm_pose_texel(at);
        y += sm_a_weights[k] * sm_pose_texel(at + 1);
        z += sm_a_weights[k] * sm_pose_texel(at + 2);
    }
    vec4 point = vec4(position, 1.0);
    position = vec3(dot(x, point), dot(y, point), dot(z, point));
    mat3 skin = transpose(mat3(x.xyz, y.xyz, z.xyz));
    normal = sm_turn_normal(skin, determinant(skin) < 0.0 ? -normal : normal);
#endif
}
