"""Questions about the order of a run's events."""

from collections.abc import Sequence

from tflint_ckpt.core.events import Event


def descendants(events: Sequence[Event], start: Event) -> list[Event]:
    """The events that may come after `start`, in order."""
    reached = {start}
    for event in events:
        if not reached.isdisjoint(event.after):
            reached.add(event)
    return [event for event in events if event in reached and event is not start]


def ancestors(event: Event) -> set[Event]:
    """The events that may come before `event`."""
    found: set[Event] = set()
    pending = list(event.after)
    while pending:
        if (earlier := pending.pop()) not in found:
            found.add(earlier)
            pending += earlier.after
    return found
