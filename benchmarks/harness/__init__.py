"""Running the contestants in turns, and the measurements of stillmesh alone."""
