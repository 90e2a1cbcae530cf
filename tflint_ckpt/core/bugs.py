"""Faults of our own: what the user is told, and how a check goes on past them."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.version import __version__

INTERNAL_ERROR = "tflint-ckpt had an internal error"

_LOG = logging.getLogger(__name__)
_reported: ContextVar[set[str] | None] = ContextVar("reported", default=None)


@contextmanager
def logging_bugs() -> Iterator[None]:
    """Log faults as errors instead of raising them. Nothing may be written from such results."""
    token = _reported.set(set())
    try:
        yield
    finally:
        _reported.reset(token)


def handle_bug(error: Exception, subject: str) -> None:
    """Deal with what was raised while checking a file or rule. The caller leaves a gap."""
    vars(error).setdefault("while_checking", subject)
    reported = _reported.get()
    if reported is None or isinstance(error, UsageError):
        raise error
    if (message := request_for_report(error)) not in reported:
        reported.add(message)
        _LOG.error(message)


def bug_was_logged() -> bool:
    return bool(_reported.get())


def request_for_report(error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = "/".join(Path(frame.filename).parts[-2:])
    if subject := vars(error).get("while_checking"):
        place = f"while checking {subject}, at {place}"
    else:
        place = f"at {place}"
    return (
        f"internal error {place}:{frame.lineno}: {type(error).__name__}: {error}. "
        f"This is a bug in tflint-ckpt {__version__}. "
        "Please report it, with this message and the code that was being checked."
    )
