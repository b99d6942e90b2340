"""Turns text, rectangles and images into 2D quads."""
