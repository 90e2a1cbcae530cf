"""Flags, config files and config classes: where a program's settings come from."""
