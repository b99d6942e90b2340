// Anisotropic filtering: up to `most_taps` trilinear reads along the longer side of the pixel's
// footprint. It is done here because drivers' own differ from one another, and llvmpipe's in
// Mesa 22 also shifts the texture and takes eight times as long.
vec4 sm_sample(sampler2D image, vec2 uv, vec2 center, float most_taps) {
    vec2 size = vec2(textureSize(image, 0));
    vec2 x = dFdx(uv) * size, y = dFdy(uv) * size;
    vec2 axis = dot(x, x) > dot(y, y) ? x : y;
    float major = max(length(axis), 1e-6);
    float minor = max(abs(x.x * y.y - x.y * y.x) / major, 1.0); // magnified texels need one tap
    float taps = max(min(floor(major / minor + 0.5), most_taps), 1.0);
    float level = log2(major / taps);
    vec2 stride = axis / (size * taps), at = center - 0.5 * (taps - 1.0) * stride;
    vec4 sum = vec4(0.0);
    for (float tap = 0.0; tap < taps; tap++) sum += textureLod(image, at + tap * stride, level);
    return sum / taps;
}
