// One triangle that covers the viewport, with uvs from its bottom left corner.
out vec2 sm_v_uv;

void main() {
    sm_v_uv = vec2(gl_VertexID == 1 ? 2.0 : 0.0, gl_VertexID == 2 ? 2.0 : 0.0);
    gl_Position = vec4(2.0 * sm_v_uv - 1.0, 0.0, 1.0);
}
