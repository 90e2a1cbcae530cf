"""Shell text: where documents hold it, and what it says. Nothing is ever run."""
