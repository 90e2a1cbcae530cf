"""Questions about the order of a run's events."""

from collections.abc import Container, Iterable, Sequence

from tflint_ckpt.core.events import Access, Caught, Event, Restore, Train, Transfer
from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.run import Run


def descendants(events: Sequence[Event], start: Event) -> list[Event]:
    """The events that may come after `start`, in order."""
    reached = {start}
    for event in events:
        if not reached.isdisjoint(event.after):
            reached.add(event)
    return [event for event in events if event in reached and event is not start]


def ancestors(event: Event, until: Container[object] = ()) -> set[Event]:
    """The events that may come before `event`, back to the first of `until` on each path."""
    found: set[Event] = set()
    pending = list(event.after)
    while pending:
        if (earlier := pending.pop()) not in found:
            found.add(earlier)
            pending += () if earlier in until else earlier.after
    return found


def touched(event: Event) -> frozenset[int] | None:
    """The serials of the variables that an event concerns; None when they are not known."""
    if isinstance(event, Access):
        return event.variables
    if isinstance(event, Transfer):
        known = frozenset(variable.serial for variable in event.inventory.variables)
        return None if event.inventory.gaps else known
    return frozenset()


def touched_by(events: Iterable[Event], *kinds: type[Event]) -> frozenset[int] | None:
    """What the events of some kinds concern between them; None when that is not known."""
    found = [touched(event) for event in events if isinstance(event, kinds)]
    return None if None in found else frozenset[int]().union(*filter(None, found))


def surely_touched_by(events: Iterable[Event], *kinds: type[Access]) -> set[int]:
    """The same, passing over the events whose variables are not known."""
    chosen = (event for event in events if isinstance(event, kinds))
    return {serial for event in chosen for serial in event.variables or ()}


def training(run: Run, events: Iterable[Event]) -> list[Train]:
    """Those that train, as opposed to only updating moving averages."""
    averages = {v.serial for v in run.variables if v.role in (Role.SHADOW, Role.STATISTIC)}
    steps = (event for event in events if isinstance(event, Train))
    return [step for step in steps if not (step.variables and step.variables <= averages)]


def after_catching(restore: Restore, run: Run) -> list[Event]:
    """What the program goes on to do after it has caught the restore's error."""
    caught = (e for e in run.events if isinstance(e, Caught) and e.restore is restore)
    return [later for event in caught for later in descendants(run.events, event)]
