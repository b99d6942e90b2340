// A rippling veil over the upside-down city that stands in for its reflection.

void fragment(inout Surface s) {
    vec2 p = s.position.xz;
    float swell = sin(0.045 * p.x + 0.11 * p.y + 0.5 * time) + sin(0.083 * p.x - 0.07 * p.y - 0.7 * time);
    float ripple = sin(0.62 * p.y - 0.2 * p.x + 2.2 * swell + 1.3 * time)
        * sin(0.19 * p.x + 0.33 * p.y - 1.4 * swell - 0.9 * time);
    ripple *= 1.0 - smoothstep(2.0, 7.0, fwidth(p.y));
    s.color = vec4(vec3(0.008, 0.014, 0.045) * (1.0 + 0.6 * ripple), 0.44 + 0.26 * ripple);
}
