"""An open project, and its source files as they are read and parsed."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from tflint_ckpt.cache import observed
from tflint_ckpt.cache.modules import cached_module
from tflint_ckpt.cache.runs import Memory
from tflint_ckpt.cache.store import Store
from tflint_ckpt.core.bugs import INTERNAL_ERROR, handle_bug
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.files import Files
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location, is_notebook
from tflint_ckpt.core.target import Target
from tflint_ckpt.discovery.command_lines import script_path
from tflint_ckpt.discovery.files import size_limit
from tflint_ckpt.discovery.overlay import Overlay
from tflint_ckpt.discovery.overrides import TraceOptions
from tflint_ckpt.discovery.roots import Nested
from tflint_ckpt.discovery.settings import Settings
from tflint_ckpt.interpreter.third_party import ThirdParty
from tflint_ckpt.lock.entries import LOCK_FILE, Entry
from tflint_ckpt.lock.file import parse_lock
from tflint_ckpt.syntax import (
    BeyondLimit,
    Notebook,
    ParsedFile,
    UnreadableSource,
    decode,
    notebook_code,
    parse,
    parse_notebook,
    read_notebook,
)

T = TypeVar("T")

_PARSED_LINES = 20_000
"""How many stay in memory, unless a run needs more. A thousand take about two megabytes."""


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
    nested: tuple[Nested, ...] = ()
    """The projects inside it, when a check leaves their files to them."""
    checkpoint: Checkpoint | None = None
    """The command line's, which overrides those of the runs."""
    run_checkpoints: Mapping[str, Checkpoint] = field(default_factory=dict)
    """Those in the settings, by `Command.checkpoint`."""
    trace: TraceOptions | None = None
    third_party: ThirdParty = field(default_factory=ThirdParty)
    store: Store | None = None
    """Where parsed files are kept between runs."""
    memory: Memory = field(default_factory=Memory)
    parsed: dict[str, ParsedFile] = field(default_factory=dict)
    """The most recently used last."""
    unreadable: dict[str, UnreadableSource] = field(default_factory=dict)
    cutoffs: dict[Gap, str | None] = field(default_factory=dict)
    """The limits that kept runs from being discovered, each with its script if that is known."""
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
            cutoffs={},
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

    def script_of(self, command: Command) -> str | None:
        return script_path(command, self.files, self.import_paths)

    def homes_of(self, command: Command) -> list[Nested]:
        """The nested projects that hold its script."""
        script = self.script_of(command) or command.script
        return [nested for nested in self.nested if nested.holds(script)]

    def checkpoint_for(self, command: Command) -> Checkpoint | None:
        """The file that a run's main restore is checked against, whatever path it computes."""
        return self.checkpoint or self.run_checkpoints.get(command.checkpoint or "")

    def module(self, path: str) -> ParsedFile | None:
        """A source file, parsed. None when it is absent, or is listed in `unreadable`."""
        if path in self.parsed:
            self.parsed[path] = self.parsed.pop(path)
        elif path not in self.unreadable and self.files.is_file(path):
            try:
                self.parsed[path] = self._parse(path)
            except UnreadableSource as error:
                self.unreadable[path] = error
            except Exception as error:
                handle_bug(error, path)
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

    def _parse(self, path: str) -> ParsedFile:
        data = self._read(path)

        def afresh() -> ParsedFile:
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
            raise BeyondLimit(Location(path), problem)
        return data
