"""The contract of a locked model, and what a load of today's code makes of it."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache, partial

from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.events import ConfigRead, Restore, Save, UnknownModelFile
from tflint_ckpt.core.run import Run
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.frameworks.keras.saving.contract import (
    MODEL,
    ContractWriter,
    of_classes,
    own_names,
)
from tflint_ckpt.frameworks.keras.saving.locked import DEFINED, LOCKED
from tflint_ckpt.frameworks.keras.saving.stored_config import UNKNOWN, Json
from tflint_ckpt.lock.entries import LockEntry


def contract_of_save(project: Project, run: Run, save: Save) -> str:
    """That of a whole model, or of the config that the run writes beside the weights."""
    found: list[Json]
    if isinstance(save.config, dict):
        found = [save.config]
    else:
        configs = {path: each for path, each in run.documents.items() if "class_name" in each}
        beside = [each for path, each in configs.items() if _stem(path) == _stem(save.path)]
        found = beside or list(configs.values())
    # A guard builds its model in code, which shows any change to the weights.
    writer, with_graph = _writer(project, run.withheld), run.command.guard is None
    contracts = [writer.contract(each, with_graph=with_graph) for each in found if "config" in each]
    if any(each != contracts[0] for each in contracts):
        return json.dumps({MODEL: UNKNOWN})
    return json.dumps(contracts[0]) if any(contracts) else ""


def contract_of_file(project: Project, file: Checkpoint) -> str:
    """Even an empty one tells that the file holds a whole model."""
    if not isinstance(file.config, dict) or "config" not in file.config:
        return ""
    try:
        return json.dumps(_writer(project).contract(file.config))
    except (AttributeError, LookupError, TypeError, RecursionError):
        return json.dumps({MODEL: UNKNOWN})


def contract_in(entry: LockEntry) -> Json:
    return json.loads(entry.contract) if entry.contract else of_classes(entry.classes)


def lost_registration(project: Project, entry: LockEntry, name: str) -> str | None:
    """The name under which a class was registered, if no code can stand in for that class."""
    found = [each for each in own_names(contract_in(entry)) if each.endswith(f">{name}")]
    is_kept = not found or _is_in_code(project, rf"""(?:class|def) +{name}\b|["'>]{name}["']""")
    return None if is_kept else found[0]


def config_reads(runs: Sequence[Run]) -> Iterator[tuple[Run, ConfigRead, Restore | None]]:
    """Where they build a model from a saved config, and the restore that fills it."""
    for run in runs:
        for event in run.events:
            if isinstance(event, Restore) and event.rebuilt_from:
                yield run, event.rebuilt_from, event
            elif isinstance(event, UnknownModelFile) and not event.is_graph:
                yield run, ConfigRead(event.location, event.path), None


def whole_loads(runs: Sequence[Run]) -> dict[ConfigRead, Run]:
    """The calls of `load_model`."""
    found = config_reads(runs[::-1])
    return {at: run for run, at, restore in found if restore and restore.location == at.location}


def load_locked(
    runner: Runner, entry: LockEntry, run: Run, at: ConfigRead
) -> tuple[Run, Restore] | None:
    """The run up to that call, which is given the locked model. None if it does not get there."""
    contract = contract_in(entry)
    names = {name.rpartition(">")[2] for name in own_names(contract)}
    contract[DEFINED] = sorted(filter(partial(_defines, runner.project), names))
    old = Save(
        location=at.location,
        path=at.path,
        inventory=entry.inventory,
        matching=entry.matching,
        config=contract,
    )
    again = runner.with_locked(run, at, old)
    return next(((again, each) for each in again.restores if each.rebuilt_from == LOCKED), None)


def _writer(project: Project, withheld: frozenset[str] = frozenset()) -> ContractWriter:
    def spells(text: str) -> bool:
        return text not in withheld and _is_in_code(project, f"""["']{re.escape(text)}["']""")

    return ContractWriter(cache(partial(_defines, project)), cache(spells))


def _defines(project: Project, name: str) -> bool:
    return name.isidentifier() and _is_in_code(project, rf"(?:class|def) +{name}\b")


def _is_in_code(project: Project, pattern: str) -> bool:
    search = re.compile(pattern.encode()).search
    return any(search(project.sources.code(path)) for path in project.source_paths)


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]
