"""Graphs, sessions and name-based saving."""
