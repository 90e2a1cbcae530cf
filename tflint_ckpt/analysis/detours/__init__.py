"""Verdicts on the restores that no discovered run reaches."""
