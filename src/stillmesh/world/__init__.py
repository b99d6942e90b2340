"""What a program describes, and the immutable snapshots that frames take of it."""
