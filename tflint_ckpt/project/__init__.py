"""A user's project: its settings, files and runs, and the analysis of them as a whole."""
