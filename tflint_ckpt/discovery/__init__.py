"""From what the user typed to a project: its settings, files, requirements and commands."""
