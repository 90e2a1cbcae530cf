"""`lock`: recording what today's code saves."""
