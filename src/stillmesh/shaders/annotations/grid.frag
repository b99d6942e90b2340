// An endless grid on the plane that faces axis SM_UP. Each pixel picks its own powers of ten.
#include "annotations/shared.glsl"

in vec3 sm_v_start;
in vec3 sm_v_step;
layout(location = 0) out vec4 sm_out_color;

#if SM_UP == 0
#define SM_ACROSS yz
#elif SM_UP == 1
#define SM_ACROSS xz
#else
#define SM_ACROSS xy
#endif

// How much of a pixel is covered by a line that is some pixels away.
vec2 sm_coverage(vec2 pixels) {
    return clamp(0.5 * sm_viewport.z + 0.5 - pixels, 0.0, 1.0);
}

float sm_lines(vec2 place, vec2 per_pixel, float cell) {
    // Only the origin's remainder matters to small cells, and float32 could not hold all of it.
    vec2 origin = cell > 1500.0 ? sm_origin.SM_ACROSS : mod(sm_origin.SM_ACROSS, 1000.0);
    vec2 covered = sm_coverage(abs(fract((place + origin) / cell + 0.5) - 0.5) * cell / per_pixel);
    covered *= smoothstep(2.0, 12.0, cell / (per_pixel * sm_viewport.z)); // before they crowd
    return max(covered.x, covered.y);
}

void main() {
    bool orthographic = sm_eye.w > 0.5;
    float rise = sm_v_step[SM_UP];
    float height = sm_origin[SM_UP] + sm_eye[SM_UP] + sm_v_start[SM_UP];
    float depth = -height / (abs(rise) < 1e-9 ? 1e-9 : rise);
    vec2 place = (sm_eye.xyz + sm_v_start + sm_v_step * depth).SM_ACROSS;
    vec2 x = dFdx(place), y = dFdy(place);
    vec2 per_pixel = max(sqrt(x * x + y * y), 1e-30);
    float slant = fwidth(depth);

    // The finest cells fade in from 5 logical pixels across.
    float level = log(sqrt(per_pixel.x) * sqrt(per_pixel.y) * sm_viewport.z * 5.0) / log(10.0);
    float cell = pow(10.0, floor(level) + 1.0), fresh = 1.0 - fract(level);
    float alpha = max(
        sm_lines(place, per_pixel, cell) * 0.55 * fresh,
        sm_lines(place, per_pixel, 10.0 * cell) * mix(0.55, 0.8, fresh));
    alpha = max(alpha, sm_lines(place, per_pixel, 100.0 * cell) * 0.8);

    vec3 color = vec3(0.17);
    vec2 on_axis = sm_coverage(abs(place + sm_origin.SM_ACROSS) / per_pixel - 0.25);
    mat3 tints = mat3(0.7, 0.1, 0.1, 0.12, 0.5, 0.14, 0.1, 0.27, 0.8);
    ivec2 axes = ivec3(0, 1, 2).SM_ACROSS;
    color = mix(mix(color, tints[axes.x], on_axis.y), tints[axes.y], on_axis.x);
    alpha = max(alpha, 0.8 * max(on_axis.x, on_axis.y));
    alpha *= smoothstep(0.002, 0.08, abs(rise) / length(sm_v_step)); // towards the horizon
    if (!(alpha > 0.002) || (depth <= 0.0 && !orthographic)) discard;

    // Lifted by a pixel's change of depth, so that it shows on a floor in its own plane.
    float pixel = sm_pixel_size(depth);
    gl_FragDepth = sm_annotation_depth(depth - clamp(slant, 0.1 * pixel, 30.0 * pixel));
    sm_out_color = vec4(color * alpha, alpha);
}
