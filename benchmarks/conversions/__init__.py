"""Generated models, saved in one release, converted by `remap`, and loaded in another."""
