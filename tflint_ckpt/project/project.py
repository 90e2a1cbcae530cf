"""A project, opened from what the user typed."""

import os
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from tflint_ckpt import observed
from tflint_ckpt.cache.modules import cached_module
from tflint_ckpt.cache.store import Store, store_outside
from tflint_ckpt.core.bugs import INTERNAL_ERROR, survive
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.files import Files
from tflint_ckpt.core.location import Location, is_notebook
from tflint_ckpt.core.target import Target
from tflint_ckpt.interpreter.third_party import ThirdParty
from tflint_ckpt.project.commands import join, parse_command, python_path, require_script
from tflint_ckpt.project.files import DiskFiles, is_within, relative_path, size_limit
from tflint_ckpt.project.installation import is_site, site_folders
from tflint_ckpt.project.lock.entries import LOCK_FILE, Entry
from tflint_ckpt.project.lock.file import parse_lock
from tflint_ckpt.project.memory import Memory
from tflint_ckpt.project.overlay import Overlay
from tflint_ckpt.project.requirements import target_from_requirements, target_from_setting
from tflint_ckpt.project.settings import RunSettings, Settings, find_root, read_settings
from tflint_ckpt.project.sources import open_named
from tflint_ckpt.project.spelling import did_you_mean
from tflint_ckpt.project.walk import exclusions, walk
from tflint_ckpt.syntax import (
    Module,
    Notebook,
    UnreadableSource,
    decode,
    notebook_code,
    parse,
    parse_notebook,
    read_notebook,
)
from tflint_ckpt.trace.environments import tensorflow_in

T = TypeVar("T")
StrPath = str | os.PathLike[str]

_PARSED_LINES = 20_000
"""How many stay in memory, unless a run needs more. A thousand take about two megabytes."""


@dataclass(frozen=True)
class TraceOptions:
    """A trace executes the user's code, so these never come from a settings file."""

    python: str | None = None
    timeout: float | None = None


def trace_options(
    trace: bool, python: StrPath | None, timeout: float | None
) -> TraceOptions | None:
    if trace:
        return TraceOptions(None if python is None else os.fspath(python), timeout)
    if timeout is not None:
        raise UsageError("--trace-timeout applies only with --trace")
    return None


@dataclass(eq=False, kw_only=True)
class Project:
    """Every path in it uses `/` and is relative to the root."""

    root: Path
    files: Files
    settings: Settings
    target: Target
    runs: tuple[Command, ...]
    """The named runs. When there are none, runs are discovered."""
    import_paths: tuple[str, ...]
    paths: tuple[str, ...]
    """Every file that is neither excluded nor ignored, sorted."""
    requested: tuple[str, ...] = (".",)
    """The files and folders whose findings the user wants to see."""
    checkpoint: Checkpoint | None = None
    """The command line's, which overrides those of the runs."""
    run_checkpoints: Mapping[str, Checkpoint] = field(default_factory=dict)
    """Those in the settings, by `Command.checkpoint`."""
    trace: TraceOptions | None = None
    third_party: ThirdParty = field(default_factory=ThirdParty)
    store: Store | None = None
    """Where parsed files are kept between runs."""
    memory: Memory = field(default_factory=Memory)
    parsed: dict[str, Module] = field(default_factory=dict)
    """The most recently used last."""
    unreadable: dict[str, UnreadableSource] = field(default_factory=dict)
    _largest_need: int = 0
    _lines: dict[str, list[str]] = field(default_factory=dict)
    _notebooks: dict[str, Notebook] = field(default_factory=dict)

    @cached_property
    def sources(self) -> tuple[str, ...]:
        return tuple(path for path in self.paths if path.endswith(".py") or is_notebook(path))

    @cached_property
    def committed(self) -> frozenset[str]:
        return frozenset(self.paths)

    @property
    def runs_are_given(self) -> bool:
        """Whether they come from the command line, and so may be only some of the project's."""
        return any(run.name is None for run in self.runs)

    @cached_property
    def lock(self) -> tuple[Entry, ...]:
        # One that cannot be read, such as a link out of the project, must not pass for none.
        if not observed.exists(self.root / LOCK_FILE):
            return ()
        return parse_lock(self.files.read(LOCK_FILE))

    def edited(self, contents: Mapping[str, bytes]) -> "Project":
        """The project with other contents in some files. What was parsed of the rest is kept."""

        def others(by_path: dict[str, T]) -> dict[str, T]:
            return {path: value for path, value in by_path.items() if path not in contents}

        return replace(
            self,
            files=Overlay(self.files, contents),
            paths=tuple(sorted({*self.paths, *contents})),
            parsed=others(self.parsed),
            unreadable=others(self.unreadable),
            _lines=others(self._lines),
            _notebooks=others(self._notebooks),
        )

    def text_at(self, location: Location) -> str:
        place = location.by_cell()
        lines = self.lines(place.path, place.cell)[place.line - 1 : place.end_line]
        if lines:
            lines[-1] = lines[-1][: place.end_column - 1]
        return "\n".join(lines)[place.column - 1 :]

    def lines(self, path: str, cell: int | None = None) -> list[str]:
        """None at all for a file that is not text, such as a checkpoint."""
        if cell and (notebook := self.notebook(path)):
            return dict(notebook.cells)[cell].split("\n")
        if path not in self._lines:
            text = decode(self.files.read(path) or b"")
            self._lines[path] = text.split("\n") if text and "\0" not in text else []
        return self._lines[path]

    def checkpoint_for(self, command: Command) -> Checkpoint | None:
        """The file that a run's main restore is checked against, whatever path it computes."""
        return self.checkpoint or self.run_checkpoints.get(command.checkpoint or "")

    def module(self, path: str) -> Module | None:
        """A source file, parsed. None when it is absent, or is listed in `unreadable`."""
        if path in self.parsed:
            self.parsed[path] = self.parsed.pop(path)
        elif path not in self.unreadable and self.files.is_file(path):
            try:
                self.parsed[path] = self._parse(path)
            except UnreadableSource as error:
                self.unreadable[path] = error
            except Exception as error:
                survive(error, path)
                self.unreadable[path] = UnreadableSource(Location(path), INTERNAL_ERROR)
        return self.parsed.get(path)

    def release(self, needed: Iterable[str]) -> None:
        """Drop the modules that have long been idle. `needed` are those that the last run read."""
        need = sum(self.parsed[path].length for path in needed if path in self.parsed)
        self._largest_need = max(self._largest_need, need)
        lines = sum(module.length for module in self.parsed.values())
        while lines > _PARSED_LINES + self._largest_need:
            lines -= self.parsed.pop(next(iter(self.parsed))).length

    def notebook(self, path: str) -> Notebook | None:
        """None for another kind of file, and for a notebook that cannot be read."""
        with suppress(UnreadableSource):
            return self._read_notebook(path) if is_notebook(path) else None
        return None

    def code(self, path: str) -> bytes:
        """A source file's code, to search without parsing it."""
        if notebook := self.notebook(path):
            return notebook_code(notebook).encode()
        data = self.files.read(path) or b""
        # The strings of a damaged notebook still show whether it matters.
        if is_notebook(path):
            return data.replace(b'"', b"\n")
        return decode(data).encode(errors="replace")

    def _parse(self, path: str) -> Module:
        data = self._read(path)

        def afresh() -> Module:
            if is_notebook(path):
                return parse_notebook(path, read_notebook(path, data))
            return parse(path, data)

        if self.store is None:
            return afresh()
        return cached_module(self.store, self.files.root, path, data, afresh)

    def _read_notebook(self, path: str) -> Notebook:
        if path not in self._notebooks:
            self._notebooks[path] = read_notebook(path, self._read(path))
        return self._notebooks[path]

    def _read(self, path: str) -> bytes:
        data = self.files.read(path)
        if data is None:
            problem = f"the file cannot be opened, or is larger than {size_limit(path) >> 20} MiB"
            raise UnreadableSource(Location(path), problem)
        return data


@dataclass(frozen=True, kw_only=True)
class Overrides:
    """What the command line changes in the settings. Its paths start at the current folder."""

    runs: Sequence[str] = ()
    select: Sequence[str] | None = None
    ignore: Sequence[str] = ()
    exclude: Sequence[str] = ()
    tensorflow_version: str | None = None
    import_path: Sequence[StrPath] = ()
    python: StrPath | None = None
    checkpoint: StrPath | None = None
    baseline: StrPath | None = None
    no_cache: bool = False
    trace: TraceOptions | None = None


def open_project(
    paths: Iterable[StrPath] = (), overrides: Overrides | None = None, cwd: Path | None = None
) -> Project:
    """The project that holds `paths`, which default to the current folder."""
    overrides = overrides or Overrides()
    if overrides.trace or overrides.python is not None:
        # Both depend on a whole Python environment, and on how it is found.
        observed.unrepeatable()
    cwd = (cwd or Path.cwd()).resolve()
    located = [_locate(path, cwd) for path in paths] or [cwd]
    root = _root_for_runs(located, cwd) if overrides.runs else _root(located, cwd)
    settings = _override(read_settings(root), overrides, root, cwd)
    import_paths = tuple(_import_folder(path, root) for path in settings.import_path)
    runs = tuple(parse_command(run, root, relative_path(cwd, root)) for run in overrides.runs)
    runs = runs or tuple(_configured(run, root) for run in settings.runs)
    third_party = _third_party(import_paths, overrides, root, cwd)
    of_runs = (path for run in runs for path in _imports_of(run))
    baseline = [settings.baseline] if settings.baseline else []
    files = DiskFiles(root, [*import_paths, *third_party.sites, *of_runs, *baseline])
    for run in runs:
        require_script(run, files, import_paths)
    checkpoint = None
    if overrides.checkpoint is not None:
        if not os.fspath(overrides.checkpoint):
            raise UsageError("--checkpoint names no path")
        checkpoint = open_named(_typed(cwd / overrides.checkpoint), root)
    requested = tuple(relative_path(path, root) for path in located)
    walked = walk(files, exclusions(settings.exclude), requested)
    version = settings.tensorflow_version
    if version is not None:
        target = target_from_setting(version)
    elif installed := tensorflow_in(root / site for site in third_party.sites):
        target = Target(installed, installed, "installed")
    else:
        target = target_from_requirements(files, walked)
    return Project(
        root=root,
        files=files,
        settings=settings,
        target=target,
        runs=runs,
        import_paths=import_paths,
        paths=walked,
        requested=requested,
        checkpoint=checkpoint,
        trace=overrides.trace,
        third_party=third_party,
        store=None if overrides.no_cache else store_outside([root]),
        run_checkpoints={} if checkpoint else _run_checkpoints(runs, root),
    )


def _third_party(
    import_paths: Sequence[str], overrides: Overrides, root: Path, cwd: Path
) -> ThirdParty:
    def spelled(path: str) -> str:
        """As the interpreter has it, which is absolute outside the root."""
        return path if is_within(path, ".") else Path(os.path.normpath(root / path)).as_posix()

    sites = [path for path in import_paths if path != "." and is_site(root / path)]
    others = [
        path for path in import_paths if not root.is_relative_to(observed.resolved(root / path))
    ]
    others = [path for path in others if not is_within(path, ".")]
    if overrides.python is not None:
        folders = site_folders(os.fspath(overrides.python), cwd)
        # A trace can also run a wrapper script, which has no packages beside it.
        if not folders and not overrides.trace:
            python = os.fspath(overrides.python)
            raise UsageError(f"--python: '{python}' has no site-packages; use --import-path")
        sites += [relative_path(folder, root) for folder in folders]
    return ThirdParty(tuple(map(spelled, sites)), tuple(map(spelled, others)))


def _configured(run: RunSettings, root: Path) -> Command:
    command = parse_command(run.command, root, run.cwd, env=run.env, name=run.name)
    return replace(command, checkpoint=run.checkpoint)


def _run_checkpoints(runs: Iterable[Command], root: Path) -> dict[str, Checkpoint]:
    opened = {}
    for run in runs:
        if run.checkpoint and run.checkpoint not in opened:
            try:
                opened[run.checkpoint] = open_named(_typed(root / run.checkpoint), root)
            except UsageError as error:
                raise UsageError(f"run '{run.name}': {error}") from error
    return opened


def _typed(path: Path) -> Path:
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


def _override(settings: Settings, overrides: Overrides, root: Path, cwd: Path) -> Settings:
    if overrides.select is not None:
        # Asking for a rule must show it, even if the settings ignore it.
        settings = replace(settings, select=tuple(overrides.select), ignore=())
    if overrides.tensorflow_version is not None:
        settings = replace(settings, tensorflow_version=overrides.tensorflow_version)
    if overrides.baseline is not None:
        settings = replace(settings, baseline=relative_path(cwd / overrides.baseline, root))
    folders = (relative_path(cwd / path, root) for path in overrides.import_path)
    return replace(
        settings,
        ignore=(*settings.ignore, *overrides.ignore),
        exclude=(*settings.exclude, *(_anchor(each, root, cwd) for each in overrides.exclude)),
        import_path=(*folders, *settings.import_path),
    )


def _anchor(pattern: str, root: Path, cwd: Path) -> str:
    """An exclude pattern with a folder in it, made to start at the root."""
    path = relative_path(cwd / pattern, root)
    has_folder = "/" in pattern.rstrip("/") and not pattern.startswith(("!", "**/"))
    return f"/{path}" if has_folder and is_within(path, ".") else pattern


def _import_folder(path: str, root: Path) -> str:
    if not observed.is_dir(root / path):
        raise UsageError(f"the import path '{path}' is not a folder in {root}")
    return relative_path(root / path, root)


def _imports_of(run: Command) -> tuple[str, ...]:
    """The folders that Python imports from in a run. Naming the run names these too."""
    own = run.cwd if run.is_module else join(run.cwd, posixpath.dirname(run.script))
    return own, *python_path(run)
