"""What a pass draws from: tables of rows, scenes, and the contents of what is nested in those.

A source lasts from frame to frame, so that only what changed is worked out again. Between frames
it holds no geometry.
"""
