// The farthest depth of any sample in each square tile of an image, for occlusion culling.
#if SM_SAMPLES > 1
uniform sampler2DMS sm_picture;
#else
uniform sampler2D sm_picture;
#endif
uniform ivec4 sm_draw[2]; // [0].xy: the last pixel
layout(location = 0) out vec4 sm_out_depth;

void main() {
    ivec2 corner = ivec2(gl_FragCoord.xy) * SM_TILE;
    float farthest = 0.0;
    for (int y = 0; y < SM_TILE; y++) {
        for (int x = 0; x < SM_TILE; x++) {
            ivec2 pixel = min(corner + ivec2(x, y), sm_draw[0].xy);
            for (int k = 0; k < SM_SAMPLES; k++) {
                farthest = max(farthest, texelFetch(sm_picture, pixel, k).r);
            }
        }
    }
    sm_out_depth = vec4(farthest);
}
