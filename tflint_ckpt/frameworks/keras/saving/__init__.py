"""Keras's own saving and loading."""
