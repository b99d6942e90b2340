"""Leaving out what is hidden, judged against the solid surfaces of this very frame.

The largest solid things give a coarse image of the farthest depths, and every box is tested against
that. The picture is then drawn in its usual order, so occlusion cannot even change which of two
equal depths wins.
"""
