"""The Wavefront OBJ and MTL reader."""
