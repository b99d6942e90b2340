"""What goes into a built site: the files beside the script, and a Python runtime."""
