"""Panoramas that light a scene: reading them, and blurring them for each roughness."""
