"""The runs and saves of today's code that an entry stands for."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from tflint_ckpt.core.command import Command
from tflint_ckpt.core.events import Save, Transfer
from tflint_ckpt.core.origin import Source
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.shape import shape_origins
from tflint_ckpt.core.text import display
from tflint_ckpt.project.lock.entries import Basis, Entry, contents, is_storable
from tflint_ckpt.project.project import Project
from tflint_ckpt.project.runner import Runner
from tflint_ckpt.project.scripts import home_of

_STEP = re.compile(r"(?<![a-zA-Z\d])\d+")


def run_key(project: Project, command: Command) -> str:
    """It holds nothing that a README decides."""
    if command.name is not None:
        return command.name
    script = project.script_of(command) or command.script
    return f"{script}:{command.function}" if command.function else script


def name_of(transfer: Transfer) -> str:
    """Its file's name. The folder may be a machine's, and a step number is `*`."""
    return _STEP.sub("*", display(posixpath.basename(transfer.path))) or "*"


def saves_of(run: Run) -> list[Save]:
    """Without those that one line overwrites, or follows with a later step of the same model."""
    kept: list[Save] = []
    for save in reversed({(each.location, each.path): each for each in run.saves}.values()):
        later = (k for k in kept if (k.location, name_of(k)) == (save.location, name_of(save)))
        if not any(contents(save.inventory) <= contents(each.inventory) for each in later):
            kept.insert(0, save)
    return kept


def given_settings(run: Run, transfer: Transfer) -> dict[str, object]:
    """What it takes to make the run's command up again, as far as its variables go."""
    origins = set(run.selectors | run.modes)
    origins.update(o for decision in run.decisions if any(decision.arms) for o in decision.origins)
    for variable in transfer.inventory.variables:
        origins |= shape_origins(variable.shape) | variable.name_origins | variable.control_origins
    return {
        origin.name: list(setting.value) if isinstance(setting.value, tuple) else setting.value
        for origin, setting in run.settings.items()
        if origin in origins and origin.source in (Source.FLAG, Source.ENVIRONMENT)
        if (setting.given or origin.name in run.overrides) and is_storable(setting.value)
    }


def runs_for(runner: Runner, entry: Entry, key: str, runs: Sequence[Run]) -> list[Run]:
    """Today's runs under a key, and the one that was locked where none of them replaces it."""
    project = runner.project
    named = [run for run in runs if run_key(project, run.command) == key]
    # A script stays locked when the settings give its run a name.
    found = named or [run for run in runs if _script_key(project, run.command) == key]
    script, _, function = key.partition(":")
    if project.runs_are_given or not project.files.is_file(script):
        return found
    if entry.basis is not Basis.COMMAND and any(_supersedes(run, entry, project) for run in found):
        return found
    if function:
        module = script.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        command = Command(module, is_module=True, function=function, discovered=True)
    else:
        home = home_of(project, script)
        command = Command(posixpath.relpath(script, home), cwd=home, discovered=True)
    return [runner.run(command, entry.settings), *found]


def _supersedes(run: Run, entry: Entry, project: Project) -> bool:
    """Whether it is the locked run, or a command that has taken its place."""
    if not run.command.discovered or entry.basis is Basis.FILE:
        return True
    locked = [other.settings for other in project.lock if other.runs == entry.runs]
    given = [given_settings(run, save) for save in saves_of(run)]
    is_new = run.command.location is not None and any(each not in locked for each in given)
    return is_new or entry.settings in given


def _script_key(project: Project, command: Command) -> str:
    return run_key(project, replace(command, name=None))
