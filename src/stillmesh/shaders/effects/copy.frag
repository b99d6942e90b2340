// Fills the viewport from a picture, of which it may cover only a part.
uniform sampler2D sm_picture;
uniform ivec4 sm_draw[2]; // [0]: the viewport within the picture; [1].xy: the picture's size
in vec2 sm_v_uv;
layout(location = 0) out vec4 sm_out_color;

void main() {
    vec2 uv = (vec2(sm_draw[0].xy) + sm_v_uv * vec2(sm_draw[0].zw)) / vec2(sm_draw[1].xy);
#ifdef SM_TOP_DOWN
    uv.y = 1.0 - uv.y;
#endif
    sm_out_color = texture(sm_picture, uv);
}
