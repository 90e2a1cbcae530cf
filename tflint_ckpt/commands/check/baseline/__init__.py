"""The baseline: the findings that a project has accepted."""
