"""Judging pictures and targets, and writing the tables and the chart of a run."""
