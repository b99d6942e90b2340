"""Turning selections into as few draw calls as the order rules allow. Pure.

The order depends on the frame and the view alone, never on where a host keeps things or on what
occlusion hides, so that surfaces at equal depth come out the same whatever was drawn before.
"""
