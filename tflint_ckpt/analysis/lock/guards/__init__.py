"""Guarding public models that no run is seen to save."""
