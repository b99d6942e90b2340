"""Tracks what one host has in GPU memory, and uploads what it lacks."""
