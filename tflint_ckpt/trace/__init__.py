"""A real run to inventories, in a child process."""
