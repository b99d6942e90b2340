"""The COLLADA reader, on top of pycollada."""
