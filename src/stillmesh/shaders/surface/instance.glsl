// Finding and reading the record that places a vertex.
//
// A record is up to five texels: translation and tint; three columns, the first with the item's
// number; the rest of a float64 translation, and the id.
#ifdef SM_CLOUD
const uint sm_a_slot = 0u;
#else
SM_AT_SLOT in uint sm_a_slot;
#endif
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
    int at; // its record's first texel
    vec3 translation; // as the record has it
    vec4 tint;
    int corner; // of a pulled piece: its first
    int view; // in tiles
    bool shown;
};

uvec4 sm_record(int index) {
    return texelFetch(sm_records, sm_texel(index), 0);
}

int sm_list_word(int index) {
    return int(texelFetch(sm_list, sm_texel(sm_draw[0].w + index), 0).r);
}

sm_Instance sm_read_instance() {
    // One formula serves instancing, several copies to an instance, and merged meshes.
    int wanted = gl_InstanceID * sm_draw[0].y + int(sm_a_slot) + sm_draw[0].x;
    int number = min(wanted, sm_draw[0].z - 1);
    sm_Instance instance;
#ifdef SM_PULLED
    int row = sm_list_word(2 * number);
    instance.corner = sm_list_word(2 * number + 1);
#else
    int shift = SM_HAS(SM_CLUSTERS) ? sm_draw[1].x & 255 : 0;
    int listed = sm_list_word(SM_HAS(SM_LIST) ? number >> shift : 0);
    int row = SM_HAS(SM_LIST) ? listed : sm_draw[0].w + number;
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
    instance.at = max(row, 0) * sm_draw[1].y;
    uvec4 head = sm_record(instance.at);
    instance.shown = wanted == number && row >= 0 && head.w != 0u;
    instance.translation = uintBitsToFloat(head.xyz);
    instance.tint = vec4((uvec4(head.w) >> uvec4(0u, 8u, 16u, 24u)) & 255u) / 255.0;
    return instance;
}

int sm_item_of(sm_Instance instance) {
    return int(sm_record(instance.at + 1).w);
}

uint sm_id_of(sm_Instance instance) {
    uint own = SM_HAS(SM_ID) ? sm_record(instance.at + sm_draw[1].y - 1).w : 0u;
    uint root = SM_HAS(SM_ROOT) ? uint(sm_root_id.x) | uint(sm_root_id.y) << 16 : 0u;
    return root == 0u ? own : root;
}

// The instance's transform, with its translation relative to the origin.
vec3 sm_placement(sm_Instance instance, out mat3 linear) {
    linear = mat3(1.0);
    if (SM_HAS(SM_LINEAR)) {
        for (int k = 0; k < 3; k++) linear[k] = uintBitsToFloat(sm_record(instance.at + 1 + k).xyz);
    }
    vec3 translation = instance.translation - (SM_HAS(SM_ROOT) ? sm_root_origin : sm_origin).xyz;
    if (SM_HAS(SM_FAR)) {
        // The select keeps a compiler from reordering the sum, which would lose the small part.
        translation = (instance.shown ? translation : vec3(0.0))
            + uintBitsToFloat(sm_record(instance.at + sm_draw[1].y - 1).xyz);
    }
    if (SM_HAS(SM_ROOT)) {
        mat3 root = mat3(sm_root_columns[0].xyz, sm_root_columns[1].xyz, sm_root_columns[2].xyz);
        linear = root * linear;
        translation = root * translation + sm_root_columns[3].xyz;
    }
    return translation;
}

// The matrix of cofactors times a normal: the inverse transpose, up to the determinant.
vec3 sm_turn_normal(mat3 m, vec3 normal) {
    vec3 n = normal * (1.0 / (dot(m[0], m[0]) + dot(m[1], m[1]))); // keeps any scale within float32
    return cross(m[1] * n.x - m[0] * n.y, m[2]) + cross(m[0], m[1]) * n.z;
}
