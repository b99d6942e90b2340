"""Vertices and indices on a host: how they are packed, placed and patched."""
