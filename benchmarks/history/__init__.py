"""`check --against` on each commit of a real history."""
