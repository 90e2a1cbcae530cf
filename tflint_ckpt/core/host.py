"""What the program that hosts an analysis lends to it. The result never depends on this."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import NamedTuple, Protocol


class ProgressBar(Protocol):
    def update(self, steps: int, /) -> None: ...


class Host(NamedTuple):
    cores: int = 1
    """More than one lets the process fork, which is safe only where we own all of it."""
    progress_bar: Callable[[str, int], AbstractContextManager[ProgressBar]] | None = None
    """Opens a bar for a slow stage, from its label and its number of steps."""


host: ContextVar[Host] = ContextVar("host", default=Host())  # noqa: B039
