"""Frames whose passes are each drawn apart and then combined: for lenses, lidar and optical flow.

A GPU draws straight lines only. So a lens is drawn as up to six pinhole pictures, its faces, and
each of its pixels is then looked up in one of them.
"""
