"""Which definitions are guarded."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from tflint_ckpt.analysis.incomplete_runs import damage, damaged_inputs
from tflint_ckpt.analysis.lock.guards.coverage import Coverage
from tflint_ckpt.analysis.lock.guards.names import definitions_of, is_left_out, named_guards
from tflint_ckpt.analysis.lock.guards.trials import best_run, guarded_saves, passed_by_all
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.guard import GuardedCall, Trial
from tflint_ckpt.core.host import doing
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.run import Run
from tflint_ckpt.discovery.definitions import TopDefinition
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.interpreter import limits
from tflint_ckpt.lock.entries import LockEntry

_LOG = logging.getLogger("tflint_ckpt")
_MANY_VARIABLES = 6_000
"""Beyond these in all, a file that has `_FILE_VARIABLES` in the lock gets no more."""
_FILE_VARIABLES = 200
_BY_ORDER = re.compile(rb"(?i)(save|load|checkpoint|weights|model).*\.(h5|hdf5)['\"]")
_BY_ATTRIBUTE = re.compile(rb"\.(keras|weights\.h5)['\"]|train\.Checkpoint\(")


def guard_runs(
    runner: Runner,
    coverage: Coverage,
    locked: Set[str] = frozenset(),
    changed: Set[str] | None = None,
) -> Iterator[Run]:
    """The named ones, then the public models. With `changed`, only those that use such a file."""
    project, definitions = runner.project, definitions_of(runner.project)
    trial, named = Trial(by_order=_saves_by_order(project)), set[TopDefinition]()
    affected = set(definitions.by_key.values()) if changed is None else definitions.using(changed)
    # An earlier revision need not have what the settings name.
    for definition, guard in named_guards(project, definitions, is_strict=changed is None):
        named.add(definition)
        if definition in affected:
            yield (run := best_run(runner, definition, replace(guard, trial=trial)))
            if not guarded_saves(run):
                gap = run.stopped or next(iter(run.gaps), None)
                why = "{}: {}".format(*gap) if gap else "it makes no weights"
                _LOG.warning("`%s` is not guarded: %s", guard, why)
    public = [
        each
        for each in definitions.models
        if each in affected and each not in named and not is_left_out(project, each.key)
        if each.key in locked or not coverage.is_partial
    ]
    yield from _within_budget(runner, public, trial, coverage, locked, changed or frozenset())


def _within_budget(
    runner: Runner,
    pending: list[TopDefinition],
    trial: Trial,
    coverage: Coverage,
    locked: Set[str],
    changed: Set[str],
) -> Iterator[Run]:
    """The file that has had the least goes next, so that one family of models starves no other."""
    definitions, names = definitions_of(runner.project), {each.name for each in pending}
    coverage = replace(coverage, lines=dict(coverage.lines))
    callers = {each: len(definitions.leading_to([each.name]) & names) - 1 for each in pending}
    helpers = {e for e in pending if coverage.has_trainer and not definitions.is_installed(e)}
    is_application = len(helpers) == len(pending)
    allowance = limits.APPLICATION_GUARDS_EFFORT if is_application else limits.ALL_GUARDS_EFFORT
    efforts, sizes = Counter[str](), Counter[str]()

    def urgency(each: TopDefinition) -> tuple[int, bool, bool, int, bool]:
        # An application's helper serves only its callers. They go first, for half of the budget.
        depth = callers[each] if each in helpers and not is_late else 0
        is_new, path = each.key not in locked, each.path
        return depth, path not in changed, is_new, efforts[path], callers[each] > 0

    while pending:
        is_late = efforts.total() > allowance // 2
        pending.remove(definition := min(pending, key=urgency))
        path, name, spent = definition.path, definition.name, runner.budget.spent
        if definition in helpers and coverage.covers(definition):
            continue
        is_full = sizes.total() > _MANY_VARIABLES and sizes[path] > _FILE_VARIABLES
        is_over = efforts.total() > allowance or (is_full and path not in changed)
        if is_over and definition.key not in locked:
            runner.budget.unguarded.append(definition.key)
            continue
        passed = passed_by_all(definition, definitions.calls(name)) if definition in helpers else ()
        guard = GuardedCall(
            name, trial=trial._replace(passed=passed, is_sparing=definition.key not in locked)
        )
        with doing(f"Guarding {name}"):
            run = best_run(runner, definition, guard)
        efforts[path] += runner.budget.spent - spent
        if run.cutoff and not guarded_saves(run):
            runner.budget.unguarded.append(definition.key)
        for save in guarded_saves(run):
            coverage.add(save)
            sizes[path] += len(save.inventory.variables)
        yield run


def _saves_by_order(project: Project) -> bool:
    """Whether it names only plain `.h5` files, in which no attribute's name counts."""
    texts = [project.sources.code(path) for path in project.source_paths]
    is_named = any(map(_BY_ORDER.search, texts)) and not any(map(_BY_ATTRIBUTE.search, texts))
    return is_named and not project.env.must_have(Behaviour.IS_KERAS_3)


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
