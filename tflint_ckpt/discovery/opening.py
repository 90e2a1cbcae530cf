"""Opening a project from what the user typed."""

import os
import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from tflint_ckpt.cache import observed
from tflint_ckpt.cache.observed import StrPath
from tflint_ckpt.cache.store import store_outside
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.options import Options
from tflint_ckpt.core.roots import REPOSITORY
from tflint_ckpt.core.spelling import did_you_mean
from tflint_ckpt.core.third_party import ThirdParty
from tflint_ckpt.discovery.checkpoint_files import open_named
from tflint_ckpt.discovery.command_lines import parse_command, python_path, require_script
from tflint_ckpt.discovery.files import DiskFiles, is_within, join, relative_path
from tflint_ckpt.discovery.installation import is_site, site_folders
from tflint_ckpt.discovery.overrides import overridden, trace_options
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.releases import environment_of
from tflint_ckpt.discovery.roots import find_root, nested_projects
from tflint_ckpt.discovery.settings import ConfiguredRun, read_settings
from tflint_ckpt.discovery.sources import Sources
from tflint_ckpt.discovery.walk import exclusions, walk
from tflint_ckpt.trace.user_python import installed_in


def open_projects(paths: Iterable[StrPath], options: Options) -> list[Project]:
    """The project of each path, and every project inside a folder among them."""
    if options.runs:
        return [open_project(paths, options)]
    cwd = Path.cwd().resolve()
    root_of = cache(lambda folder: _root([folder], cwd))
    pending: dict[Path, list[Path]] = {}
    for path in [_locate(path, cwd) for path in paths] or [cwd]:
        pending.setdefault(root_of(_common_folder([path])), []).append(path)
    projects, asked = [], list(pending)
    while pending:
        # The outermost comes first, since it may ask for all of one inside it.
        root = min(pending)
        project = _open(root, pending.pop(root), options_for(root, asked, options), cwd)
        project = replace(project, nested=nested_projects(root, project.paths))
        projects.append(project)
        for nested in project.nested:
            if any(is_within(nested.root, path) for path in project.requested):
                pending.setdefault(root / nested.root, []).append(root / nested.root)
        if project.sources.store is None:
            options = replace(options, no_cache=True)
    if options.baseline is not None and len(projects) > 1:
        holder = _baseline_owner(observed.resolved(cwd / options.baseline), projects)
        for index, project in enumerate(projects):
            if project is not holder:
                own = read_settings(project.root).baseline
                projects[index] = replace(project, settings=replace(project.settings, baseline=own))
    return projects


def options_for(root: Path, asked: Iterable[Path], options: Options) -> Options:
    """A revision means nothing in another repository than those of the `asked` projects."""

    def repository(folder: Path) -> Path | None:
        return next((f for f in (folder, *folder.parents) if observed.exists(f / REPOSITORY)), None)

    if options.against is None or repository(root) in map(repository, asked):
        return options
    return replace(options, against=None)


def _baseline_owner(baseline: Path, projects: Sequence[Project]) -> Project:
    """A baseline's entries start at one root. `projects` are sorted by theirs."""
    for project in reversed(projects):
        if baseline.is_relative_to(project.root):
            return project
    if all(project.root.is_relative_to(projects[0].root) for project in projects):
        return projects[0]
    roots = ", ".join(f"{_for_display(project.root)}/" for project in projects)
    raise UsageError(
        f"--baseline serves one project, and its file lies in none of {roots}; "
        "set `baseline` in the settings of each"
    )


def open_project(
    paths: Iterable[StrPath] = (), options: Options | None = None, cwd: Path | None = None
) -> Project:
    """The one project that holds all of `paths`, which default to the current folder."""
    options = options or Options()
    cwd = (cwd or Path.cwd()).resolve()
    located = [_locate(path, cwd) for path in paths] or [cwd]
    root = _root_for_runs(located, cwd) if options.runs else _root(located, cwd)
    return _open(root, located, options, cwd)


def _open(root: Path, located: Sequence[Path], options: Options, cwd: Path) -> Project:
    if options.trace or options.python is not None:
        # Both depend on a whole Python environment, and on how it is found.
        observed.unrepeatable()
    settings = overridden(read_settings(root), options, root, cwd)
    import_paths = tuple(_import_folder(path, root) for path in settings.import_path)
    runs = tuple(parse_command(run, root, relative_path(cwd, root)) for run in options.runs)
    runs = runs or tuple(configured_run(run, root) for run in settings.runs)
    third_party = _third_party(import_paths, options, root, cwd)
    baseline = [settings.baseline] if settings.baseline else []
    files = DiskFiles(root, [*folders_of(import_paths, runs), *third_party.sites, *baseline])
    for run in runs:
        require_script(run, files, import_paths)
    checkpoint = None
    if options.checkpoint is not None:
        if not os.fspath(options.checkpoint):
            raise UsageError("--checkpoint names no path")
        checkpoint = open_named(_for_display(cwd / options.checkpoint), root)
    requested = tuple(relative_path(path, root) for path in located)
    walked = walk(files, exclusions(settings.exclude), requested)
    # A trace asks the interpreter itself, which also sees PYTHONPATH.
    installed = {} if options.trace else installed_in(root / site for site in third_party.sites)
    return Project(
        root=root,
        cwd=cwd,
        sources=Sources(files, None if options.no_cache else store_outside([root])),
        settings=settings,
        env=environment_of(settings, installed, files, walked),
        runs=runs,
        import_paths=import_paths,
        paths=walked,
        requested=requested,
        checkpoint=checkpoint,
        trace=trace_options(options),
        third_party=third_party,
        run_checkpoints={} if checkpoint else _run_checkpoints(runs, root),
    )


def _third_party(
    import_paths: Sequence[str], options: Options, root: Path, cwd: Path
) -> ThirdParty:
    def spelled(path: str) -> str:
        """As the interpreter has it, which is absolute outside the root."""
        return path if is_within(path, ".") else Path(os.path.normpath(root / path)).as_posix()

    sites = [path for path in import_paths if path != "." and is_site(root / path)]
    others = [
        path for path in import_paths if not root.is_relative_to(observed.resolved(root / path))
    ]
    others = [path for path in others if not is_within(path, ".")]
    if options.python is not None:
        folders = site_folders(os.fspath(options.python), cwd)
        # A trace can also run a wrapper script, which has no packages beside it.
        if not folders and not options.trace:
            python = os.fspath(options.python)
            raise UsageError(f"--python: '{python}' has no site-packages; use --import-path")
        sites += [relative_path(folder, root) for folder in folders]
    return ThirdParty(tuple(map(spelled, sites)), tuple(map(spelled, others)))


def configured_run(run: ConfiguredRun, root: Path) -> Command:
    command = parse_command(run.command, root, run.cwd, env=run.env, name=run.name)
    return replace(command, checkpoint=run.checkpoint)


def _run_checkpoints(runs: Iterable[Command], root: Path) -> dict[str, Checkpoint]:
    opened = {}
    for run in runs:
        if run.checkpoint and run.checkpoint not in opened:
            try:
                opened[run.checkpoint] = open_named(_for_display(root / run.checkpoint), root)
            except UsageError as error:
                raise UsageError(f"run '{run.name}': {error}") from error
    return opened


def _for_display(path: Path) -> Path:
    """A path as it reads best in a message: from the current folder, if it lies below it."""
    here = Path.cwd().resolve()
    return path.relative_to(here) if path.is_relative_to(here) else path


def _locate(path: StrPath, cwd: Path) -> Path:
    full = cwd / path
    if not observed.exists(full):
        names = DiskFiles(full.parent).listing(".")
        hint = did_you_mean(full.name, names)
        raise UsageError(f"the path '{os.fspath(path)}' does not exist{hint}")
    # A link to a file is part of the project that it lies in, wherever it leads.
    if observed.is_dir(full):
        return observed.resolved(full)
    return observed.resolved(full.parent) / full.name


def _common_folder(paths: Iterable[Path]) -> Path:
    return Path(os.path.commonpath([p if observed.is_dir(p) else p.parent for p in paths]))


def _root(paths: Sequence[Path], cwd: Path) -> Path:
    start = _common_folder(paths)
    return find_root(start) or (cwd if start.is_relative_to(cwd) else start)


def _root_for_runs(paths: Sequence[Path], cwd: Path) -> Path:
    """Runs from the command line start in the current folder, so the project must hold it."""
    start = _common_folder([cwd, *paths])
    root = find_root(start)
    if root is None and start not in (cwd, *paths):
        raise UsageError(
            "a run starts in the current folder, which is outside the project; "
            f"change to {_root(paths, cwd)} first"
        )
    return root or start


def _import_folder(path: str, root: Path) -> str:
    if not observed.is_dir(root / path):
        raise UsageError(f"the import path '{path}' is not a folder in {root}")
    return relative_path(root / path, root)


def folders_of(import_paths: Iterable[str], runs: Iterable[Command]) -> list[str]:
    """Those that a project may read, wherever they lie."""
    return [*import_paths, *(path for run in runs for path in _imports_of(run))]


def _imports_of(run: Command) -> tuple[str, ...]:
    """The folders that Python imports from in a run. Naming the run names these too."""
    own = run.cwd if run.is_module else join(run.cwd, posixpath.dirname(run.script))
    return own, *python_path(run)
