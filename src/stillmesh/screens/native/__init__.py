"""Screens that draw with this machine's OpenGL: images and windows, and their contexts."""
