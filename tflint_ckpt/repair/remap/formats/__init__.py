"""A writer for each format of the output. None makes a second copy of a tensor."""
