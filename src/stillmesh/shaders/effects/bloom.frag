// One step of a pyramid of blurs, down or up: a tent filter of the level before.
uniform sampler2D sm_picture;
uniform ivec4 sm_draw[2]; // [0].x: the bits of a float that multiplies the result
in vec2 sm_v_uv;
layout(location = 0) out vec4 sm_out_color;

void main() {
    vec2 texel = 1.0 / vec2(textureSize(sm_picture, 0));
    vec3 sum = vec3(0.0);
    for (float y = -1.0; y < 1.5; y++) {
        for (float x = -1.0; x < 1.5; x++) {
            vec3 light = textureLod(sm_picture, sm_v_uv + vec2(x, y) * texel, 0.0).rgb;
            sum += light * ((2.0 - abs(x)) * (2.0 - abs(y)) / 16.0);
        }
    }
    sum *= intBitsToFloat(sm_draw[0].x);
    // Alpha rises with the glow, so that it shows over a transparent background too.
    sm_out_color = vec4(sum, min(max(sum.r, max(sum.g, sum.b)), 1.0));
}
