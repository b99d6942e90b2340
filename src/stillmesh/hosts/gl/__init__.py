"""The OpenGL 3.3 host. `hosts/webgl/` mirrors it file for file."""
