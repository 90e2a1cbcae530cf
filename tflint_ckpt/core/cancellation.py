"""Abandoning an analysis whose result is no longer wanted."""

from collections.abc import Callable
from contextvars import ContextVar
from threading import Event
from typing import TypeVar

T = TypeVar("T")

_signal: ContextVar[Event | None] = ContextVar("signal", default=None)


class Cancelled(BaseException):
    """Like an interrupt, it passes the handlers that turn failures into findings."""


def cancellable(signal: Event, work: Callable[[], T]) -> T:
    """Do the work, which raises `Cancelled` soon after another thread sets the signal."""
    token = _signal.set(signal)
    try:
        stop_if_cancelled()
        return work()
    finally:
        _signal.reset(token)


def stop_if_cancelled() -> None:
    if (signal := _signal.get()) and signal.is_set():
        raise Cancelled
