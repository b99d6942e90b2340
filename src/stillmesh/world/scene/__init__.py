"""Retained scenes: their handles, their storage and their bounding hierarchy."""
