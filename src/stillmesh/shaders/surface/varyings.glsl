// What surface.vert hands to surface.frag. Only what a variant reads is interpolated.
#ifndef SM_WITH_SENSORS
#define SM_WITH_SENSORS 0 // what a colour pass also writes: 1 depth, 2 ids too, 3 normals too
#endif
#if defined(SM_SHADING) || defined(SM_SENSOR) || SM_WITH_SENSORS > 2 || defined(SM_FRAGMENT_HOOK)
#define SM_WANTS_NORMAL
#endif
#if defined(SM_MASK) || defined(SM_BLENDED) || defined(SM_FRAGMENT_HOOK)
#define SM_WANTS_ALPHA
#endif
#if defined(SM_COLOR_PASS) || defined(SM_WANTS_ALPHA)
#define SM_WANTS_COLOR
#endif
#if defined(SM_FOG) || defined(SM_SENSOR) || defined(SM_FRAGMENT_HOOK) || defined(SM_PHYSICAL)
#define SM_WANTS_POSITION
#elif defined(SM_SHADOW_TAPS) || defined(SM_LOCAL_LIGHTS) || defined(SM_NORMAL_TEXTURE)
#define SM_WANTS_POSITION
#elif defined(SM_SCREEN_OCCLUSION) || defined(SM_REACH)
#define SM_WANTS_POSITION
#elif defined(SM_WANTS_NORMAL) && !defined(SM_NORMALS)
#define SM_WANTS_POSITION
#elif SM_WITH_SENSORS > 0 && !defined(SM_TILES)
#define SM_WANTS_POSITION
#endif
#if defined(SM_SENSOR) || SM_WITH_SENSORS > 1 || defined(SM_FRAGMENT_HOOK)
#define SM_WANTS_ID
#endif

#if defined(SM_LINES) || defined(SM_POINTS)
#define SM_STROKE
#endif

#if defined(SM_SOLID_FACES) || defined(SM_CLOUD)
#define SM_BY_FACE flat
#else
#define SM_BY_FACE
#endif

#ifdef SM_WANTS_COLOR
// Where alpha is not wanted, the last holds n.l if lit per vertex, plus four times the levels by
// which the instance has faded.
SM_BY_FACE SM_VARYING vec4 sm_v_color;
#endif
#if defined(SM_FADE) && defined(SM_WANTS_ALPHA)
flat SM_VARYING float sm_v_fade;
#endif
#ifdef SM_WANTS_POSITION
SM_VARYING vec3 sm_v_position; // relative to the eye
#elif SM_WITH_SENSORS > 0
SM_VARYING float sm_v_view_depth; // a third as much to interpolate
#endif
#if defined(SM_WANTS_NORMAL) && defined(SM_NORMALS)
SM_BY_FACE SM_VARYING vec3 sm_v_normal;
#endif
#ifdef SM_UVS
SM_VARYING vec4 sm_v_uvs;
#endif
#ifdef SM_CENTROID
// At a triangle's edge the middle of a pixel may lie outside it, in another cell of an atlas.
centroid SM_VARYING vec4 sm_v_inner_uvs;
// llvmpipe corrects perspective as at the middle. Dividing by this, which is 1, undoes the error.
centroid SM_VARYING float sm_v_inner_one;
#endif
#ifdef SM_STROKE
flat SM_VARYING vec2 sm_v_stroke; // its width in pixels, and the result of sm_lift
#endif
#ifdef SM_CUTS
SM_VARYING vec4 sm_v_cuts[(SM_CUTS + 3) / 4]; // how far past each plane
#endif
#ifdef SM_MATERIAL_TABLE
// These stand in for the members of the Material block.
#define sm_emissive sm_v_emissive
#define sm_surface sm_v_surface
#define sm_sheen sm_v_sheen
flat SM_VARYING vec4 sm_v_emissive;
flat SM_VARYING vec4 sm_v_surface;
flat SM_VARYING vec4 sm_v_sheen;
#endif
#ifdef SM_LAYER_TABLE
flat SM_VARYING int sm_v_item;
#endif
#ifdef SM_VOLUME
flat SM_VARYING float sm_v_scale; // from the mesh's units to the world's
#endif
// In tiles, these stand in for members of the Camera and Lighting blocks.
#ifdef SM_OWN_CAMERAS
#define sm_eye sm_v_eye
#define sm_forward sm_v_forward
#define sm_up sm_v_up
#define sm_depth sm_v_depth
flat SM_VARYING vec4 sm_v_eye;
flat SM_VARYING vec4 sm_v_forward;
flat SM_VARYING vec4 sm_v_up;
flat SM_VARYING vec4 sm_v_depth;
#endif
#ifdef SM_OWN_SUNS
#define sm_sun_directions sm_v_sun_directions
#define sm_sun_colors sm_v_sun_colors
#define sm_ambient sm_v_ambient
flat SM_VARYING vec4 sm_v_sun_directions[SM_OWN_SUNS];
flat SM_VARYING vec4 sm_v_sun_colors[SM_OWN_SUNS];
flat SM_VARYING vec4 sm_v_ambient;
#endif
#if defined(SM_TILES) && defined(SM_SHADOW_TAPS)
flat SM_VARYING float sm_v_view;
#endif
#ifdef SM_MOTION
SM_VARYING vec4 sm_v_motion;
#endif
#ifdef SM_WANTS_ID
flat SM_VARYING uint sm_v_id;
#endif
#ifdef SM_FRAGMENT_HOOK
SM_VARYING vec4 sm_v_custom;
#endif
