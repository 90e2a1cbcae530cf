"""Finding the edit that breaks a locked checkpoint.

This package cuts the diff into edits, ranks them by a break's symptoms, and interprets the run with
some put back, within `TRIAL_EFFORT`. Without old text, `records.py` reads the entry alone.
Baselines know such a finding by its `effect`, so that git's history plays no part in them.
"""
