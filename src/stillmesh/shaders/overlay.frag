in vec2 sm_v_uv;
flat in vec4 sm_v_color;
flat in vec4 sm_v_shape;
layout(location = 0) out vec4 sm_out_color;

#ifdef SM_IMAGE
uniform sampler2D sm_picture;
#else
uniform sampler2D sm_glyphs;
#endif

void main() {
    vec4 color = sm_v_color;
#ifdef SM_IMAGE
    color *= texture(sm_picture, sm_v_uv);
#else
    if (sm_v_shape.w > 0.5) {
        // Fonts are drawn to be blended in sRGB. In linear light, pale text would look bold.
        float ink = texelFetch(sm_glyphs, ivec2(sm_v_uv), 0).r;
        float pale = sqrt(dot(color.rgb, vec3(0.2126, 0.7152, 0.0722)));
        color.a *= mix(1.0 - pow(1.0 - ink, 1.7), pow(ink, 1.7), pale);
    } else {
        vec2 corner = abs(sm_v_uv) - sm_v_shape.xy + sm_v_shape.z;
        float outside = length(max(corner, 0.0)) + min(max(corner.x, corner.y), 0.0) - sm_v_shape.z;
        color.a *= clamp(0.5 - outside, 0.0, 1.0) * min(2.0 * min(sm_v_shape.x, sm_v_shape.y), 1.0);
    }
#endif
    sm_out_color = vec4(color.rgb * color.a, color.a);
}
