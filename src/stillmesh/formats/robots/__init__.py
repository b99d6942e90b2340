"""Readers for robot descriptions: URDF and MJCF."""
