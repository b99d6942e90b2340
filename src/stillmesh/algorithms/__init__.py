"""Pure functions on arrays: shapes, normals, simplification, ray casts and baked occlusion."""
