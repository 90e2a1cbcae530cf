"""The `remap` command, in the help of the findings that it cures."""

import os
import posixpath
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.sides import Side, restoring_side
from tflint_ckpt.cache.runs import RunCache
from tflint_ckpt.checkpoints import read_exact
from tflint_ckpt.checkpoints.tensors import stored_variable
from tflint_ckpt.core.diagnostic import Cause, Diagnostic
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import Matching, Transfer
from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.discovery.files import relative_path
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.settings import read_settings
from tflint_ckpt.lock.entries import Basis, LockEntry
from tflint_ckpt.repair.remap.by_name import CONVERTIBLE, derived_plan, given_plan
from tflint_ckpt.repair.remap.plan import CannotRemap, Plan
from tflint_ckpt.restore.causes.evidence import RENAMINGS
from tflint_ckpt.restore.matching.difference import Difference, compare
from tflint_ckpt.restore.wording import sorted_keys

_CURABLE = (*RENAMINGS, Cause.EMA, Cause.DTYPE, Cause.OPTIMIZER_STATE)
_OUTPUT = "remapped/"
_PLACEHOLDER = "CHECKPOINT"


def advise_check(diagnostic: Diagnostic, analysis: Analysis) -> Diagnostic:
    if diagnostic.cause not in _CURABLE:
        return diagnostic
    project, cache = analysis.project, analysis.cache
    if diagnostic.effect:
        return _advise_edit(diagnostic, analysis)
    for location, run, difference, path in _failures(analysis):
        if (location, sorted_keys(difference.failing)) == (diagnostic.location, diagnostic.keys):
            return _advised(diagnostic, _for_run(project, run, difference, path, cache))
    return diagnostic


def _advise_edit(diagnostic: Diagnostic, analysis: Analysis) -> Diagnostic:
    """The command converts the first of the checkpoints that the edit breaks."""
    for locked in analysis.lock_checks:
        entry, comparison = locked.entry, locked.comparison
        if entry.label != diagnostic.source or not (comparison and locked.fault):
            continue
        places = {locked.fault.location, *(culprit.location for culprit in locked.culprits)}
        if diagnostic.location in places and comparison.strictly.fails and _converts(entry):
            path = None if entry.basis is Basis.FILE else _written_at(comparison.transfer)
            run, difference = comparison.run, comparison.strictly
            words = partial(_for_run, analysis.project, run, difference, path, analysis.cache)
            if command := words():
                return _advised(diagnostic, command)
            return _advised(
                diagnostic, words(confirmed=True), ", and confirm the map that it prints"
            )
    return diagnostic


def _converts(entry: LockEntry) -> bool:
    """Whether `remap` takes the entry's files, and the command of its run."""
    return entry.matching is Matching.NAME and entry.guard is None


def advise_diff(
    diagnostic: Diagnostic, saved: Side, restored: Side, project: Project | None
) -> Diagnostic:
    if diagnostic.cause not in _CURABLE or {saved.matching, restored.matching} != {Matching.NAME}:
        return diagnostic
    difference = compare(restored.inventory, saved.inventory)
    root = project.root if project else Path.cwd().resolve()
    path = _written_at(saved.transfer) if saved.run else _if_convertible(root, saved.label)
    if project and restored.run:
        return _advised(diagnostic, _for_run(project, restored.run, difference, path, RunCache()))
    if not _cures(restored.inventory, difference):
        return diagnostic
    here = Path.cwd().resolve()
    words = [_source(root, path, here), _source(root, restored.location.path, here)]
    return _advised(diagnostic, _command(words))


def _advised(diagnostic: Diagnostic, command: str | None, then: str = "") -> Diagnostic:
    if command is None:
        return diagnostic
    advice = f"To convert a checkpoint, run `{command}`{then}"
    return replace(diagnostic, help=f"{diagnostic.help}. {advice}")


def _failures(analysis: Analysis) -> Iterator[tuple[Location, Run, Difference, str | None]]:
    """Each with its checkpoint's path, in the order in which the rules choose among them."""
    root = analysis.project.root
    for verdict in sorted(
        analysis.verdicts, key=lambda verdict: verdict.unproved_because is not None
    ):
        other = verdict.source
        source = other and (other.save or other.file)
        if verdict.difference and other and source and source.matching is Matching.NAME:
            path = _written_at(other.save) if other.save else _if_convertible(root, other.label)
            yield verdict.restore.location, verdict.run, verdict.difference, path


def _written_at(transfer: Transfer | None) -> str | None:
    """A prefix without its step stands for the newest."""
    path = transfer.path.removesuffix(f"-{HOLE}") if transfer else ""
    return path if posixpath.basename(path) and HOLE not in path else None


def _if_convertible(root: Path, path: str) -> str | None:
    """A lock, a graph or a SavedModel only describes a checkpoint that the user may have."""
    checkpoint = read_exact(str(root / path))
    return path if checkpoint and checkpoint.format in CONVERTIBLE else None


def _cures(asked: Inventory, difference: Difference, *, confirmed: bool = False) -> bool:
    """Whether the checkpoint that is made for `asked` surely restores where this one fails.

    With `confirmed`, the user passes the map that `remap` offers.
    """
    saved = difference.saved
    if difference.loader.matching is not Matching.NAME or asked.gaps or saved.gaps:
        return False
    if not all(variable.certain for variable in saved.variables):
        return False
    stored = Inventory(tuple(stored_variable(v.key, v.shape, v.dtype) for v in saved.variables))
    try:
        plan = _confirmed_plan(asked, stored) if confirmed else derived_plan(asked, stored)
    except UsageError:
        return False
    after = compare(difference.wanted, plan.inventory)
    return all(copy.is_sure for copy in plan.copies) and not (after.fails or after.unsure)


def _confirmed_plan(asked: Inventory, stored: Inventory) -> Plan:
    try:
        return derived_plan(asked, stored)
    except CannotRemap as refusal:
        if refusal.key_map is None:
            raise
        return given_plan(asked, stored, [refusal.key_map])


def _for_run(
    project: Project,
    run: Run,
    difference: Difference,
    path: str | None,
    cache: RunCache,
    *,
    confirmed: bool = False,
) -> str | None:
    command = run.shown or run.command
    # remap reads the source alone, and a command with an unknown part cannot be typed.
    if project.trace or not command.is_fully_known:
        return None
    if command != run.command:
        # The advice has only the words that may be shown, and must hold with those.
        run = Runner(project, cache).run(command, run.overrides)
        if not run.made:
            return None
    side = restoring_side(run, command.script)
    if side.matching is not Matching.NAME or not _cures(
        side.inventory, difference, confirmed=confirmed
    ):
        return None
    folder, here = (project.root / command.cwd).resolve(), Path.cwd().resolve()
    words = [_source(project.root, path, folder), run.spelled, *_options(project, folder)]
    change = f"cd {shlex.quote(relative_path(folder, here))} && " * (folder != here)
    return change + _command(words)


def _options(project: Project, folder: Path) -> Iterator[str]:
    """What the command line has changed in the settings."""
    given, stored = project.settings, read_settings(project.root)
    if given.tensorflow_version != stored.tensorflow_version:
        yield f"--tensorflow-version={given.tensorflow_version}"
    if given.keras_version != stored.keras_version:
        yield f"--keras-version={given.keras_version}"
    for path in dict.fromkeys((*given.import_path, *project.third_party.sites)):
        if path not in stored.import_path:
            yield f"--import-path={relative_path(project.root / path, folder)}"


def _source(root: Path, path: str | None, folder: Path) -> str:
    if path is None:
        return _PLACEHOLDER
    return path if os.path.isabs(path) else relative_path(root / path, folder)


def _command(words: Iterable[str]) -> str:
    return shlex.join(["tflint-ckpt", "remap", *words, "--output", _OUTPUT])
