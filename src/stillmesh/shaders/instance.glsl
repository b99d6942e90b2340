// Finding and reading the record that places a vertex.
//
// A record is up to five texels: translation and tint; three columns, the first with the item's
// number; the rest of a float64 translation, and the id.
SM_AT_SLOT in uint sm_a_slot;
uniform usampler2D sm_records;
uniform usampler2D sm_list;
// [0]: added to the slot, copies in the buffer, instances, start in the list or the records.
// [1]: log2 of the records to a list entry, texels to a record, first vertex, vertices.
uniform ivec4 sm_draw[2];

struct sm_Instance {
    mat3 linear;
    vec3 translation; // relative to the origin
    vec4 tint;
    uint id;
    int item;
    bool shown;
};

sm_Instance sm_read_instance() {
    // One formula serves instancing, several copies to an instance, and merged meshes.
    int wanted = gl_InstanceID * sm_draw[0].y + int(sm_a_slot) + sm_draw[0].x;
    int number = min(wanted, sm_draw[0].z - 1);
#ifdef SM_LIST
    int entry = int(texelFetch(sm_list, sm_texel(sm_draw[0].w + (number >> sm_draw[1].x)), 0).r);
    int at = (entry + (number & ((1 << sm_draw[1].x) - 1))) * sm_draw[1].y;
#else
    int at = (sm_draw[0].w + number) * sm_draw[1].y;
#endif
    uvec4 head = texelFetch(sm_records, sm_texel(at), 0);

    sm_Instance instance;
    instance.shown = wanted == number && head.w != 0u;
    instance.tint = vec4((uvec4(head.w) >> uvec4(0u, 8u, 16u, 24u)) & 255u) / 255.0;
    instance.linear = mat3(1.0);
    instance.id = 0u;
    instance.item = 0;
#ifdef SM_LINEAR
    uvec4 first = texelFetch(sm_records, sm_texel(at + 1), 0);
    instance.linear = mat3(
        uintBitsToFloat(first.xyz),
        uintBitsToFloat(texelFetch(sm_records, sm_texel(at + 2), 0).xyz),
        uintBitsToFloat(texelFetch(sm_records, sm_texel(at + 3), 0).xyz));
    instance.item = int(first.w);
#endif
#ifdef SM_ROOT
    instance.translation = uintBitsToFloat(head.xyz) - sm_root_origin.xyz;
#else
    instance.translation = uintBitsToFloat(head.xyz) - sm_origin.xyz;
#endif
#ifdef SM_ID_TEXEL
    uvec4 tail = texelFetch(sm_records, sm_texel(at + sm_draw[1].y - 1), 0);
    instance.id = tail.w;
#ifdef SM_FAR
    // The select keeps a compiler from reordering the sum, which would lose the small part.
    instance.translation = (instance.shown ? instance.translation : vec3(0.0))
        + uintBitsToFloat(tail.xyz);
#endif
#endif
#ifdef SM_ROOT
    mat3 root = mat3(sm_root_columns[0].xyz, sm_root_columns[1].xyz, sm_root_columns[2].xyz);
    instance.linear = root * instance.linear;
    instance.translation = root * instance.translation + sm_root_columns[3].xyz;
    uint root_id = uint(sm_root_id.x) | uint(sm_root_id.y) << 16;
    instance.id = root_id == 0u ? instance.id : root_id;
#endif
    return instance;
}

// The matrix of cofactors times a normal: the inverse transpose, up to the determinant.
vec3 sm_turn_normal(mat3 m, vec3 normal) {
    vec3 n = normal * (1.0 / (dot(m[0], m[0]) + dot(m[1], m[1]))); // keeps any scale within float32
    return cross(m[1] * n.x - m[0] * n.y, m[2]) + cross(m[0], m[1]) * n.z;
}
