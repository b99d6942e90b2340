// One triangle over the viewport, with the ray through each corner.
#include "common.glsl"

out vec3 sm_v_start; // from the eye
out vec3 sm_v_step; // for one unit of depth

void main() {
    vec2 corner = vec2(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0);
    gl_Position = vec4(corner, 0.0, 1.0);
    mat3 rows = transpose(mat3(sm_clip[0].xyz, sm_clip[1].xyz, sm_clip[2].xyz));
    mat3 unproject = inverse(transpose(mat3(rows[0], rows[1], sm_forward.xyz)));
    bool orthographic = sm_eye.w > 0.5;
    sm_v_start = orthographic ? unproject * vec3(corner, 0.0) : vec3(0.0);
    sm_v_step = orthographic ? sm_forward.xyz : unproject * vec3(corner, 1.0);
}
