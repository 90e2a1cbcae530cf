"""From a project's commands to runs, to pairs of a save and a restore, to verdicts."""
