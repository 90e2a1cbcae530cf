"""What the program that hosts an analysis lends to it. The result never depends on this."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from typing import NamedTuple

Work = str | Callable[[], str]
"""A function is asked each time that the user is shown the work."""


class Host(NamedTuple):
    owns_process: bool = False
    """No other program shares the process, so it may be forked."""
    doing: Callable[[Work], AbstractContextManager[object]] = nullcontext


host: ContextVar[Host] = ContextVar("host", default=Host())  # noqa: B039


def doing(work: Work) -> AbstractContextManager[object]:
    """Name the work in hand, for a user who waits. It may be a part of other work."""
    return host.get().doing(work)
