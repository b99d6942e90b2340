"""Immediate-mode controls: their values, their gizmos, and the panel that a window draws."""
