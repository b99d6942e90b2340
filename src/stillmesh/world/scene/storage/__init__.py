"""Where the rows of a scene are kept, and their order in space."""
