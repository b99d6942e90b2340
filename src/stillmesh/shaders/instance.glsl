// Finding and reading the record that places a vertex.
//
// A record is up to five texels: translation and tint; three columns, the first with the item's
// number; the rest of a float64 translation, and the id.
SM_AT_SLOT in uint sm_a_slot;
uniform usampler2D sm_records;
uniform usampler2D sm_list;
uniform usampler2D sm_order; // a scene's rows by their place in space; all ones where there is none
// [0]: added to the slot, copies in the buffer, instances, start in the list or the records.
// [1]: log2 of the places to a list entry, under the bits below; texels to a record; first vertex;
// vertices.
uniform ivec4 sm_draw[2];

// The bits of `Reads` in planning/encoding/variants.py.
#define SM_MIRRORED 1
#define SM_FADED 2
#define SM_LIST 4
#define SM_CLUSTERS 8
#define SM_LINEAR 16
#define SM_TINT 32
#define SM_ID 64
#define SM_FAR 128
#define SM_ROOT 256
#ifdef SM_READS
#define SM_HAS(bits) ((SM_READS & (bits)) != 0)
#else
#define SM_HAS(bits) ((sm_draw[1].x >> 8 & (bits)) != 0)
#endif

struct sm_Instance {
    mat3 linear;
    vec3 translation; // relative to the origin
    vec4 tint;
    uint id;
    int item;
    int corner; // of a pulled piece: its first
    int view; // in tiles
    bool shown;
};

int sm_list_word(int index) {
    return int(texelFetch(sm_list, sm_texel(sm_draw[0].w + index), 0).r);
}

sm_Instance sm_read_instance() {
    // One formula serves instancing, several copies to an instance, and merged meshes.
    int wanted = gl_InstanceID * sm_draw[0].y + int(sm_a_slot) + sm_draw[0].x;
    int number = min(wanted, sm_draw[0].z - 1), row = sm_draw[0].w + number;
    sm_Instance instance;
#ifdef SM_PULLED
    row = sm_list_word(2 * number);
    instance.corner = sm_list_word(2 * number + 1);
#else
    int shift = SM_HAS(SM_CLUSTERS) ? sm_draw[1].x & 255 : 0;
    if (SM_HAS(SM_LIST)) row = sm_list_word(number >> shift);
    if (SM_HAS(SM_CLUSTERS)) {
        row = int(texelFetch(sm_order, sm_texel(row + (number & ((1 << shift) - 1))), 0).r);
    }
    instance.corner = 0;
#endif
#ifdef SM_TILES
    instance.view = row >> 20 & 1023; // as in planning/tiling/layout.py
    row &= (1 << 20) - 1;
#else
    instance.view = 0;
#endif
    int at = max(row, 0) * sm_draw[1].y;
    uvec4 head = texelFetch(sm_records, sm_texel(at), 0);

    instance.shown = wanted == number && row >= 0 && head.w != 0u;
    instance.tint = vec4((uvec4(head.w) >> uvec4(0u, 8u, 16u, 24u)) & 255u) / 255.0;
    instance.linear = mat3(1.0);
    instance.id = 0u;
    instance.item = 0;
    if (SM_HAS(SM_LINEAR)) {
        uvec4 first = texelFetch(sm_records, sm_texel(at + 1), 0);
        instance.linear = mat3(
            uintBitsToFloat(first.xyz),
            uintBitsToFloat(texelFetch(sm_records, sm_texel(at + 2), 0).xyz),
            uintBitsToFloat(texelFetch(sm_records, sm_texel(at + 3), 0).xyz));
        instance.item = int(first.w);
    }
    vec3 origin = SM_HAS(SM_ROOT) ? sm_root_origin.xyz : sm_origin.xyz;
    instance.translation = uintBitsToFloat(head.xyz) - origin;
#if defined(SM_WANTS_ID) || defined(SM_VERTEX_HOOK)
    if (SM_HAS(SM_ID)) {
#else
    if (SM_HAS(SM_FAR)) {
#endif
        uvec4 tail = texelFetch(sm_records, sm_texel(at + sm_draw[1].y - 1), 0);
        instance.id = tail.w;
        // The select keeps a compiler from reordering the sum, which would lose the small part.
        if (SM_HAS(SM_FAR)) {
            instance.translation = (instance.shown ? instance.translation : vec3(0.0))
                + uintBitsToFloat(tail.xyz);
        }
    }
    if (SM_HAS(SM_ROOT)) {
        mat3 root = mat3(sm_root_columns[0].xyz, sm_root_columns[1].xyz, sm_root_columns[2].xyz);
        instance.linear = root * instance.linear;
        instance.translation = root * instance.translation + sm_root_columns[3].xyz;
        uint root_id = uint(sm_root_id.x) | uint(sm_root_id.y) << 16;
        instance.id = root_id == 0u ? instance.id : root_id;
    }
    return instance;
}

// The matrix of cofactors times a normal: the inverse transpose, up to the determinant.
vec3 sm_turn_normal(mat3 m, vec3 normal) {
    vec3 n = normal * (1.0 / (dot(m[0], m[0]) + dot(m[1], m[1]))); // keeps any scale within float32
    return cross(m[1] * n.x - m[0] * n.y, m[2]) + cross(m[0], m[1]) * n.z;
}
