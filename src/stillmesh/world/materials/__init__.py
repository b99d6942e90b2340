"""Materials, and the textures and shaders that they refer to."""
