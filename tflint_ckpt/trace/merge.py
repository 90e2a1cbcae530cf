"""A run whose predicted inventories are replaced by the traced ones."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count

from tflint_ckpt.core.events import Caught, Event, Matching, Purpose, Restore, Transfer
from tflint_ckpt.core.inventory import Inventory, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Disagreement, Run
from tflint_ckpt.core.shape import Shape, conflict, format_shape
from tflint_ckpt.core.text import same_checkpoint
from tflint_ckpt.trace.records import Sighting, Trace


def merge(run: Run, trace: Trace) -> Run:
    pairs = _pair(run, trace)
    sources = _Sources(run)
    created = {variable.name for variable in trace.variables}
    unforeseen = _unforeseen(trace, pairs)
    rebuilt: dict[Event, Event] = {}
    events: list[Event] = []

    def add(sighting: Sighting, after: tuple[Event, ...]) -> tuple[Event, ...]:
        inventory = sources.explain(sighting.transfer.inventory, Inventory())
        events.append(replace(sighting.transfer, inventory=inventory, after=after))
        return (events[-1],)

    for event in run.events:
        after = tuple(rebuilt.get(earlier, earlier) for earlier in event.after)
        new = event
        if isinstance(event, Transfer) and (seen := pairs.get(event)):
            while unforeseen and trace.sightings.index(unforeseen[0]) < trace.sightings.index(seen):
                after = add(unforeseen.pop(0), after)
            new = _confirmed(event, seen.transfer, sources, created)
        elif isinstance(event, Caught) and isinstance(restore := rebuilt[event.restore], Restore):
            new = replace(event, restore=restore)
        rebuilt[event] = replace(new, after=after)
        events.append(rebuilt[event])
    for sighting in unforeseen:
        add(sighting, tuple(events[-1:]))

    found = (_disagreement(event, seen.transfer) for event, seen in pairs.items())
    disagreements = tuple(dict.fromkeys(filter(None, found)))
    run = replace(run, events=tuple(events), disagreements=disagreements)
    if trace.finished or (trace.problem is None and not trace.sightings and trace.variables):
        made = sources.explain(Inventory(trace.variables), Inventory()).variables
        return replace(run, made=made, gaps=(), stopped=None)
    return run


def _within(line: Location, span: Location) -> bool:
    return line.path == span.path and span.line <= line.line <= max(span.line, span.end_line)


def _is_warm_start(transfer: Transfer) -> bool:
    return isinstance(transfer, Restore) and transfer.purpose is Purpose.WARM_START


def _at(sighting: Sighting, event: Transfer) -> bool:
    # The source places an Estimator's warm start at its settings, which are not on the stack.
    if _is_warm_start(event) and _is_warm_start(sighting.transfer):
        keys = sighting.transfer.inventory.by_key.keys()
        if event.path == sighting.transfer.path or not keys.isdisjoint(event.inventory.by_key):
            return True
    same_kind = type(sighting.transfer) is type(event)
    return same_kind and any(_within(line, event.location) for line in sighting.stack)


def _distance(event: Transfer, sighting: Sighting) -> tuple[bool, int]:
    """An Estimator resumes and warm-starts at one line, and a helper may save several models."""
    keys = event.inventory.by_key.keys() ^ sighting.transfer.inventory.by_key.keys()
    return _is_warm_start(event) != _is_warm_start(sighting.transfer), len(keys)


def _pair(run: Run, trace: Trace) -> dict[Transfer, Sighting]:
    """The sighting of each predicted transfer. A loop's repetitions share one."""
    groups: dict[object, list[Transfer]] = defaultdict(list)
    for event in run.events:
        if isinstance(event, Transfer):
            entries = tuple((v.key, format_shape(v.shape)) for v in event.inventory.variables)
            groups[type(event), event.location, entries].append(event)
    options = [(g, s) for g in groups.values() for s in trace.sightings if _at(s, g[0])]
    options.sort(key=lambda option: _distance(option[0][0], option[1]))
    pairs: dict[Transfer, Sighting] = {}
    for group, sighting in options:
        if group[0] not in pairs and not any(sighting is taken for taken in pairs.values()):
            pairs |= dict.fromkeys(group, sighting)
    return pairs


def _unforeseen(trace: Trace, pairs: Mapping[Transfer, Sighting]) -> list[Sighting]:
    def repeats(sighting: Sighting) -> bool:
        keys = sighting.transfer.inventory.by_key.keys()
        return any(
            _at(sighting, event) and keys == seen.transfer.inventory.by_key.keys()
            for event, seen in pairs.items()
        )

    return [sighting for sighting in trace.sightings if not repeats(sighting)]


class _Sources:
    """Gives traced variables what only the source knows: origins, roles and identities."""

    def __init__(self, run: Run) -> None:
        self._by_name = {variable.name: variable for variable in run.made}
        fresh = count(max((variable.identity for variable in run.variables), default=-1) + 1)
        self._identities: dict[object, int] = defaultdict(lambda: next(fresh))

    def explain(self, traced: Inventory, predicted: Inventory) -> Inventory:
        # The trace lists keys alphabetically, where the source has them in the order of creation.
        ordered = sorted(traced.variables, key=lambda variable: variable.identity)
        return Inventory(tuple(self._variable(v, predicted) for v in ordered), traced.gaps)

    def _variable(self, traced: Variable, predicted: Inventory) -> Variable:
        source = predicted.by_key.get(traced.key) or self._by_name.get(traced.name)
        if source is None:
            return replace(traced, identity=self._identities[traced.identity, traced.name])
        shape = _with_origins(traced.shape, source.shape)
        return replace(source, key=traced.key, shape=shape, dtype=traced.dtype, certain=True)


def _with_origins(traced: Shape, predicted: Shape) -> Shape:
    if traced is None or predicted is None or len(traced) != len(predicted):
        return traced
    return tuple(replace(old, size=new.size) for new, old in zip(traced, predicted, strict=True))


def _confirmed(event: Transfer, seen: Transfer, sources: _Sources, created: set[str]) -> Transfer:
    inventory = sources.explain(seen.inventory, event.inventory)
    covered = {variable.name for variable in inventory.variables}
    return replace(
        event,
        inventory=inventory,
        matching=seen.matching,
        # A known folder lets the step stay open, which the real run would get to later.
        path=event.path if _names_folder(event.path) else seen.path,
        omitted=tuple(v for v in event.omitted if v.name in created and v.name not in covered),
    )


def _names_folder(path: str) -> bool:
    return same_checkpoint(path, path)


def _disagreement(event: Transfer, seen: Transfer) -> Disagreement | None:
    if event.matching is not Matching.NAME and not event.inventory.variables:
        return None
    differences = () if seen.inventory.gaps else _differences(event.inventory, seen.inventory)
    found = tuple(differences)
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
