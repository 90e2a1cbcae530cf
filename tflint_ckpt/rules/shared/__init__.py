"""What is no rule itself: the `Rule` class, suppressions, and what several rules ask."""
