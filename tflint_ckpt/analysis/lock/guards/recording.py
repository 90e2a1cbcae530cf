"""Which definitions are guarded, and their entries."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from tflint_ckpt.analysis.incomplete_runs import damage, damaged_inputs
from tflint_ckpt.analysis.lock.guards.names import definitions_of, is_left_out, named_guards
from tflint_ckpt.analysis.lock.guards.trials import (
    best_run,
    guarded_saves,
    is_measured,
    passed_by_all,
)
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.core.events import Matching, Save
from tflint_ckpt.core.guard import GuardedCall, Trial
from tflint_ckpt.core.host import doing
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run
from tflint_ckpt.discovery.definitions import TopDefinition
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.reach import SAVES
from tflint_ckpt.interpreter import limits
from tflint_ckpt.lock.entries import LockEntry
from tflint_ckpt.restore.matching.difference import is_settled
from tflint_ckpt.restore.wording import count, some

_LOG = logging.getLogger("tflint_ckpt")
_MANY_VARIABLES = 6_000
"""Beyond these in all, a file that has `_FILE_VARIABLES` in the lock gets no more."""
_FILE_VARIABLES = 200


class Recorded:
    """The code that makes variables which a save holds, so that a change to them shows there."""

    def __init__(self) -> None:
        self._saves: dict[str, list[dict[Location, bool]]] = defaultdict(list)

    def add(self, save: Save) -> None:
        inventory, calls = save.inventory, defaultdict[str, dict[Location, bool]](dict)
        is_in_line = not (save.matching is Matching.ORDER and inventory.gaps)
        for variable in (each for each in inventory.variables if each.is_model_state):
            shows = is_in_line and is_measured(variable) and is_settled(variable, inventory)
            for at in (site.location for site in variable.stack):
                calls[at.path][at] = shows and calls[at.path].get(at, True)
        for path, places in calls.items():
            self._saves[path].append(places)

    def covers(self, definition: TopDefinition) -> bool:
        saves = self._saves[definition.path]
        return any(
            {ok for at, ok in each.items() if definition.holds(at)} == {True} for each in saves
        )


def guard_runs(
    runner: Runner, runs: Sequence[Run], old: Sequence[LockEntry], *, may_add: bool
) -> Iterator[Run]:
    """Those that the settings name, then the public models while the budget lasts.

    The file that has had the least goes next, so that a family of large models starves no other.
    """
    project, recorded = runner.project, Recorded()
    definitions = definitions_of(project)
    named = list(named_guards(project, definitions))
    for definition, guard in named:
        run = best_run(runner, definition, guard)
        if not guarded_saves(run):
            why = (
                "{}: {}".format(*gap) if (gap := run.stopped or next(iter(run.gaps), None)) else ""
            )
            _LOG.warning("`%s` is not guarded: %s", guard, why or "it makes no weights")
        yield run
    for save in (save for run in runs for save in run.saves):
        recorded.add(save)
    has_trainer = any(SAVES.search(project.sources.code(run.command.script)) for run in runs)
    has_trainer |= any(run.saves for run in runs)
    pending = [
        each
        for each in definitions.models
        if not is_left_out(project, each.key) and all(each is not other for other, _ in named)
    ]
    # An application's helper serves only its callers, which therefore go first.
    helpers = {
        each: len(definitions.leading_to([each.name]) & {other.name for other in pending}) - 1
        for each in pending
        if has_trainer and not definitions.is_installed(each)
    }
    locked = {entry.runs[0] for entry in old}
    pending = [each for each in pending if may_add or each.key in locked]
    changed = project.revision.changed if project.revision else ()
    efforts, sizes, left_out = Counter[str](), Counter[str](), []

    def urgency(each: TopDefinition) -> tuple[bool, int, bool, int]:
        return (
            each.path not in changed,
            helpers.get(each, 0),
            each.key not in locked,
            efforts[each.path],
        )

    while pending:
        pending.remove(definition := min(pending, key=urgency))
        path, spent = definition.path, runner.budget.spent
        if definition in helpers and recorded.covers(definition):
            continue
        is_full = sizes.total() > _MANY_VARIABLES and sizes[path] > _FILE_VARIABLES
        is_over = efforts.total() > limits.ALL_GUARDS_EFFORT or (is_full and path not in changed)
        if is_over and definition.key not in locked:
            left_out.append(definition.name)
            continue
        calls = definitions.calls(definition.name) if definition in helpers else ()
        guard = GuardedCall(definition.name, trial=Trial(passed=passed_by_all(definition, calls)))
        with doing(f"Guarding {definition.name}"):
            run = best_run(runner, definition, guard)
        efforts[path] += runner.budget.spent - spent
        for save in guarded_saves(run):
            recorded.add(save)
            sizes[path] += len(save.inventory.variables)
        yield run
    if left_out:
        _LOG.warning(
            "the budget leaves %s unguarded: %s; name those that matter in the setting `guard`",
            count(len(left_out), "public definition"),
            some(left_out),
        )


def damaged_guards(
    project: Project, runs: Sequence[Run], old: Sequence[LockEntry]
) -> Iterator[tuple[str, Gap]]:
    """The locked definitions whose code cannot be followed for the moment, each with the reason."""
    by_key = {run.command.name: run for run in runs}
    for key in dict.fromkeys(entry.runs[0] for entry in old):
        if run := by_key.get(key):
            stopped = None if guarded_saves(run) else run.stopped
            gap = next(damaged_inputs(project, run), stopped)
        else:
            path = key.rpartition(":")[0]
            gap = damage(project, path) if project.files.is_file(path) else None
        if gap:
            yield key, gap
