"""The binary format in which planners talk to hosts."""
