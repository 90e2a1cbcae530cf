"""The edit behind a break, as far as the recorded settings, shapes and keys tell it."""

import re
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace

from tflint_ckpt.analysis.lock.culprit import KEEP_NAME, KEEP_SIZE, Culprit
from tflint_ckpt.analysis.lock.culprits.symptoms import Symptoms
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.location import Location, is_notebook
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.core.routes import VALUE
from tflint_ckpt.core.run import Run, as_text
from tflint_ckpt.core.shape import Dim, format_shape
from tflint_ckpt.core.text import HOLE, display
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.lock.entries import Basis
from tflint_ckpt.restore.causes.evidence import follows
from tflint_ckpt.restore.faults.fault import FaultKind
from tflint_ckpt.restore.matching import renames
from tflint_ckpt.restore.matching.difference import Pair, unnumbered
from tflint_ckpt.restore.wording import count

_SETTINGS = (Source.FLAG, Source.ENVIRONMENT, Source.CONFIG)


def changed_arguments(symptoms: Symptoms) -> Iterator[Culprit]:
    """The values in the run's command that shape what fails, and that are not the locked ones."""
    entry, run = symptoms.comparison.entry, symptoms.comparison.run
    if entry.basis is Basis.FILE:
        return
    for origin, setting in run.settings.items():
        was = entry.settings.get(origin.name, setting.default)
        is_typed = setting.given and origin.name not in run.overrides and setting.known
        # The lock leaves out a value that shaped nothing then.
        is_known = origin.name in entry.settings or (str(was), setting.shown) in symptoms.sizes
        if not (is_typed and is_known and origin in symptoms.origins):
            continue
        if HOLE not in as_text(was) + as_text(setting.public) and as_text(was) != setting.shown:
            # An older lock, or a default, may hold a secret.
            old = as_text(was) if _is_numeric(was) or was in setting.alternatives else None
            change = f"was {old}, is {setting.shown}" if old else f"is {setting.shown}"
            yield Culprit(
                location=run.command.location or origin.location,
                change=f"`{origin.name}` {change} in this command",
                remedy="keep the old value",
            )


def _is_numeric(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_numeric, value))
    return isinstance(value, int | float)


@dataclass
class Records:
    """It gives one culprit for the same change in all the models that share code."""

    project: Project
    _found: list[tuple[Hashable, frozenset[str], Culprit]] = field(default_factory=list)

    def culprits(self, symptoms: Symptoms) -> tuple[Culprit, ...]:
        if arguments := tuple(changed_arguments(symptoms)):
            return arguments[:1]
        files = symptoms.comparison.run.inputs
        return tuple(self._shared(*each, files) for each in self._changes(symptoms))

    def _shared(self, change: Hashable, culprit: Culprit, files: frozenset[str]) -> Culprit:
        files = frozenset(path for path in files if self.project.sources.code(path).strip())
        for known, its_files, earlier in self._found:
            if known == change and not files.isdisjoint(its_files):
                return replace(earlier, share=culprit.share)
        self._found.append((change, files, culprit))
        return culprit

    def _changes(self, symptoms: Symptoms) -> Iterator[tuple[Hashable, Culprit]]:
        difference, at = symptoms.difference, symptoms.fault.location
        first = next(iter(symptoms.fault.variables), None)
        if first is None:
            return
        if first in difference.missing:
            yield _renamed(symptoms) or _said(at, f"`{first.key}` is new")
        elif any(first is pair.wanted for pair in difference.reshaped):
            yield from self._resized(symptoms)
        elif retyped := [pair.saved for pair in difference.retyped if pair.wanted is first]:
            yield _said(at, f"`{first.key}` was {retyped[0].dtype}, is {first.dtype}")
        elif first in difference.surplus or symptoms.fault.kind is FaultKind.UNUSED:
            yield _said(at, f"`{first.key}` is gone")

    def _resized(self, symptoms: Symptoms) -> Iterator[tuple[Hashable, Culprit]]:
        """Each setting that is a changed size is an edit. The other sizes may follow from them."""
        difference, fault, run = symptoms.difference, symptoms.fault, symptoms.comparison.run
        pairs = sorted(difference.reshaped, key=lambda p: (follows(p.wanted), p.wanted.serial))
        settings: dict[Origin, tuple[Dim, Dim]] = {}
        for ours, theirs in (dims for pair in pairs for dims in _changed_dims(pair)):
            # A setting that still has the old size is not what has changed.
            if (origin := self._setting_of(run, ours)) and not _is_value(run, origin, theirs):
                settings.setdefault(origin, (ours, theirs))
        first = next(iter(_changed_dims(pairs[0])), None)
        if first not in settings.values():
            wanted, saved = pairs[0]
            shapes = f"was {format_shape(saved.shape)}, is {format_shape(wanted.shape)}"
            sizes = first and (first[1].size, first[0].size)
            key, culprit = _said(fault.location, f"`{wanted.key}` {shapes}", KEEP_SIZE)
            yield sizes or key, culprit
            return
        for origin, (ours, theirs) in settings.items():
            what = f"`{origin.name}`"
            what = what if _is_value(run, origin, ours) else f"a size that comes from {what}"
            _, culprit = _said(origin.location, f"{what} was {theirs}, is {ours}", KEEP_SIZE)
            if len(settings) > 1:
                others = settings.keys() - {origin}
                own = [p for p in pairs if origin in _origins(p) or not others & _origins(p)]
                variables = (*difference.missing, *(pair.wanted for pair in own))
                message = f"{count(len(variables), 'variable')} would not fit"
                part = replace(fault, variables=variables, message=message)
                culprit = replace(culprit, share=(part, replace(difference, reshaped=tuple(own))))
            yield origin, culprit

    def _setting_of(self, run: Run, dim: Dim) -> Origin | None:
        origins = [
            origin
            for origin in dim.origins
            if origin.source in _SETTINGS and origin.location.path in self.project.committed
        ]
        found = [origin for origin in origins if _is_value(run, origin, dim)] or origins
        return found[0] if len(found) == 1 else None


def _is_value(run: Run, origin: Origin, dim: Dim) -> bool:
    return origin in run.settings and run.settings[origin].value == dim.size


def _changed_dims(pair: Pair) -> list[tuple[Dim, Dim]]:
    ours, theirs = pair.wanted.shape or (), pair.saved.shape or ()
    dims = zip(ours, theirs, strict=True) if len(ours) == len(theirs) else ()
    return [(a, b) for a, b in dims if None not in (a.size, b.size) and a.size != b.size]


def _origins(pair: Pair) -> set[Origin]:
    return {origin for ours, _ in _changed_dims(pair) for origin in ours.origins}


def _renamed(symptoms: Symptoms) -> tuple[Hashable, Culprit] | None:
    difference = symptoms.difference
    missing, spare = (
        [variable for variable in side if not follows(variable)]
        for side in (difference.missing, difference.unused)
    )
    pairs = renames.paired_by(missing, spare, _unchanged_words(symptoms))
    if not pairs or len(pairs) < len(missing):
        return None
    wanted, saved = pairs[0]
    now, was = _differing_parts(wanted.key, saved.key)
    if not was or not now:
        was, now = saved.key, wanted.key
    at = _where_named(symptoms, wanted, now) or symptoms.fault.location
    return _said(at, f"a name was `{was}`, is `{now}`", KEEP_NAME)


def _unchanged_words(symptoms: Symptoms) -> Callable[[str], Hashable]:
    """What a key is without the words that only one side has."""
    changed = set[str]().union(*symptoms.names)
    return lambda key: tuple(part for part in re.split(r"\W+", key) if part not in changed)


def _differing_parts(ours: str, theirs: str) -> tuple[str, str]:
    a, b = ours.split("/"), theirs.split("/")
    for end in (0, -1):
        while a and b and a[end] == b[end]:
            del a[end], b[end]
    return "/".join(a), "/".join(b)


def _where_named(symptoms: Symptoms, variable: Variable, name: str) -> Location | None:
    """The nearest line above one of the variable's calls that gives the name, if one does."""
    word = re.escape(unnumbered(name))
    spelled = re.compile(rf"""(?<=["']){word}(?=["'])|(?<=self\.){word}(?=\s*=[^=])""")
    for place in (site.location for site in variable.stack if not is_notebook(site.location.path)):
        lines = symptoms.sources.lines(place.path)[: place.end_line]
        for number, line in reversed(list(enumerate(lines, 1))):
            if found := spelled.search(line.partition("#")[0]):
                return Location(place.path, number, found.start() + 1, number, found.end() + 1)
    return None


def _said(location: Location, change: str, remedy: str = "") -> tuple[Hashable, Culprit]:
    """With what it is known by in another model."""
    change = display(change.replace(f"/{VALUE}", ""))
    return change, Culprit(location=location, change=change, remedy=remedy)
