// What surface.vert hands to surface.frag. Only what a variant reads is interpolated.
#if defined(SM_SHADING) || defined(SM_SENSOR) || defined(SM_FRAGMENT_HOOK)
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
#elif defined(SM_WANTS_NORMAL) && !defined(SM_NORMALS)
#define SM_WANTS_POSITION
#endif
#if defined(SM_SENSOR) || defined(SM_FRAGMENT_HOOK)
#define SM_WANTS_ID
#endif

#if defined(SM_LINES) || defined(SM_POINTS)
#define SM_STROKE
#endif

#ifdef SM_SOLID_FACES
#define SM_BY_FACE flat
#else
#define SM_BY_FACE
#endif

#ifdef SM_WANTS_COLOR
SM_BY_FACE SM_VARYING vec4 sm_v_color; // lit per vertex: the last is n.l, not alpha
#endif
#ifdef SM_FADE
flat SM_VARYING float sm_v_fade;
#endif
#ifdef SM_WANTS_POSITION
SM_VARYING vec3 sm_v_position; // relative to the eye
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
#ifdef SM_MATERIAL_TABLE
// These stand in for the members of the Material block.
#define sm_emissive sm_v_emissive
#define sm_surface sm_v_surface
#define sm_sheen sm_v_sheen
flat SM_VARYING vec4 sm_v_emissive;
flat SM_VARYING vec4 sm_v_surface;
flat SM_VARYING vec4 sm_v_sheen;
#endif
#ifdef SM_WANTS_ID
flat SM_VARYING uint sm_v_id;
#endif
#ifdef SM_FRAGMENT_HOOK
SM_VARYING vec4 sm_v_custom;
#endif
