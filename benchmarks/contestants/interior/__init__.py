"""How each renderer draws `interior`."""
