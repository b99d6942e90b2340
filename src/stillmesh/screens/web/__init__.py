"""Screens that draw in a browser: live pages, notebooks and built sites."""
