"""Point clouds and edges, beside hand-written OpenGL and VTK."""
