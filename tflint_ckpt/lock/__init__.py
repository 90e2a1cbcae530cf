"""The lock: a record of checkpoints that the code must go on restoring."""
