"""Geometry, editable meshes and their levels of detail."""
