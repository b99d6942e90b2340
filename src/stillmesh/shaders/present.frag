// Copies the picture to a window or canvas, which takes sRGB numbers multiplied by alpha.
uniform sampler2D sm_picture;
layout(location = 0) out vec4 sm_out_color;

void main() {
    vec4 texel = texelFetch(sm_picture, ivec2(gl_FragCoord.xy), 0);
    vec3 c = min(texel.rgb / max(texel.a, 1e-4), 1.0);
    c = mix(1.055 * pow(c, vec3(1.0 / 2.4)) - 0.055, c * 12.92, lessThanEqual(c, vec3(0.0031308)));
    sm_out_color = vec4(c * texel.a, texel.a);
}
