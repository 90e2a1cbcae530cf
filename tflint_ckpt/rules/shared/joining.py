"""One finding for all the places where a model has the same hazard, or that one edit breaks.

Rules report each place, and suppressions, baselines, fixes and editors work on places. Only a
report joins those that are left.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import replace
from typing import TYPE_CHECKING

from tflint_ckpt.core.diagnostic import Diagnostic, Related, Severity
from tflint_ckpt.restore.wording import count, some

if TYPE_CHECKING:
    from tflint_ckpt.analysis.analysis import Analysis
    from tflint_ckpt.core.inventory import Variable
    from tflint_ckpt.core.run import Run

Summary = Callable[[Sequence[Diagnostic]], str]
"""The message that stands for several places."""


def model_of(analysis: Analysis, runs: Set[Run], variables: Iterable[Variable]) -> set[str]:
    """A model is known by the scripts that build or save it, and by the files of its variables."""
    savers = (v.saving_run for v in analysis.verdicts if v.saving_run and v.run in runs)
    scripts = {f"{run.folder}: {run.command.script}" for run in (*runs, *savers)}
    return scripts | {variable.location.path for variable in variables if variable.location}


def joined(findings: Iterable[Diagnostic], summary: Summary) -> Iterator[Diagnostic]:
    """`findings` are of one rule. Each result lies at the first of its worst places."""
    for places in _by_model(findings):
        places.sort(key=lambda each: (list(Severity).index(each.severity), each.location))
        first, *others = places
        if not others:
            yield first
            continue
        related = [Related(each.location, each.message) for each in places]
        related += [further for each in places for further in each.related]
        yield replace(
            first,
            message=summary(places),
            keys=tuple(dict.fromkeys(key for each in places for key in each.keys)),
            details=tuple(dict.fromkeys(line for each in places for line in each.details)),
            related=tuple(dict.fromkeys(related)),
            others=tuple(others),
        )


def _by_model(findings: Iterable[Diagnostic]) -> Iterable[list[Diagnostic]]:
    models: dict[frozenset[str], list[Diagnostic]] = {}
    for finding in findings:
        same = [model for model in models if not model.isdisjoint(finding.group)]
        earlier = [each for model in same for each in models.pop(model)]
        models.setdefault(finding.group.union(*same), []).extend([*earlier, finding])
    return models.values()


def once_per_edit(findings: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """The worst effect of each edit stands for the rest. A baseline has seen each by itself."""
    edits: dict[object, list[Diagnostic]] = {}
    for index, finding in enumerate(findings):
        edit = (finding.code, finding.location) if finding.effect else index
        edits.setdefault(edit, []).append(finding)
    for effects in edits.values():
        yield _with_all_effects(effects) if effects[0].effect else effects[0]


def _with_all_effects(effects: Iterable[Diagnostic]) -> Diagnostic:
    def rank(each: Diagnostic) -> tuple[int, bool]:
        return list(Severity).index(each.severity), each.effect != each.location

    first, *others = (
        each for effect in sorted(effects, key=rank) for each in (effect, *effect.others)
    )
    names = dict.fromkeys(each.name for each in others if each.name != first.name)
    return replace(
        first,
        message=first.message
        + f"; it affects {count(len(names), 'more checkpoint')}" * bool(names),
        keys=tuple(sorted({key for each in (first, *others) for key in each.keys})),
        details=(*first.details, *[f"also: {some(names)}"] * bool(names)),
        others=tuple(others),
    )
