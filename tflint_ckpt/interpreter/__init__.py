"""Python's semantics over abstract values. It never executes user code, and knows no library."""
