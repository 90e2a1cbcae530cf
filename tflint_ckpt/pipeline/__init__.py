"""From an open project to results. The command line and the Python API both come through here."""
