"""Draws labels, grids and guide lines. The shaders place them, so they follow any camera."""
