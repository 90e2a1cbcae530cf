"""Eager execution, where computing with a variable is what uses it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from tflint_ckpt.core.events import Use
from tflint_ckpt.interpreter.runtime import Runtime


@dataclass
class Eager:
    watchers: list[Callable[[], None]] = field(default_factory=list)
    """One for each object-based restore so far. It reaches the variables that are new by now."""
    tracing: int = 0
    """Above zero while Keras calls layers on symbolic inputs, which computes nothing."""


def catch_up(rt: Runtime) -> None:
    """Let deferred restores fill the variables that have appeared since."""
    if rt.glancing is None:
        for watcher in rt.state(Eager).watchers:
            watcher()


def read(rt: Runtime, identities: Iterable[int]) -> None:
    """Note that variables are used. That matters only once something has been restored."""
    state = rt.state(Eager)
    if not state.watchers or state.tracing or not (used := frozenset(identities)):
        return
    catch_up(rt)
    match rt.record.last_events.get():
        case (Use(variables=frozenset() as before, session=None) as last,) if rt.glancing is None:
            last.amend(variables=before | used)
        case _:
            rt.emit(Use, variables=used)
