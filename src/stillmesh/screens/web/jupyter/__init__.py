"""What a notebook view needs of a Jupyter kernel: its messages, its outputs and their lifetimes."""
