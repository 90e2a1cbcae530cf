"""Finding the edit that breaks a locked checkpoint."""
