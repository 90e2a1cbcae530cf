"""Which saved value each variable finds, in each format."""
