"""Results as text and JSON. Each function returns a string, and prints nothing."""
