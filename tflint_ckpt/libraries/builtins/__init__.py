"""The built-in functions and types, with the names that Python 2 had for them."""
