"""Screens that write frames to a file: HTML and video."""
