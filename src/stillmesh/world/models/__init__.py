"""Drawables of several parts: their node hierarchy, clips and poses."""
