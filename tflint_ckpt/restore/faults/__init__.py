"""Saves and restores that go wrong although no key or shape is at fault, mostly in silence."""
