"""Turns a compiled MuJoCo model into meshes, materials, a rig and cameras."""
