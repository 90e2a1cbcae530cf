"""Source fixes and checkpoint rewriting."""
