"""Calling, building and saving a public model as its users would."""
