"""A project's source files, each read and parsed when it is first asked for."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from tflint_ckpt.cache.modules import cached_module
from tflint_ckpt.cache.observed import digest
from tflint_ckpt.cache.store import Store
from tflint_ckpt.core.bugs import INTERNAL_ERROR, handle_bug
from tflint_ckpt.core.files import Files
from tflint_ckpt.core.location import Location, is_notebook
from tflint_ckpt.discovery.files import Overlay, size_limit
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

_PARSED_LINES = 50_000
"""How many stay in memory, unless a run needs more. A thousand take about two megabytes."""


def is_source(path: str) -> bool:
    return path.endswith(".py") or is_notebook(path)


@dataclass(eq=False)
class Sources:
    files: Files
    store: Store | None = None
    """Where parsed files are kept between processes."""
    parsed: dict[str, ParsedFile] = field(default_factory=dict)
    """The most recently used last."""
    unreadable: dict[str, UnreadableSource] = field(default_factory=dict)
    _lines: dict[str, list[str]] = field(default_factory=dict)
    _notebooks: dict[str, Notebook] = field(default_factory=dict)
    _code: dict[str, bytes] = field(default_factory=dict)
    _largest_need: int = 0

    def edited(self, contents: Mapping[str, bytes | None]) -> "Sources":
        """With other contents in some files. What was parsed of the rest is kept."""

        def others(by_path: dict[str, T]) -> dict[str, T]:
            return {path: value for path, value in by_path.items() if path not in contents}

        return Sources(
            Overlay(self.files, contents),
            self.store,
            others(self.parsed),
            others(self.unreadable),
            others(self._lines),
            others(self._notebooks),
            others(self._code),
            self._largest_need,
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

    def code_digest(self, path: str) -> bytes | None:
        """It stays the same through edits of comments that move no code."""
        if is_notebook(path) or (module := self.module(path)) is None:
            return None
        lines = decode(self.files.read(path) or b"").split("\n")
        for comment in module.comments:
            line = comment.location.line - 1
            lines[line] = lines[line].removesuffix(comment.text).rstrip()
        return digest("\n".join(lines).rstrip().encode(errors="surrogatepass"))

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
        if path not in self._code:
            self._code[path] = self._read_code(path)
        return self._code[path]

    def _read_code(self, path: str) -> bytes:
        if notebook := self.notebook(path):
            return notebook_code(notebook).encode()
        data = self.files.read(path) or b""
        # The strings of a damaged notebook still show whether it matters.
        if is_notebook(path):
            return data.replace(b'"', b"\n")
        return decode(data).encode(errors="replace")

    def _parse(self, path: str) -> ParsedFile:
        data = self._read(path)

        def parsed() -> ParsedFile:
            if is_notebook(path):
                return parse_notebook(path, read_notebook(path, data))
            return parse(path, data)

        if self.store is None:
            return parsed()
        return cached_module(self.store, self.files.root, path, data, parsed)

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
