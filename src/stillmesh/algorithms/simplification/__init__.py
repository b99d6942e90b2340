"""Mesh simplification with a measured error, for many meshes at once.

Every array here is planar, with one row for each coordinate or corner, so that NumPy's inner loops
run along whole rows. A *point* is a position, and its *vertices* are the sets of attributes that
meet there. Meshes lie one after another in the arrays, and `owners` says whose each entry is.
"""
