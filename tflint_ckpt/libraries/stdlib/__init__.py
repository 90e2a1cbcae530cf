"""The standard library, and the small packages that stand in for parts of it."""
