"""How a long analysis may use the machine. The result never depends on it."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import NamedTuple


class Pace(NamedTuple):
    cores: int = 1
    """More than one lets the process fork, which is safe only where we own all of it."""
    show: Callable[[str, int, int], None] = lambda stage, done, total: None
    """Hears how far a slow stage has come. The last call has `done == total`."""


pace: ContextVar[Pace] = ContextVar("pace", default=Pace())  # noqa: B039
