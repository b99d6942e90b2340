"""Decides which instances a view needs, and at what level of detail. It sends nothing."""
