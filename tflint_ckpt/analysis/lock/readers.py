"""Judging a locked checkpoint by what its readers would do with it.

A reader that builds its model in code needs the weights that today's code saves. One that builds it
from the stored config or graph needs only the classes and functions that the config names.
"""

import ast
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tflint_ckpt.analysis.lock.checking import LockCheck, LockComparison, fault_of
from tflint_ckpt.analysis.lock.contracts import (
    config_reads,
    contract_in,
    contract_of_save,
    load_locked,
    whole_loads,
)
from tflint_ckpt.analysis.lock.guards.following import todays_run
from tflint_ckpt.analysis.lock.guards.names import definitions_of
from tflint_ckpt.analysis.lock.locked_runs import name_of, run_key, runs_for, stepless
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.core.bugs import INTERNAL_ERROR, handle_bug
from tflint_ckpt.core.diagnostic import Cause
from tflint_ckpt.core.events import ConfigRead, Restore, Save
from tflint_ckpt.core.inventory import Gap, Inventory
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.text import may_equal
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.frameworks.keras.saving.contract import MODEL, TRAINING, own_names
from tflint_ckpt.frameworks.keras.saving.locked import MAY_RAISE
from tflint_ckpt.frameworks.keras.saving.stored_config import HAS_EACH
from tflint_ckpt.lock.entries import LOCK_FILE, Basis, LockEntry, contents
from tflint_ckpt.restore.causes.evidence import follows
from tflint_ckpt.restore.faults.fault import Fault
from tflint_ckpt.restore.faults.refusals import rejected
from tflint_ckpt.restore.matching.difference import Loader, compare
from tflint_ckpt.restore.matching.layouts import reads

_KEEP_THE_NAME = "keep the old name too: register it, or pass it in custom_objects"
_TAKE_THE_CONFIG = "keep taking the old config: give a default, or translate it in from_config"


def as_read(
    runner: Runner,
    checks: Iterable[LockCheck],
    entries: Sequence[LockEntry],
    runs: Sequence[Run],
    verdicts: Sequence[Verdict],
) -> Iterator[LockCheck]:
    """The checks, each with what the readers of its checkpoint add to it or take from it."""
    places: dict[tuple[str, str], Location] = {}
    found = list(_as_read(runner, checks, entries, runs, verdicts))
    for check in (_as_helper(runner.project, each, found, verdicts) for each in found):
        fault = check.fault
        if fault and check.load and not fault.variables:
            # One class that is refused is one finding, however many loads meet it.
            place = places.setdefault((fault.message, fault.diagnosis.reason), fault.location)
            fault = replace(fault, location=place)
        yield replace(check, fault=fault)


def _as_read(
    runner: Runner,
    checks: Iterable[LockCheck],
    entries: Sequence[LockEntry],
    runs: Sequence[Run],
    verdicts: Sequence[Verdict],
) -> Iterator[LockCheck]:
    for check in checks:
        try:
            if check.entry.guard:
                yield _of_guard(runner, check, entries)
            else:
                yield _of_save(runner, check, verdicts)
        except Exception as error:
            handle_bug(error, LOCK_FILE)
            yield LockCheck(check.entry, gap=Gap(Location(LOCK_FILE), INTERNAL_ERROR))
    for entry in (each for each in entries if each.basis is Basis.FILE and each.contract):
        for key in entry.runs:
            yield from filter(None, [_of_file(runner, entry, runs_for(runner, entry, key, runs))])


def _as_helper(
    project: Project, check: LockCheck, others: Sequence[LockCheck], verdicts: Sequence[Verdict]
) -> LockCheck:
    """A guarded function of an application has the readers of the saves that it builds for."""
    fault, key = check.fault, check.entry.runs[0]
    if not (check.entry.guard and fault and fault.variables) or check.load:
        return check
    lines = {variable.location for variable in fault.variables}
    saves = {
        save: other
        for other in others
        if not other.entry.guard and other.comparison and not other.load
        if isinstance(save := other.comparison.transfer, Save)
        if any(variable.location in lines for variable in save.inventory.variables)
    }
    readers = [[v.restore for v in verdicts if _reads(v, save)] for save in saves]
    if not saves or not all(each and all(map(_rebuilds, each)) for each in readers):
        return check
    definitions = definitions_of(project)
    if any(definitions.is_installed(each) for each in definitions.models if each.key == key):
        return check
    if all(other.is_rebuilt for other in saves.values()) or _is_outside_classes(project, fault):
        return replace(check, is_rebuilt=True)
    return replace(check, fault=_unproved(fault))


def _is_outside_classes(project: Project, fault: Fault) -> bool:
    """Whether no custom layer takes part in making its variables."""

    def is_in_class(at: Location) -> bool:
        module = project.sources.module(at.path)
        nodes = (node for each in (module.body if module else ()) for node in ast.walk(each))
        classes = (node for node in nodes if isinstance(node, ast.ClassDef) and node.bases)
        return any(each.lineno <= at.line <= (each.end_lineno or 0) for each in classes)

    sites = {site.location for variable in fault.variables for site in variable.stack}
    return bool(sites) and not any(map(is_in_class, sites))


def with_refusals(runner: Runner, entry: LockEntry, runs: Sequence[Run]) -> LockEntry:
    """It notes the files whose loads refuse it already, so that no edit is blamed for that."""
    found = config_reads(runs) if entry.contract and entry.basis is not Basis.FILE else ()
    loads = {
        at: run
        for run, at, restore in found
        if not (restore and restore.config and restore.inventory.variables)
        or name_of(restore) == entry.checkpoint
    }
    refusing = (at for at, run in loads.items() if _load(runner, entry, run, at).fault)
    return replace(entry, refused_by=frozenset(at.location.path for at in refusing))


def loads_whole(runner: Runner, entry: LockEntry, runs: Sequence[Run]) -> set[str]:
    """The runs whose `load_model` takes a released file; for choice, those that name it."""
    loads = whole_loads(runs) if entry.contract else {}
    taking = (
        at for at in _meant_for(entry, loads) if not _load(runner, entry, loads[at], at).fault
    )
    return {run_key(runner.project, loads[at].command) for at in taking}


def _of_file(runner: Runner, entry: LockEntry, runs: Sequence[Run]) -> LockCheck | None:
    loads = whole_loads(runs)
    found = [_load(runner, entry, loads[at], at) for at in _meant_for(entry, loads)]
    # A script may load several models, of which this is one.
    return min(found, key=lambda check: check.fault is not None, default=None)


def _meant_for(entry: LockEntry, loads: Iterable[ConfigRead]) -> list[ConfigRead]:
    name = stepless(posixpath.basename(entry.checkpoint))
    named = [at for at in loads if stepless(posixpath.basename(at.path)) == name]
    return named or list(loads)


def _of_save(runner: Runner, check: LockCheck, verdicts: Sequence[Verdict]) -> LockCheck:
    entry, comparison = check.entry, check.comparison
    if comparison is None or not isinstance(save := comparison.transfer, Save):
        return check
    if entry.basis is Basis.FILE:
        return check
    readers = [verdict for verdict in verdicts if _reads(verdict, save)]
    if not readers:
        return _without_readers(runner, check, comparison.run, save)
    loads = {
        at: verdict.run
        for verdict in reversed(readers)
        if (at := verdict.restore.rebuilt_from) and runner.has_made(verdict.run)
        if at.location.path not in entry.refused_by
        if not (verdict.run.command.detour and (verdict.fault or verdict.restore.rejection))
    }
    found = [_load(runner, entry, run, at) for at, run in loads.items() if contract_in(entry)]
    broken = next((each for each in found if each.fault), None)
    if check.fault is None:
        return broken or check
    if not all(_rebuilds(verdict.restore) for verdict in readers):
        return check
    if broken:
        return broken
    is_by_keras = any(verdict.restore.rebuilt_from for verdict in readers)
    is_unknown = is_by_keras and MODEL in contract_in(entry) and not any(map(_is_whole, found))
    if is_unknown or any(_may_build_for(verdict, save) for verdict in verdicts):
        return replace(check, fault=_unproved(check.fault))
    return replace(check, is_rebuilt=True)


def _without_readers(runner: Runner, check: LockCheck, run: Run, save: Save) -> LockCheck:
    """Its readers are elsewhere. They may rebuild a whole model, or build it in code."""
    if not isinstance(save.config, dict):
        return check
    if check.fault:
        return replace(check, fault=_unproved(check.fault))
    return _for_outsiders(runner, check, run, ConfigRead(save.location, save.path))


def _of_guard(runner: Runner, check: LockCheck, entries: Sequence[LockEntry]) -> LockCheck:
    """The users of a public class may have it in the file of a whole model."""
    entry = check.entry
    if not entry.contract or (check.fault and check.fault.proved):
        return check
    run = check.comparison.run if check.comparison else todays_run(runner, entry, entries)
    at = ConfigRead(Location(LOCK_FILE), entry.checkpoint)
    return _for_outsiders(runner, check, run, at) if run else check


def _for_outsiders(runner: Runner, check: LockCheck, run: Run, at: ConfigRead) -> LockCheck:
    """It proves nothing, since a reader that is not seen may bring the old class along."""
    entry, save = check.entry, check.comparison and check.comparison.transfer
    if not contract_in(entry) or not runner.has_made(run):
        return check
    today = None
    if isinstance(save, Save) and (contract := contract_of_save(runner.project, run, save)):
        if (contract, contents(save.inventory)) == (entry.contract, contents(entry.inventory)):
            # Today's file is the same, so a load could only refuse both.
            return check
        today = replace(entry, contract=contract, inventory=save.inventory)
    old = _load(runner, entry, run, at)
    if old.fault is None or (today and _load(runner, today, run, at).fault):
        return check
    return replace(old, fault=_unproved(old.fault))


def _reads(verdict: Verdict, save: Save) -> bool:
    source, restore = verdict.source, verdict.restore
    if source and source.save:
        return (source.save.location, name_of(source.save)) == (save.location, name_of(save))
    # A load that is refused, or that finds a committed file, is paired with no save.
    return restore.path == save.path


def _rebuilds(restore: Restore) -> bool:
    return bool(restore.rebuilt_from or restore.imported or restore.demands is not None)


def _may_build_for(verdict: Verdict, save: Save) -> bool:
    """Whether it builds a model in code, for a file that may be this one."""
    restore = verdict.restore
    is_open = verdict.source is None and may_equal(restore.path, save.path)
    is_built = bool(restore.inventory.variables) and not _rebuilds(restore)
    return is_open and is_built and reads(restore.matching, save.matching)


def _load(runner: Runner, entry: LockEntry, run: Run, at: ConfigRead) -> LockCheck:
    """What one call makes of the locked config and weights."""
    if (found := load_locked(runner, entry, run, at)) is None:
        return LockCheck(entry)
    again, restore = found
    wanted, saved = _weights(restore.inventory), _weights(entry.inventory)
    saved = saved if wanted.variables else Inventory()
    difference = compare(wanted, saved, Loader(entry.matching))
    comparison = LockComparison(entry, again, restore, difference)
    fault = _refusal(restore) or (fault_of(runner, comparison) if wanted.variables else None)
    fault = fault and (fault if _surely_applies(entry, fault) else _unproved(fault))
    return LockCheck(entry, comparison, fault, load=(run, at))


def _surely_applies(entry: LockEntry, fault: Fault) -> bool:
    """A model whose graph is not known may lack a layer, but has what it was compiled with."""
    contract = contract_in(entry)
    compiled = (name.rpartition(">")[2] for name in own_names(contract.get(TRAINING)))
    return contract.get(HAS_EACH, True) or any(f"`{name}`" in fault.message for name in compiled)


def reloaded(runner: Runner, entry: LockEntry, run: Run, at: ConfigRead) -> LockCheck:
    """What the same call makes of it in the runner's code, where its line may be another."""

    def calls(run: Run) -> list[ConfigRead]:
        found = [each for _, each, _ in config_reads([run])]
        found += (ConfigRead(save.location, save.path) for save in run.saves)
        return [c for c in found if (c.location.path, c.path) == (at.location.path, at.path)]

    again = runner.repeat(run)
    twin = dict(zip(calls(run), calls(again), strict=False)).get(at, entry.guard and at)
    return _load(runner, entry, again, twin) if twin else LockCheck(entry)


def _refusal(restore: Restore) -> Fault | None:
    if (fault := rejected(restore)) is None:
        return None
    if fault.message == MAY_RAISE:
        return _unproved(fault)
    advice = _KEEP_THE_NAME if "will not find" in fault.message else _TAKE_THE_CONFIG
    return replace(fault, diagnosis=replace(fault.diagnosis, cause=Cause.CONFIG, help=advice))


def _is_whole(check: LockCheck) -> bool:
    """Whether the model that it builds is known."""
    difference = check.comparison and check.comparison.difference
    return bool(difference and not (difference.wanted.gaps or difference.unsure))


def _weights(inventory: Inventory) -> Inventory:
    """The optimizer comes back from its own config."""
    kept = (v for v in inventory.variables if not follows(v) and not v.key.startswith("optimizer"))
    return replace(inventory, variables=tuple(kept))


def _unproved(fault: Fault) -> Fault:
    return replace(fault, proved=False)
