"""Frames: a program's calls, packed as they arrive and turned into arrays once."""
