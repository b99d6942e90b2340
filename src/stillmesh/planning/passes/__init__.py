"""The render passes, one to a file. `order.py` lists them."""
