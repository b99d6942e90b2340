"""Writes batches as packet commands, with their uniform blocks and shader variants."""
