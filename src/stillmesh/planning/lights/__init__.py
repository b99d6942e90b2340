"""Fits shadow cascades, and sorts local lights into a grid."""
