"""What the real libraries accept and offer, and what becomes of the part that has no model."""
