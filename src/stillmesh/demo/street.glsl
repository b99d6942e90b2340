// Asphalt, markings and pavements, for a street along every multiple of `pitch`.

float stripe(float away, float half_width, float blur) {
    return clamp((half_width - abs(away)) / blur + 0.5, 0.0, 1.0) * min(2.0 * half_width / blur, 1.0);
}

void fragment(inout Surface s) {
    vec2 away = abs(fract(s.position.xz / pitch + 0.5) - 0.5) * pitch;
    float across = min(away.x, away.y), along = max(away.x, away.y);
    float blur = length(fwidth(s.position.xz)) * 0.5 + 1e-3;
    float road = stripe(across, 9.0, blur);
    float lanes = stripe(across, 0.2, blur) + stripe(across - 4.3, 0.12, blur) * step(0.5, fract(along / 7.0));
    float crossing = stripe(along - 12.0, 1.6, blur) * stripe(fract(across / 1.5) * 1.5 - 0.75, 0.4, blur);
    float paint = road * (lanes * step(15.0, along) + crossing);
    s.color.rgb = mix(vec3(0.17, 0.16, 0.16), vec3(0.085, 0.085, 0.1), road) + 0.45 * paint;
    s.emissive = s.color.rgb * vec3(0.4, 0.17, 0.06) * stripe(across, 15.0, blur + 5.0);
}
