"""Reading what a SOURCE argument names: a run, a checkpoint or a lock."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tflint_ckpt.analysis.analysis import listings
from tflint_ckpt.analysis.outlines import (
    OutlinedSide,
    format_of,
    outline_of_side,
    restoring_outline,
    saving_outline,
)
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.sides import (
    Side,
    file_side,
    lock_sides,
    most_alike,
    restoring_side,
    saving_side,
)
from tflint_ckpt.cache import observed
from tflint_ckpt.checkpoints import open_checkpoint
from tflint_ckpt.checkpoints.outlines import outline_of
from tflint_ckpt.commands.paths import from_current_folder
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.inventory import Listing
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.options import Options
from tflint_ckpt.core.outline import Outline
from tflint_ckpt.core.run import Run
from tflint_ckpt.discovery.checkpoint_files import is_file_source, is_lock, open_lock, open_named
from tflint_ckpt.discovery.files import relative_path
from tflint_ckpt.discovery.old_project import project_at
from tflint_ckpt.discovery.opening import folders_of, open_project
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.revisions import open_revision
from tflint_ckpt.report.paths import rewrite_listing_paths


def list_variables(project: Project, command: Command) -> tuple[Listing, ...]:
    _readable_script(project, command)
    rewrite_path = from_current_folder(project)
    return tuple(
        rewrite_listing_paths(listing, rewrite_path) for listing in listings(project, command)
    )


def open_sides(
    saved: str, restored: str, options: Options
) -> tuple[tuple[Side, Side], list[Run], Runner | None]:
    commands = [source for source in (saved, restored) if not is_file_source(source)]
    project = open_project(options=replace(options, runs=commands)) if commands else None
    start = project.root if project else Path.cwd().resolve()
    named = (source for source in dict.fromkeys((saved, restored)) if source not in commands)
    files = {source: open_named(source, start) for source in named if not is_lock(source)}
    if project:
        # The restoring run may list the checkpoint to decide what to ask for.
        project = replace(project, checkpoint=files.get(saved))
    scripts = [_readable_script(project, command) for command in project.runs] if project else []
    runner = Runner(project) if project else None
    runs = runner.in_order(runner.project.runs) if runner else []

    def sides(source: str, of_run: Callable[[Run, str], Side], index: int) -> list[Side]:
        if source in commands:
            return [of_run(runs[index], scripts[index])]
        if source in files:
            return [file_side(files[source])]
        return lock_sides(
            open_lock(source), Location(relative_path(observed.real_path(source), start))
        )

    pair = most_alike(sides(saved, saving_side, 0), sides(restored, restoring_side, -1))
    return pair, runs, runner


def open_restored(saved: str, restored: str, output: str, options: Options) -> OutlinedSide:
    """What is to read `output`, which is made from the checkpoint `saved`."""
    if is_file_source(restored):
        (_, side), _, _ = open_sides(saved, restored, options)
        own = None if is_lock(restored) else outline_of(open_checkpoint(restored))
        return OutlinedSide(side, own or outline_of_side(None, side), format_of(side.matching))
    project = open_project(options=replace(options, runs=[restored]))
    checkpoint, (command,) = open_named(saved, project.root), project.runs
    path = Path(output).expanduser()
    folder = "/" if output.endswith(("/", os.sep)) or path.is_dir() else ""
    target = relative_path(path.resolve(), project.root) + folder
    # The restoring run may list the checkpoint to decide what to ask for.
    runner = Runner(replace(project, checkpoint=checkpoint))
    script = _readable_script(project, command)
    return restoring_outline(runner, command, script, checkpoint, target)


def open_old_code(saved: str, run: str, options: Options, revision: str | None = None) -> Outline:
    """The model of the run that saved a checkpoint, in today's files or in those of a revision."""
    project = open_project(options=replace(options, runs=[run]))
    checkpoint = open_named(saved, project.root)
    if revision is not None:
        folders = folders_of(project.import_paths, project.runs)
        old = project_at(project, open_revision(revision, project.files, project.paths, folders))
        if old is None:
            raise UsageError(f"{revision} has no {project.runs[0].script}")
        project = old
    (command,) = project.runs
    return saving_outline(project, command, _readable_script(project, command), checkpoint)


def _readable_script(project: Project, command: Command) -> str:
    script = project.script_of(command)
    if script is not None and project.sources.module(script) is None:
        error = project.sources.unreadable[script]
        place = f"{from_current_folder(project)(script)}:{error.location.line}"
        raise UsageError(f"{place} cannot be read as Python: {error.message}")
    return script or command.script
