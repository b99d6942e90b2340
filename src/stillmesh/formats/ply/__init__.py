"""The PLY reader."""
