"""Which settings and modes the saved variables depend on. Three rules report on this."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from weakref import WeakKeyDictionary

from tflint_ckpt.core.diagnostic import Related, Severity
from tflint_ckpt.core.events import Purpose
from tflint_ckpt.core.inventory import Role, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import NO_ORIGINS, Origin, Origins, Source
from tflint_ckpt.core.run import Decision, Run
from tflint_ckpt.core.shape import shape_origins, sizes_of
from tflint_ckpt.project.analysis import Analysis
from tflint_ckpt.restore.match import unnumbered
from tflint_ckpt.rules.keyed import never_checkpointed, saved_variables
from tflint_ckpt.rules.stored_settings import read_back


class Aspect(Enum):
    SHAPE = "shape"
    NAME = "name"
    EXISTENCE = "existence"


@dataclass(frozen=True)
class Dependence:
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
        passing = (Source.MODE, Source.STORED, Source.GUARD, Source.ORDER, Source.HASH)
        return sorted(o for o in self.origins - self.run.modes if o.source not in passing)


_FOUND: WeakKeyDictionary[Analysis, list[Dependence]] = WeakKeyDictionary()


def dependences(analysis: Analysis) -> list[Dependence]:
    if analysis not in _FOUND:
        _FOUND[analysis] = list(_dependences(analysis))
    return _FOUND[analysis]


def _dependences(analysis: Analysis) -> Iterator[Dependence]:
    importing = NO_ORIGINS.union(*(run.importing for run in analysis.all_runs))
    stacks = {_calls(variable) for run in analysis.runs for variable in run.variables}
    reached = {stack[:end] for stack in stacks for end in range(1, len(stack) + 1)}
    unreached = set(analysis.unreached)
    for run in analysis.all_runs:
        ignored = _built_from_files(run)
        if run in unreached:
            # A run shows the real arguments of a constructor that is only called again here.
            ignored |= {v.identity for v in run.variables if _calls(v)[:-1] in reached}
        saved = [
            v for v in saved_variables(run) if v.role is not Role.SLOT and v.identity not in ignored
        ]
        for variable in saved:
            aspects = {
                Aspect.SHAPE: shape_origins(variable.shape),
                Aspect.NAME: variable.name_origins,
            }
            for aspect, origins in aspects.items():
                if origins and variable.location:
                    yield Dependence(run, origins, aspect, variable, variable.location)
        identities = {variable.identity for variable in saved}
        for decision, variable in _conditional(run):
            # A graph that is not built here is imported elsewhere, with the same variables.
            if variable.identity in identities and not decision.origins <= importing:
                yield Dependence(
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
    made = {variable.identity for variable in run.variables if variable.location in lines}
    return made | {v.identity for restore in whole for v in restore.inventory.variables}


def _conditional(run: Run) -> Iterator[tuple[Decision, Variable]]:
    """The variables that one value of a setting creates and another does not."""
    grouped: dict[Origins, list[Decision]] = defaultdict(list)
    for decision in run.decisions:
        # An arm that saves or restores is a program of its own, and is judged by its restores.
        if not any(decision.transfers):
            grouped[decision.origins].append(decision)
    for decisions in grouped.values():
        # `if training: a()` may be balanced by a later `if not training: a()`.
        overall = _unbalanced(decisions)
        anyway = _made_either_way(decisions, run)
        for decision in decisions:
            odd = _unbalanced([decision]) & overall
            found = (v for arm in decision.arms for v in arm if _mould(v) in odd)
            yield from ((decision, v) for v in found if v.key not in anyway)


def _mould(variable: Variable) -> object:
    return unnumbered(variable.key), sizes_of(variable.shape)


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
        balance.update(map(_mould, decision.arms[0]))
        balance.subtract(_mould(variable) for arm in decision.arms[1:] for variable in arm)
    return {mould for mould, surplus in balance.items() if surplus}


@dataclass
class Dependants:
    """What depends on one setting, however many scripts define it."""

    origins: dict[Origin, None] = field(default_factory=dict)
    found: list[Dependence] = field(default_factory=list)

    @property
    def origin(self) -> Origin:
        return min(self.origins, key=lambda origin: (origin.location, origin.name.count("*")))

    @property
    def subject(self) -> str:
        source, name, _ = self.origin
        if "*" not in name:
            return f"the {source.value} {name}"
        one = f"{'an' if source is Source.ENVIRONMENT else 'a'} {source.value}"
        return f"{one} that matches {name}" if any(map(str.isalnum, name)) else one

    @property
    def word(self) -> str:
        """Empty for a data file, whose path differs from one command to the next."""
        return "" if self.origin.source is Source.DATA else self.origin.word

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(each.variable.key for each in self.found))

    def related(self, message: str) -> list[Related]:
        others = sorted({o.location for o in self.origins} - {self.origin.location})
        again = (Related(location, "also defined here") for location in others)
        return [Related(self.found[0].location, message), *again]

    def severity(self, analysis: Analysis) -> Severity:
        """An entry of a committed file that both sides read changes only with a commit."""
        path = self.origin.location.path
        committed = self.origin.source is Source.CONFIG and not path.endswith((".py", ".ipynb"))
        readers = [each.run for each in self.found if path in each.run.inputs]
        both = any(run.saves for run in readers) and any(run.restores for run in readers)
        shared = (
            committed and both and len(self.origins) == 1 and path in analysis.project.committed
        )
        runs = {each.run for each in self.found}
        harmless = shared or never_checkpointed(runs) or self._names_checkpoint(runs)
        return Severity.INFO if harmless else Severity.WARNING

    def _names_checkpoint(self, runs: set[Run]) -> bool:
        """Whether both sides spell the value into the path, so that another reads another file."""
        saves = [save for run in runs for save in run.saves]
        restores = [r for run in runs for r in run.restores if r.purpose is Purpose.LOAD]
        values = {
            str(setting.value)
            for run in runs
            for setting in filter(None, map(run.settings.get, self.origins))
        }
        # A folder that holds both the data and the checkpoints says nothing about the data.
        if not values or any("/" in value for value in values):
            return False
        return bool(saves and restores) and all(
            not transfer.path_origins.isdisjoint(self.origins) for transfer in (*saves, *restores)
        )


def _described(analysis: Analysis) -> set[Run]:
    """The runs that save whole Keras models, which every reader builds from the file's config."""
    if any(restore.config is None for run in analysis.runs for restore in run.restores):
        return set()
    savers = (run for run in analysis.all_runs if run.saves)
    return {run for run in savers if all(save.config is not None for save in run.saves)}


def by_setting(analysis: Analysis, *aspects: Aspect) -> dict[object, Dependants]:
    described = _described(analysis)
    everything = [each for each in dependences(analysis) if each.run not in described]
    safe = read_back(analysis.runs, ((each.run, each.origins) for each in everything))
    # One `open` call reads another path under each command, and is still one hazard.
    opened_at: dict[str, Location] = {}
    for origin in sorted({o for each in everything for o in each.origins}):
        if origin.source is Source.DATA:
            opened_at.setdefault(origin.word, origin.location)
    grouped: dict[object, Dependants] = defaultdict(Dependants)
    for dependence in everything:
        for origin in dependence.settings if dependence.aspect in aspects else ():
            if origin.word not in safe:
                dependants = grouped[opened_at.get(origin.word, origin.word)]
                dependants.origins[origin] = None
                dependants.found.append(dependence)
    return dict(grouped)
