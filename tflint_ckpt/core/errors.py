"""The one error that reaches users."""


class UsageError(Exception):
    """The tool cannot do its job. The message names the cause, and the command exits with 2."""
