"""Whether the restored values are the ones that a run computes with."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from tflint_ckpt.core.events import (
    Assign,
    Caught,
    Event,
    Fetch,
    Initialize,
    Overwrite,
    Restore,
    Save,
    StaleTrace,
    Train,
    Use,
)
from tflint_ckpt.core.inventory import Gap, Role
from tflint_ckpt.core.routes import ATTRIBUTES
from tflint_ckpt.core.run import Run
from tflint_ckpt.restore.faults.discards import (
    given_blank_values,
    overwritten_unread,
    shares_session,
)
from tflint_ckpt.restore.matching.difference import twin_key
from tflint_ckpt.restore.timeline import ancestors, descendants, touched, touched_by, training

Spoiled = Mapping[int, Gap]
"""The variables that may not hold restored values, each with the reason."""


def replacements(run: Run, restore: Restore) -> Iterator[Gap]:
    """A run that goes on to train changes weights on purpose, and any other may not."""
    later = descendants(run.events, restore)
    for event in later:
        if isinstance(event, StaleTrace) and event.variables & (touched(restore) or set()):
            yield Gap(event.location, "this runs a trace of other variables than the restored ones")
    if not training(run, later):
        yield from _Flow(run, restore, later).spoiled_uses()
        yield from _fetched_too_early(restore, later)
    if any(isinstance(e, Train | Save) for e in later) and (
        gap := overwritten_unread(run, restore)
    ):
        yield gap


def _fetched_too_early(restore: Restore, later: Sequence[Event]) -> Iterator[Gap]:
    """Weights that are read before they are restored, for a result that is needed after."""
    used, before = touched_by(later, Use, Save), ancestors(restore)
    if used is None or any(isinstance(event, Train | Restore) for event in before):
        return
    if restore.config is not None:
        # The loader made the model, so the program has seen nothing of it before.
        return
    state = {v.serial for v in restore.inventory.variables if v.is_model_state}
    idle = state - used
    early = [
        event.location
        for event in before
        if isinstance(event, Fetch | Use) and idle.intersection(event.variables or ())
    ]
    # A round trip gives its variables the values that they had.
    stale = restore.outdated & (state - _saved_by(before) | idle)
    # An early result may be printed for comparison with a later one.
    if stale or restore.printed & idle:
        yield Gap(restore.location, "a result is computed before this restore, and used after it")
    if early:
        yield Gap(min(early), "these values are taken before the restore, and never after it")


def _saved_by(events: Iterable[Event]) -> set[int]:
    return {v.serial for e in events if isinstance(e, Save) for v in e.inventory.variables}


def unknown_initializers(run: Run, restore: Restore) -> Iterator[str]:
    """Such a list is nearly always that of the variables which have no value yet."""
    for event in descendants(run.events, restore):
        if isinstance(event, Initialize) and event.variables is None:
            yield f"the initializer at {event.location} leaves the restored variables alone"


class _Flow:
    """Follows the restored values along every path, through the copies that are made of them."""

    def __init__(self, run: Run, restore: Restore, later: Sequence[Event]) -> None:
        self.run, self.restore, self.later = run, restore, later
        state = [variable for variable in restore.inventory.variables if variable.is_model_state]
        self.state = {variable.serial for variable in state}
        self.weights = {variable.serial for variable in state if variable.role is Role.WEIGHT}
        self.tables = {
            v.serial for v in restore.inventory.variables if f"{ATTRIBUTES}table-" in v.key
        }
        """Any use may look into them."""
        self.state |= self.tables
        self.holders = {v.serial for each in run.restores for v in each.inventory.variables}
        """The variables that get values from a file, directly or as copies."""
        self.twins = {v.serial: twin_key(v) for v in state}
        self.saves = any(isinstance(event, Save) for event in later)
        again = [e for e in later if isinstance(e, Restore) and e.location == restore.location]
        self.before_last_round = ancestors(again[-1]) if again else set()
        self.after: dict[Event, Spoiled] = {restore: dict(self._early_copies())}

    def spoiled_uses(self) -> Iterator[Gap]:
        spoiled: Spoiled = {}
        for event in self.later:
            paths = [self.after[earlier] for earlier in event.after if earlier in self.after]
            if not paths or (isinstance(event, Caught) and event.restore is self.restore):
                continue
            spoiled = {serial: gap for path in paths for serial, gap in path.items()}
            if shares_session(event, self.restore):
                if isinstance(event, Use):
                    if event.fed & self.weights:
                        yield Gap(event.location, "a restored weight is fed another value here")
                    read = self.state if event.variables is None else event.variables | self.tables
                    yield from (gap for serial, gap in spoiled.items() if serial in read)
                spoiled = self._changed(spoiled, event)
            self.after[event] = spoiled
        # A model that is loaded for a server is used out of sight.
        if self.later and not isinstance(self.later[-1], Use):
            yield from (gap for serial, gap in spoiled.items() if serial in self.state)

    def _early_copies(self) -> Iterator[tuple[int, Gap]]:
        before = ancestors(self.restore)
        if any(isinstance(event, Train | Restore) for event in before):
            return
        for event in self.run.events:
            if isinstance(event, Assign) and event in before:
                message = "this copy is taken before the restore, which does not fill it"
                for copy in event.overwrites:
                    if copy.source in self.weights and copy.target not in self.holders:
                        yield copy.target, Gap(event.location, message)

    def _changed(self, spoiled: Spoiled, event: Event) -> Spoiled:
        mended, written = set[int](), set[int]()
        if isinstance(event, Restore):
            mended = {variable.serial for variable in event.inventory.variables}
        elif isinstance(event, Initialize) and event not in self.before_last_round:
            written = self.state.intersection(event.variables or ())
        elif isinstance(event, Assign):
            mended = {each.target for each in event.overwrites if self._is_faithful(each, spoiled)}
            written = self._written(event) - mended
            self.holders |= mended
        gap = Gap(event.location, "restored weights may be replaced here")
        kept = {serial: why for serial, why in spoiled.items() if serial not in mended}
        return kept | dict.fromkeys(written, gap)

    def _written(self, assign: Assign) -> set[int]:
        # A run that saves what it computes from the weights trains them by hand.
        if self.saves:
            return self.state & given_blank_values(assign)
        whole = {each.target for each in assign.overwrites}
        # A deferred restore arrives as an assignment.
        if not whole and any(restore.deferred for restore in self.run.restores):
            return set()
        # In a graph, a normalization updates its statistics as part of being used.
        is_update = assign.session is not None and any(
            isinstance(e, Use) and e.location == assign.location for e in assign.after
        )
        known = self.weights if assign.variables is None else assign.variables
        return (self.weights & known) | (set() if is_update else self.state & whole)

    def _is_faithful(self, copy: Overwrite, spoiled: Spoiled) -> bool:
        """Whether it copies a value that came from a file."""
        if len({self.twins[i] for i in (copy.target, copy.source) if i in self.twins}) > 1:
            return False
        then: Spoiled | None = spoiled
        if copy.moment is not None:
            then = self.after.get(self.run.events[copy.moment - 1]) if copy.moment else None
        return then is not None and copy.source in self.holders and copy.source not in then
