"""Turns a recorded frame and a camera into packets for one host."""
