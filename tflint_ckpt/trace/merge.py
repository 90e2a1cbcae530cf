"""A run whose predicted inventories are replaced by the traced ones."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from tflint_ckpt.core.events import (
    Caught,
    Event,
    Matching,
    Purpose,
    Restore,
    StatusCheck,
    Train,
    Transfer,
    Use,
)
from tflint_ckpt.core.inventory import Inventory, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Disagreement, Run
from tflint_ckpt.core.shape import conflict, format_shape
from tflint_ckpt.core.text import may_equal, same_checkpoint
from tflint_ckpt.trace.enrichment import Enricher
from tflint_ckpt.trace.records import Trace, TracedTransfer


def merge(run: Run, trace: Trace) -> Run:
    pairs = _pair(run, trace)
    unforeseen = _unforeseen(trace, pairs)
    pairs = {event: seen for event, seen in pairs.items() if not seen.partial}
    enricher = Enricher(run, trace, pairs)
    created = {variable.name for variable in trace.variables}
    rebuilt: dict[Event, Event] = {}
    events: list[Event] = []

    def add(event: Event, after: tuple[Event, ...]) -> Event:
        added = replace(event, after=after)
        events.extend((added, *_presumed_use(added, enricher, trace)))
        return added

    last: tuple[Event, ...] = ()
    for event in run.events:
        after = tuple(rebuilt.get(earlier, earlier) for earlier in event.after)
        new = event
        if isinstance(event, Transfer) and (seen := pairs.get(event)):
            while unforeseen and trace.transfers.index(unforeseen[0]) < trace.transfers.index(seen):
                after = (add(_discovered(unforeseen.pop(0).transfer, enricher), after),)
            new = _confirmed(event, seen.transfer, enricher, created)
        elif isinstance(event, Caught) and isinstance(restore := rebuilt[event.restore], Restore):
            new = replace(event, restore=restore)
        rebuilt[event] = add(new, after)
        last = (rebuilt[event],)
    for traced in unforeseen:
        last = (add(_discovered(traced.transfer, enricher), last),)

    found = (
        _disagreement(event, seen.transfer)
        for event, seen in pairs.items()
        # A failure may have come before the variables that a deferred restore would still reach.
        if not (trace.problem and isinstance(event, Restore) and event.matching is Matching.OBJECT)
    )
    disagreements = tuple(dict.fromkeys(filter(None, found)))
    run = replace(run, events=tuple(events), disagreements=disagreements)
    if trace.complete:
        return replace(run, made=enricher.made(trace.variables), gaps=(), stopped=None)
    return run


def shows_all(run: Run, trace: Trace) -> bool:
    """Whether the trace saw a save or restore, and all of those that the source predicts."""
    whole = [traced for traced in trace.transfers if not traced.partial]
    predicted = run.traceable
    return bool(whole) and all(any(_at(seen, event) for seen in whole) for event in predicted)


def _within(line: Location, span: Location) -> bool:
    return line.path == span.path and span.line <= line.line <= max(span.line, span.end_line)


def _is_warm_start(transfer: Transfer) -> bool:
    return isinstance(transfer, Restore) and transfer.purpose is Purpose.WARM_START


def _at(traced: TracedTransfer, event: Transfer) -> bool:
    # The source places an Estimator's warm start at its settings, which are not on the stack.
    if _is_warm_start(event) and _is_warm_start(traced.transfer):
        keys = traced.transfer.inventory.by_key.keys()
        if event.path == traced.transfer.path or not keys.isdisjoint(event.inventory.by_key):
            return True
    same_kind = type(traced.transfer) is type(event)
    return same_kind and any(_within(line, event.location) for line in traced.stack)


def _distance(event: Transfer, traced: TracedTransfer) -> tuple[bool, int, bool]:
    """An Estimator resumes and warm-starts at one line, and a helper may save several models."""
    seen = traced.transfer
    keys = event.inventory.by_key.keys() ^ seen.inventory.by_key.keys()
    elsewhere = not may_equal(event.path, seen.path)
    return _is_warm_start(event) != _is_warm_start(seen), len(keys), elsewhere


def _pair(run: Run, trace: Trace) -> dict[Transfer, TracedTransfer]:
    """What the trace saw of each predicted transfer. A loop's repetitions share one."""
    groups: dict[object, list[Transfer]] = defaultdict(list)
    for event in run.events:
        if isinstance(event, Transfer):
            groups[type(event), event.location, _shapes(event)].append(event)
    options = [(g, s) for g in groups.values() for s in trace.transfers if _at(s, g[0])]
    options.sort(key=lambda option: _distance(option[0][0], option[1]))
    pairs: dict[Transfer, TracedTransfer] = {}
    for group, traced in options:
        if group[0] not in pairs and not any(traced is taken for taken in pairs.values()):
            pairs |= dict.fromkeys(group, traced)
    return pairs


def _unforeseen(trace: Trace, pairs: Mapping[Transfer, TracedTransfer]) -> list[TracedTransfer]:
    accounted = [(event, _path(event, seen.transfer), seen) for event, seen in pairs.items()]
    found = []
    for traced in trace.transfers:
        transfer = traced.transfer
        if not any(
            traced is seen
            or (
                may_equal(path, transfer.path)
                and _at(traced, event)
                and transfer.inventory.by_key.keys() == seen.transfer.inventory.by_key.keys()
                and (event in pairs or _shapes(transfer) == _shapes(event))
            )
            for event, path, seen in accounted
        ):
            found.append(traced)
            accounted.append((transfer, transfer.path, traced))
    return found


def _shapes(transfer: Transfer) -> tuple[tuple[str, str], ...]:
    return tuple((v.key, format_shape(v.shape)) for v in transfer.inventory.variables)


def _discovered(seen: Transfer, enricher: Enricher) -> Transfer:
    new = replace(seen, inventory=enricher.explain(seen))
    if isinstance(new, Restore) and isinstance(seen, Restore):
        return replace(new, checks=_traced_checks(seen, new.inventory))
    return new


def _confirmed(event: Transfer, seen: Transfer, enricher: Enricher, created: set[str]) -> Transfer:
    inventory = enricher.explain(seen, event)
    hidden = [variable for variable in inventory.variables if enricher.is_new(variable)]
    if seen.matching is Matching.NAME:
        left_out = created - {variable.name for variable in inventory.variables}
        omitted = tuple(variable for variable in event.omitted if variable.name in left_out)
    else:
        omitted = tuple(v for v in event.omitted if not _may_be_in(v, inventory, hidden))
    path = _path(event, seen)
    new = replace(event, inventory=inventory, matching=seen.matching, path=path, omitted=omitted)
    if not (isinstance(new, Restore) and isinstance(seen, Restore)):
        return new
    traced = _traced_checks(seen, inventory)
    return replace(
        new,
        checks=_checks(new.checks, traced, frozenset(v.serial for v in hidden)),
        skip_mismatch=seen.skip_mismatch,
        refuses_legacy=seen.refuses_legacy,
    )


def _may_be_in(variable: Variable, inventory: Inventory, hidden: list[Variable]) -> bool:
    return any(variable.serial == other.serial for other in inventory.variables) or any(
        not conflict(variable.shape, other.shape) for other in hidden
    )


def _traced_checks(seen: Restore, explained: Inventory) -> tuple[StatusCheck, ...]:
    """Its assertions, with the serials that the variables have in the run."""

    variables = seen.inventory.variables

    def existing(check: StatusCheck) -> frozenset[int]:
        # What is not a variable, such as an iterator's state, has no serial to go by.
        held = (v for v in variables if v.serial < 0 or v.serial in check.existing)
        return frozenset(explained.by_key[variable.key].serial for variable in held)

    return tuple(check._replace(existing=existing(check)) for check in seen.checks)


def _checks(
    predicted: tuple[StatusCheck, ...], traced: tuple[StatusCheck, ...], hidden: frozenset[int]
) -> tuple[StatusCheck, ...]:
    """An assertion that the trace did not reach comes after every variable that it saw."""
    rest, checks = list(traced), []
    for check in predicted:
        same = (each for each in traced if each.assertion is check.assertion)
        seen = [each for each in same if _within(each.location, check.location)]
        existing = seen[0].existing if seen else check.existing | hidden
        checks.append(check._replace(existing=existing))
        rest = [each for each in rest if each not in seen]
    return (*checks, *rest)


def _presumed_use(event: Event, enricher: Enricher, trace: Trace) -> Iterator[Event]:
    """The source cannot show what becomes of weights that it never saw, and that may be skipped."""
    if isinstance(event, Restore) and event.matching is not Matching.NAME:
        hidden = frozenset(v.serial for v in event.inventory.variables if enricher.is_new(v))
        if hidden:
            kind = Train if trace.trained else Use
            yield kind(location=event.location, after=(event,), variables=hidden)


def _path(event: Transfer, seen: Transfer) -> str:
    # A known folder lets the step stay open, which the real run would get to later.
    return event.path if _names_folder(event.path) else seen.path


def _names_folder(path: str) -> bool:
    return same_checkpoint(path, path)


def _disagreement(event: Transfer, seen: Transfer) -> Disagreement | None:
    if event.matching is not Matching.NAME and not event.inventory.variables:
        return None
    differences = () if seen.inventory.gaps else _differences(event.inventory, seen.inventory)
    found = tuple(differences)
    is_sure = not event.inventory.gaps and all(v.certain for v in event.inventory.variables)
    if not found and is_sure and seen.matching is Matching.ORDER:
        orders = zip(event.inventory.by_key, seen.inventory.by_key, strict=False)
        found = tuple((a, f"predicted where {b} is traced") for a, b in orders if a != b)
    return Disagreement(event.location, found) if found else None


def _differences(predicted: Inventory, traced: Inventory) -> Iterator[tuple[str, str]]:
    certain = [variable for variable in predicted.variables if variable.certain]
    for variable in certain:
        real = traced.by_key.get(variable.key)
        if real is None:
            yield variable.key, "predicted, but not traced"
        elif conflict(variable.shape, real.shape):
            shapes = format_shape(variable.shape), format_shape(real.shape)
            yield variable.key, "predicted {}, traced {}".format(*shapes)
        elif variable.dtype and real.dtype and variable.dtype != real.dtype:
            yield variable.key, f"predicted {variable.dtype}, traced {real.dtype}"
    if not predicted.gaps and len(certain) == len(predicted.variables):
        for key in traced.by_key:
            if key not in predicted.by_key:
                yield key, "traced, but not predicted"
