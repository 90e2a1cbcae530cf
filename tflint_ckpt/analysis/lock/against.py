"""Holding today's code against a lock that is made on the fly, from a git revision.

`discovery/revisions.py` finds the files that differ, and `old_project.py` lays their old contents
over today's, so one run cache serves both sides. This module records that project, unless
`relevance.py` shows that no change matters.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from tflint_ckpt.analysis.incomplete_runs import unknown_part
from tflint_ckpt.analysis.lock.checking import LockCheck
from tflint_ckpt.analysis.lock.locked_runs import script_key
from tflint_ckpt.analysis.lock.old_entries import old_lock
from tflint_ckpt.analysis.lock.relevance import commands_of, may_differ
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.core.host import doing
from tflint_ckpt.core.revision_result import OldCheckpoint, RevisionResult, Standing
from tflint_ckpt.discovery.old_project import project_at
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.revisions import Revision
from tflint_ckpt.lock.entries import LOCK_FILE, LockEntry, contents


def check_revision(
    runner: Runner, check: Callable[[Sequence[LockEntry]], Iterable[LockCheck]]
) -> tuple[list[LockCheck], RevisionResult | None]:
    """`runner` has done the rest of a check. `check` holds today's code against some entries."""
    today, revision = runner.project, runner.project.revision
    if revision is None:
        return [], None
    result = RevisionResult(revision.name, revision.commit)
    old = project_at(today, revision) if revision.changed else None
    if old is None or not may_differ(runner, old, revision.changed.keys()):
        return [], result
    with doing(f"Reading {revision.name}"):
        entries, unrecorded = old_lock(old, revision, runner.cache)
    entries = tuple(_for_today(entries, old, today, revision))
    checks = list(check(entries))
    checkpoints = (
        *_standings(entries, checks),
        *(
            OldCheckpoint(key, Standing.NOT_COMPARED, f"at {revision.name}, {why}")
            for key, why in unrecorded.items()
            if _is_own(key, today)
        ),
    )
    # A script that is gone, or that saves no more, has broken nothing that can be shown.
    shown = [each for each in checks if not (each.gap and each.gap.location.path == LOCK_FILE)]
    return shown, replace(result, is_affected=True, checkpoints=checkpoints)


def _for_today(
    entries: Sequence[LockEntry], old: Project, today: Project, revision: Revision
) -> Iterator[LockEntry]:
    """Each under today's name for its run."""
    names = {run.name for run in today.runs}
    scripts = {run.name: script_key(old, run) for run in old.runs if run.name not in names}
    replaced = _with_other_commands(old, today, revision)
    for entry in entries:
        keys = tuple(_moved(scripts.get(key, key), revision) for key in entry.runs)
        if _is_own(keys[0], today):
            yield replace(entry, runs=keys, revision=revision.name, outdated=keys[0] in replaced)


def _with_other_commands(old: Project, today: Project, revision: Revision) -> set[str]:
    """The scripts that have both lost a command and gained one."""
    before, after = defaultdict[str, set[object]](set), defaultdict[str, set[object]](set)
    for command in commands_of(old):
        before[_moved(script_key(old, command), revision)].add((command.args, command.env))
    for command in commands_of(today):
        after[script_key(today, command)].add((command.args, command.env))
    return {key for key in before if before[key] - after[key] and after[key] - before[key]}


def _moved(key: str, revision: Revision) -> str:
    path, colon, function = key.partition(":")
    return revision.moved.get(path, path) + colon + function


def _is_own(key: str, project: Project) -> bool:
    """A nested project is held against the revision under its own settings."""
    return project.runs_are_given or not any(nested.holds(key) for nested in project.nested)


def _standings(entries: Sequence[LockEntry], checks: Sequence[LockCheck]) -> list[OldCheckpoint]:
    """For each entry the worst. A model whose definition is gone has no check."""

    def key(entry: LockEntry) -> object:
        return entry.label, repr(entry.settings), contents(entry.inventory)

    gone = "today's code has nothing to compare it with"
    found = {key(each): OldCheckpoint(each.label, Standing.NOT_COMPARED, gone) for each in entries}
    for check in sorted(checks, key=lambda each: (bool(each.fault), bool(each.gap))):
        found[key(check.entry)] = _standing(check)
    return list(found.values())


def _standing(check: LockCheck) -> OldCheckpoint:
    label, inventory = check.entry.label, check.entry.inventory
    if check.fault and not check.is_rebuilt:
        return OldCheckpoint(label, Standing.BROKEN)
    if check.gap:
        return OldCheckpoint(label, Standing.NOT_COMPARED, check.gap.message)
    if gap := next(filter(None, (*inventory.gaps, *map(unknown_part, inventory.variables))), None):
        return OldCheckpoint(label, Standing.PARTLY_HELD, gap.message)
    return OldCheckpoint(label, Standing.HELD)
