"""Placed instances in bulk, and the snapshots of what they are instances of."""
