"""Why a restore does not fit, and what to do about it."""
