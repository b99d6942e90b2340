"""Readers that turn model files into `Model`s."""
