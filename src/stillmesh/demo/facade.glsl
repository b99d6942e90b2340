// Windows are drawn, not modelled. uv counts bays and storeys, and alpha says which kind they are.

float scatter(vec3 p) {
    p = fract(p * vec3(0.1373, 0.2711, 0.1931) + 0.37);
    p += dot(p, p.zxy + 19.7);
    return fract((p.x + p.z) * p.y);
}

void fragment(inout Surface s) {
    float kind = floor(s.color.a * 255.0 + 0.5), office = kind / 255.0;
    float height = s.position.y;
    vec2 uv = s.uv, blur = fwidth(uv) + 1e-4;
#ifdef REFLECTED
    // Ripples shake the lights sideways and draw them out downwards.
    height = -height - 10.0;
    uv.x += 0.3 * sin(1.7 * height + 2.0 * time + 3.0 * sin(0.37 * height - time));
    uv.y *= 0.4;
    blur += vec2(0.3, 0.35);
#endif
    vec2 cell = floor(uv), pane = mix(vec2(0.25, 0.24), vec2(0.47, 0.27), step(0.55, office));
    vec2 edge = clamp((pane - abs(uv - cell - 0.5)) / blur + 0.5, 0.0, 1.0);
    // Where a window is smaller than a pixel, its average takes over and nothing flickers.
    edge = mix(edge, 2.0 * pane, smoothstep(0.35, 0.8, blur));
    float glass = edge.x * edge.y * step(0.5, kind);

    float room = scatter(vec3(cell, kind));
    float suite = scatter(vec3(floor(cell.x / 7.0), cell.y, kind + 7.0));
    float busy = 0.26 + 0.26 * fract(kind * 0.618);
    float awake = step(mix(room, suite, 0.8 * office), busy) * (0.25 + fract(room * 17.0));
    awake = mix(awake, 0.6 * busy, smoothstep(0.9, 2.2, max(blur.x, blur.y)));
    vec3 warm = mix(vec3(1.0, 0.42, 0.11), vec3(1.0, 0.7, 0.33), fract(room * 31.0));
    vec3 lamp = mix(warm, vec3(0.42, 0.72, 1.0), step(0.8, office + 0.12 * suite));

    vec3 street_glow = vec3(0.5, 0.19, 0.06) * exp(-0.075 * height) * (1.0 - s.normal.y);
    vec3 sky_sheen = vec3(0.006, 0.012, 0.03) * (1.0 + 0.012 * height);
    s.emissive = s.color.rgb * street_glow + glass * (1.5 * lamp * awake + sky_sheen);
    if (kind > 254.5) s.emissive = 1.9 * s.color.rgb * (0.8 - 0.35 * s.normal.x);
    s.color.rgb *= 1.0 - 0.75 * glass;
#ifdef REFLECTED
    s.color.rgb = 1.25 * s.emissive + vec3(0.02, 0.03, 0.07) * s.color.rgb;
    s.emissive = vec3(0.0);
#endif
}
