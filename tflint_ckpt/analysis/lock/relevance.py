"""Whether what has changed since a revision can bear on a checkpoint at all."""

from collections.abc import Iterator, Set
from dataclasses import replace

from tflint_ckpt.analysis.lock.survey import FRAMEWORKS
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.location import is_notebook
from tflint_ckpt.discovery.documented import documented_commands
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.scripts import relevant_files
from tflint_ckpt.discovery.shell.snippets import reader_for
from tflint_ckpt.discovery.sources import is_source


def may_differ(runner: Runner, old: Project, changed: Set[str]) -> bool:
    """`runner` has done a check of today's code."""
    return any(_signs(runner, old, changed))


def _signs(runner: Runner, old: Project, changed: Set[str]) -> Iterator[bool]:
    """The cheapest come first."""
    today = runner.project
    yield (old.env, old.runs, old.import_paths) != (today.env, today.runs, today.import_paths)
    if any(map(is_source, changed)):
        yield not changed.isdisjoint(relevant_files(old, FRAMEWORKS).relevant)
    yield not runner.cache.would_hold(Runner(old).answer)
    documents = {path for path in changed if reader_for(path)}
    if runner.budget.left_out:
        # What the scripts that were left out would read is not known.
        yield not (changed - documents).isdisjoint(old.paths)
    if documents or any(map(is_notebook, changed)):
        yield commands_of(old) != commands_of(today)


def commands_of(project: Project) -> set[Command]:
    """The named ones, or else those that are documented."""
    if project.runs:
        return set(project.runs)
    commands, _ = documented_commands(project)
    return {replace(each, location=None) for c, its in commands.items() for each in (c, *its)}
