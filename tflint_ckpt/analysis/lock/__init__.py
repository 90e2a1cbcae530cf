"""Holding today's code against the lock."""
