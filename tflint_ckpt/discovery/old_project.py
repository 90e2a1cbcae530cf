"""A project as it was at a revision: today's files with the old contents laid over them."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from tflint_ckpt.core.command import Command
from tflint_ckpt.core.environment import Environment
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.roots import SETTINGS_FILES
from tflint_ckpt.discovery.files import is_within, relative_path
from tflint_ckpt.discovery.opening import configured_run, folders_of
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.releases import environment_of
from tflint_ckpt.discovery.repository import Repository
from tflint_ckpt.discovery.revisions import Revision, open_revision
from tflint_ckpt.discovery.settings import ProjectSettings, settings_in
from tflint_ckpt.discovery.walk import exclusions, is_skipped
from tflint_ckpt.trace.user_python import installed_in


def with_revision(project: Project) -> Project:
    """With the revision that `--against` or its settings name, if any."""
    if (name := project.settings.against) is None:
        return project
    folders = folders_of(project.import_paths, project.runs)
    with _naming(name):
        return replace(project, revision=open_revision(name, project.files, project.paths, folders))


def commit_of(project: Project) -> str | None:
    """Where that revision points at this moment."""
    if (name := project.settings.against) is None:
        return None
    with _naming(name):
        return Repository.holding(project.root).commit(name)


@contextmanager
def _naming(revision: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"cannot check against '{revision}': {error}") from error


def project_at(today: Project, revision: Revision) -> Project | None:
    """None if it had none of the scripts that the command line runs."""
    old = replace(
        today,
        sources=today.sources.edited(revision.changed),
        paths=_old_paths(today, revision),
        requested=(".",),
        revision=None,
        checkpoint=None,
        trace=None,
    )
    settings = _old_settings(today, old) if _have_changed(revision) else today.settings
    folders = [relative_path(today.root / path, today.root) for path in settings.import_path]
    import_paths = tuple(filter(old.files.is_dir, dict.fromkeys([*folders, *today.import_paths])))
    old = replace(old, settings=settings, import_paths=import_paths)
    if today.runs_are_given:
        commands = [_moved_back(command, today, revision) for command in today.runs]
    else:
        commands = list(_configured_runs(old))
    runs = tuple(filter(old.script_of, commands))
    if today.runs_are_given and not runs:
        return None
    return replace(old, runs=runs, env=today.env if today.trace else _old_env(old, today.env))


def _old_paths(today: Project, revision: Revision) -> tuple[str, ...]:
    excluded = exclusions(today.settings.exclude)
    deleted = (
        path
        for path in revision.changed
        if is_within(path, ".") and not today.files.is_file(path)
        if not excluded.match_file(path) and not any(map(is_skipped, path.split("/")))
    )
    added = {path for path, old in revision.changed.items() if old is None}
    return tuple(sorted({*today.paths, *deleted} - added))


def _have_changed(revision: Revision) -> bool:
    return not revision.changed.keys().isdisjoint(SETTINGS_FILES)


def _old_settings(today: Project, old: Project) -> ProjectSettings:
    """The command line's versions hold for both sides. So do the first settings, but for runs."""
    with suppress(UsageError):
        if settings := settings_in(old.files):
            written, given = settings_in(today.files) or ProjectSettings(), today.settings
            if given.tensorflow_version != written.tensorflow_version:
                settings = replace(settings, tensorflow_version=given.tensorflow_version)
            if given.keras_version != written.keras_version:
                settings = replace(settings, keras_version=given.keras_version)
            return settings
    return replace(today.settings, runs=())


def _configured_runs(project: Project) -> Iterator[Command]:
    for run in project.settings.runs:
        with suppress(UsageError):
            yield configured_run(run, project.root)


def _moved_back(command: Command, today: Project, revision: Revision) -> Command:
    script = today.script_of(command)
    old = next((old for old, new in revision.moved.items() if new == script), None)
    if old is None:
        return command
    if command.is_module:
        return replace(command, script=old.removesuffix(".py").replace("/", "."))
    return replace(command, script=posixpath.relpath(old, command.cwd))


def _old_env(old: Project, today: Environment) -> Environment:
    """Only ranges that share no release show that the old checkpoints come from another."""
    installed = installed_in(old.root / site for site in old.third_party.sites)
    with suppress(UsageError):
        env = environment_of(old.settings, installed, old.files, old.paths)
        if not (env.tensorflow.overlaps(today.tensorflow) and env.keras.overlaps(today.keras)):
            return env
    return today
