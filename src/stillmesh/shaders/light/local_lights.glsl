// The light of the point and spot lights in a fragment's cell of the light grid.

// A light is three texels: position and 1 / range squared; colour and cone offset; cone axis.
uniform usampler2D sm_lights;
// For each cell, where its list starts, above ten bits for its length; then the lists.
uniform usampler2D sm_light_grid;

int sm_grid_word(int index) {
    return int(texelFetch(sm_light_grid, sm_texel(index), 0).r);
}

vec4 sm_light_texel(int index) {
    return uintBitsToFloat(texelFetch(sm_lights, sm_texel(index), 0));
}

vec3 sm_local_light(Surface s, vec3 view, vec3 position, vec3 smooth_normal) {
    vec3 point = position - sm_grid_corner.xyz, total = vec3(0.0);
    vec3 size = sm_grid_size.xyz;
    vec3 cell = clamp(floor(point * sm_grid_corner.w), vec3(0.0), size - 1.0);
    int number = int(cell.x + size.x * (cell.y + size.y * cell.z));
    int head = sm_grid_word(number), end = (head >> 10) + (head & 1023);
    for (int entry = head >> 10; entry < end; entry++) {
        int at = 3 * sm_grid_word(entry);
        vec4 place = sm_light_texel(at), color = sm_light_texel(at + 1);
        vec3 offset = place.xyz - point, l = sm_unit(offset);
        float falloff = max(1.0 - dot(offset, offset) * place.w, 0.0);
        float cone = clamp(color.w - dot(l, sm_light_texel(at + 2).xyz), 0.0, 1.0);
#ifdef SM_LAMPS
        color.rgb *= sm_shadowed(sm_lamplight(sm_grid_word(entry), -offset, smooth_normal));
#endif
        total += sm_reflect(s, view, l) * color.rgb * (falloff * falloff * cone * cone);
    }
    return total;
}
