"""stillmesh beside hand-written OpenGL and five other renderers. See README.md in this folder."""
