"""Reaching a verdict on each restore of a run."""
