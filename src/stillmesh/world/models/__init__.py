"""Drawables of several parts: their node hierarchy, joints, clips and poses."""
