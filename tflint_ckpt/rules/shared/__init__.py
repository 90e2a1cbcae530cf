"""What is no rule itself: suppression comments, and what several rules ask."""
