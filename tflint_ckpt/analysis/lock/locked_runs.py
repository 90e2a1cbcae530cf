"""The runs and saves of today's code that an entry stands for."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tflint_ckpt.analysis.lock.guards.trials import guarded_saves
from tflint_ckpt.analysis.lock.values import as_overrides, stored_settings
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.events import Restore, Save, Transfer
from tflint_ckpt.core.origin import Source
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.shape import shape_origins
from tflint_ckpt.core.text import HOLE, display, without_credentials
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.scripts import working_folder
from tflint_ckpt.lock.entries import Basis, LockEntry, contents
from tflint_ckpt.lock.unknowns import calls_in

_STEP = re.compile(r"(?<![a-zA-Z\d])\d+")


def run_key(project: Project, command: Command) -> str:
    """It holds nothing that a README decides."""
    if command.name is not None:
        return command.name
    script = project.script_of(command) or command.script
    return f"{script}:{command.function}" if command.function else script


def name_of(transfer: Transfer) -> str:
    """Its file's name. The folder may be a machine's, and a step number is `*`."""
    name = posixpath.basename(without_credentials(transfer.path))
    return stepless(display(name)) or "*"


def stepless(name: str) -> str:
    return _STEP.sub("*", name)


def saves_of(run: Run) -> list[Save]:
    """Without those that one line overwrites, or follows with a later step of the same model."""
    if run.command.guard:
        return guarded_saves(run)
    kept: list[Save] = []
    for save in reversed({(each.location, each.path): each for each in run.saves}.values()):
        later = (k for k in kept if (k.location, name_of(k)) == (save.location, name_of(save)))
        if not any(contents(save.inventory) <= contents(each.inventory) for each in later):
            kept.insert(0, save)
    return kept


def restores_of(run: Run) -> list[Restore]:
    """Without those that adapt to the file, or take their model from it, and so fit any."""
    fixed = (r for r in run.restores if not (r.imported or r.tolerant or r.config is not None))
    return [restore for restore in fixed if restore.inventory.variables]


def released(project: Project, runs: Sequence[Run]) -> Iterator[tuple[Run, Restore]]:
    """The restores of a model that no run saves. Their weights come from elsewhere."""
    saved = {v.location for run in runs for save in run.saves for v in save.inventory.variables}
    savers = {run_key(project, run.command) for run in runs if run.saves}
    for run in (run for run in runs if run_key(project, run.command) not in savers):
        for restore in (each for each in restores_of(run) if not each.rebuilt_from):
            weights = [v for v in restore.inventory.variables if v.is_model_state]
            if 2 * sum(v.location not in saved for v in weights) > len(weights):
                yield run, restore


def given_settings(runner: Runner, run: Run, transfer: Transfer) -> dict[str, object]:
    """What it takes to make the run's command up again, as far as its variables go."""
    origins = set(run.selectors | run.modes)
    origins.update(o for decision in run.decisions if any(decision.arms) for o in decision.origins)
    for variable in transfer.inventory.variables:
        origins |= shape_origins(variable.shape) | variable.name_origins | variable.control_origins
    origins.update(o for call in calls_in(transfer.inventory) for o in call.origins)
    paths = {origin for each in run.transfers for origin in each.path_origins}
    # The program may refuse to start without a token, so the lock notes that there was one.
    origins.update(o for o, s in run.settings.items() if s.tested and s.public != s.value)
    origins.update(o for o, s in run.settings.items() if s.matters and o not in paths)
    given = (
        setting
        for origin, setting in run.settings.items()
        if origin in origins and origin.source in (Source.FLAG, Source.ENVIRONMENT)
        if setting.given or origin.name in run.overrides
    )
    return stored_settings(runner, run, [transfer], given)


def replay(runner: Runner, entry: LockEntry, key: str) -> Run | None:
    """The run that the entry's own settings describe. None if its script is gone."""
    if not runner.project.files.is_file(key.partition(":")[0]):
        return None
    run = runner.run(default_command(runner.project, key), as_overrides(entry.settings))
    is_traced = entry.traced and not any(HOLE in str(each) for each in entry.settings.values())
    return runner.traced(run) if is_traced else run


def runs_under(project: Project, key: str, runs: Sequence[Run]) -> list[Run]:
    named = [run for run in runs if run_key(project, run.command) == key]
    # A script stays locked when the settings give its run a name.
    return named or [run for run in runs if script_key(project, run.command) == key]


def runs_for(runner: Runner, entry: LockEntry, key: str, runs: Sequence[Run]) -> list[Run]:
    """Today's runs under a key, and the one that was locked where none of them replaces it."""
    project = runner.project
    found = runs_under(project, key, runs)
    if project.runs_are_given:
        return found
    if entry.basis is not Basis.COMMAND and any(_supersedes(run, entry, runner) for run in found):
        return found
    return [*filter(None, [replay(runner, entry, key)]), *found]


def default_command(project: Project, key: str) -> Command:
    """The command without arguments that a `script_key` stands for."""
    script, _, function = key.partition(":")
    if function:
        module = script.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        return Command(module, is_module=True, function=function, discovered=True)
    home = working_folder(project, script)
    return Command(posixpath.relpath(script, home), cwd=home, discovered=True)


def _supersedes(run: Run, entry: LockEntry, runner: Runner) -> bool:
    """Whether it is the locked run, or a command that has taken its place."""
    if entry.revision and not entry.outdated:
        return any(given_settings(runner, run, save) == entry.settings for save in saves_of(run))
    if not run.command.discovered:
        return True
    if entry.basis is Basis.FILE:
        return not entry.settings
    locked = [other.settings for other in runner.project.lock if other.runs == entry.runs]
    given = [given_settings(runner, run, save) for save in saves_of(run)]
    is_documented = run.command.location and not (run.command.detour or run.overrides)
    is_new = bool(is_documented) and any(each not in locked for each in given)
    return is_new or entry.settings in given


def script_key(project: Project, command: Command) -> str:
    return run_key(project, replace(command, name=None))
