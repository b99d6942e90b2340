"""The notebook screen, and what it needs of a Jupyter kernel."""
