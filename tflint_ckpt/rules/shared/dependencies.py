"""Which settings and modes the saved variables depend on. Three rules report on this."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from weakref import WeakKeyDictionary

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.inventory import Role, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import NO_ORIGINS, Origin, Origins, Source
from tflint_ckpt.core.run import Decision, Run
from tflint_ckpt.core.shape import shape_origins, sizes_of
from tflint_ckpt.restore.matching.difference import unnumbered_form
from tflint_ckpt.rules.shared.saved_variables import saved_variables


class Aspect(Enum):
    SHAPE = "shape"
    NAME = "name"
    EXISTENCE = "existence"


@dataclass(frozen=True)
class Dependency:
    run: Run
    origins: Origins
    aspect: Aspect
    variable: Variable
    location: Location
    """The condition, or else the variable's creation."""

    @property
    def modes(self) -> list[Origin]:
        return sorted(o for o in self.origins if o.source is Source.MODE or o in self.run.modes)

    @property
    def settings(self) -> list[Origin]:
        passing = (Source.MODE, Source.STORED, Source.GUARD, Source.ORDER, Source.HASH, Source.PICK)
        return sorted(o for o in self.origins - self.run.modes if o.source not in passing)


_FOUND: WeakKeyDictionary[Analysis, list[Dependency]] = WeakKeyDictionary()


def dependencies(analysis: Analysis) -> list[Dependency]:
    if analysis not in _FOUND:
        _FOUND[analysis] = list(_dependencies(analysis))
    return _FOUND[analysis]


def _dependencies(analysis: Analysis) -> Iterator[Dependency]:
    importing = NO_ORIGINS.union(*(run.importing for run in analysis.all_runs))
    stacks = {_calls(variable) for run in analysis.runs for variable in run.variables}
    reached = {stack[:end] for stack in stacks for end in range(1, len(stack) + 1)}
    unreached = set(analysis.unreached)
    # Only a run that passes over an arm can see that later code makes its variables anyway.
    anyway = {pair for run in analysis.all_runs for pair in _made_anyway(run)}
    for run in analysis.all_runs:
        ignored = _built_from_files(run)
        if run in unreached:
            # A run shows the real arguments of a constructor that is only called again here.
            ignored |= {v.serial for v in run.variables if _calls(v)[:-1] in reached}
        saved = [
            v for v in saved_variables(run) if v.role is not Role.SLOT and v.serial not in ignored
        ]
        for variable in saved:
            aspects = {
                Aspect.SHAPE: shape_origins(variable.shape),
                Aspect.NAME: variable.name_origins,
            }
            for aspect, origins in aspects.items():
                if origins and variable.location:
                    yield Dependency(run, origins, aspect, variable, variable.location)
        serials = {variable.serial for variable in saved}
        for decision, variable in _conditional(run):
            if (decision.location, variable.key) in anyway:
                continue
            # A graph that is not built here is imported elsewhere, with the same variables.
            if variable.serial in serials and not decision.origins <= importing:
                yield Dependency(
                    run, decision.origins, Aspect.EXISTENCE, variable, decision.location
                )


def _calls(variable: Variable) -> tuple[Location, ...]:
    """The calls that made it, innermost first. The last is the start of the program."""
    return tuple(site.location for site in variable.stack)


def _built_from_files(run: Run) -> set[int]:
    """The variables of models that a file describes, so that no setting can make them misfit."""
    whole = [restore for restore in run.restores if restore.config is not None]
    # Loading also makes variables that the file does not hold, such as batch norm's accumulators.
    lines = {restore.location for restore in whole}
    made = {variable.serial for variable in run.variables if variable.location in lines}
    return made | {v.serial for restore in whole for v in restore.inventory.variables}


def _by_origins(run: Run) -> Iterable[list[Decision]]:
    grouped: dict[Origins, list[Decision]] = defaultdict(list)
    for decision in run.decisions:
        # An arm that saves or restores is a program of its own, and is judged by its restores.
        if not any(decision.transfers):
            grouped[decision.origins].append(decision)
    return grouped.values()


def _made_anyway(run: Run) -> Iterator[tuple[Location, str]]:
    for decisions in _by_origins(run):
        keys = _made_either_way(decisions, run)
        for decision in decisions:
            found = (v.key for arm in decision.arms for v in arm if v.key in keys)
            yield from ((decision.location, key) for key in found)


def _conditional(run: Run) -> Iterator[tuple[Decision, Variable]]:
    """The variables that one value of a setting creates and another does not."""
    for decisions in _by_origins(run):
        # `if training: a()` may be balanced by a later `if not training: a()`.
        overall = _unbalanced(decisions)
        for decision in decisions:
            odd = _unbalanced([decision]) & overall
            yield from (
                (decision, v) for arm in decision.arms for v in arm if unnumbered_form(v) in odd
            )


def _made_either_way(decisions: Iterable[Decision], run: Run) -> set[str]:
    """The keys of variables that one way merely creates earlier, so that later code reuses them."""
    ours, theirs = set[tuple[str, object]](), set[tuple[str, object]]()
    for decision in decisions:
        ours |= _named(decision.arms[0])
        others = _named(variable for arm in decision.arms[1:] for variable in arm)
        theirs |= others
        if others and not decision.forked:
            ours |= _named(run.made)
    return {key for key, _ in ours & theirs}


def _named(variables: Iterable[Variable]) -> set[tuple[str, object]]:
    return {(v.key, sizes_of(v.shape)) for v in variables if not v.auto_names}


def _unbalanced(decisions: Iterable[Decision]) -> set[object]:
    balance: Counter[object] = Counter()
    for decision in decisions:
        balance.update(map(unnumbered_form, decision.arms[0]))
        balance.subtract(unnumbered_form(variable) for arm in decision.arms[1:] for variable in arm)
    return {form for form, surplus in balance.items() if surplus}
