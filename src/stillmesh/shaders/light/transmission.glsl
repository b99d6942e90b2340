// What is seen through glass: a picture of everything else, with mipmaps for rough glass.
uniform sampler2D sm_picture;

// The picture where a ray leaves the glass.
vec4 sm_refracted(Surface s, vec3 relative, float ior) {
#ifdef SM_VOLUME
    relative += sm_unit(refract(-s.view, s.normal, 1.0 / ior)) * sm_layers.thickness;
#endif
    // The blur is a share of the picture's size, so glass looks the same at every resolution.
    vec2 size = vec2(textureSize(sm_picture, 0));
    float frost = s.roughness * clamp(2.0 * ior - 2.0, 0.0, 1.0);
    float texels = (exp2(10.0 * frost) - 1.0) * size.y / 1024.0;
    // Four reads of a finer level hide the squares of a coarse one.
    float level = log2(1.0 + 0.7 * texels);
    vec2 uv = sm_screen_uv(relative), x = vec2(0.36, 0.12) * texels / size, y = vec2(-0.12, 0.36) * texels / size;
    return 0.25 * (
        textureLod(sm_picture, uv + x, level) + textureLod(sm_picture, uv - x, level)
        + textureLod(sm_picture, uv + y, level) + textureLod(sm_picture, uv - y, level));
}

// The light that comes through; and in alpha, the share of the pixel that is not empty.
vec4 sm_transmitted(Surface s, vec3 relative) {
    vec4 behind = sm_refracted(s, relative, sm_layers.ior);
#ifdef SM_DISPERSION
    float spread = (sm_layers.ior - 1.0) * 0.025 * sm_layers.dispersion;
    behind.r = sm_refracted(s, relative, max(sm_layers.ior - spread, 1.0)).r;
    behind.b = sm_refracted(s, relative, sm_layers.ior + spread).b;
#endif
    vec3 through = sm_layers.through * exp(-sm_layers.absorption * sm_layers.thickness);
    return vec4(through * behind.rgb, 1.0 - dot(through, vec3(1.0 / 3.0)) * (1.0 - behind.a));
}
