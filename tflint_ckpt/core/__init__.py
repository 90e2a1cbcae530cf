"""Plain data and plumbing that every other package shares. It imports none of them."""
