in vec2 sm_v_uv;
flat in vec4 sm_v_color;
flat in vec4 sm_v_shape;
layout(location = 0) out vec4 sm_out_color;

uniform sampler2D sm_glyphs;
#if SM_IMAGES > 0
uniform sampler2D sm_picture;
#endif
#if SM_IMAGES > 1
uniform sampler2D sm_texture;
uniform sampler2D sm_normal_texture;
uniform sampler2D sm_emissive_texture;
uniform sampler2D sm_custom0;
uniform sampler2D sm_custom1;
uniform sampler2D sm_custom2;
uniform sampler2D sm_custom3;
#endif

#if SM_IMAGES > 0
// Premultiplied. Samplers cannot be indexed, and derivatives must be taken outside a branch.
vec4 sm_image(float kind, vec2 x, vec2 y) {
#if SM_IMAGES > 1
    if (kind > 8.5) return textureGrad(sm_custom3, sm_v_uv, x, y);
    if (kind > 7.5) return textureGrad(sm_custom2, sm_v_uv, x, y);
    if (kind > 6.5) return textureGrad(sm_custom1, sm_v_uv, x, y);
    if (kind > 5.5) return textureGrad(sm_custom0, sm_v_uv, x, y);
    if (kind > 4.5) return textureGrad(sm_emissive_texture, sm_v_uv, x, y);
    if (kind > 3.5) return textureGrad(sm_normal_texture, sm_v_uv, x, y);
    if (kind > 2.5) return textureGrad(sm_texture, sm_v_uv, x, y);
#endif
    return textureGrad(sm_picture, sm_v_uv, x, y);
}
#endif

void main() {
    vec4 color = sm_v_color;
#if SM_IMAGES > 0
    vec2 x = dFdx(sm_v_uv), y = dFdy(sm_v_uv);
    if (sm_v_shape.w > 1.5) {
        sm_out_color = vec4(color.rgb * color.a, color.a) * sm_image(sm_v_shape.w, x, y);
        return;
    }
#endif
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
    sm_out_color = vec4(color.rgb * color.a, color.a);
}
