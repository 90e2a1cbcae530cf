"""`check`: the findings of some projects, less what their baselines accept."""
