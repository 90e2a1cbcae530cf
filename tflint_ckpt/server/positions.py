"""Between our locations, which count characters from 1, and the protocol's."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from lsprotocol import types
from pygls.workspace import PositionCodec

from tflint_ckpt.core.location import Location, is_notebook
from tflint_ckpt.server.editor import Editor

TOP = types.Range(types.Position(0, 0), types.Position(0, 0))


class _Lines(Protocol):
    def lines(self, path: str) -> list[str]: ...


class _SourceFiles(Protocol):
    @property
    def root(self) -> Path: ...

    @property
    def sources(self) -> _Lines: ...


@dataclass(frozen=True)
class Positions:
    project: _SourceFiles
    editor: Editor
    typed: _SourceFiles
    """The project as the editor shows it. It differs in the files that do not parse."""

    def file(self, location: Location) -> Path:
        return Path(os.path.normpath(self.project.root / location.path))

    def uri(self, location: Location) -> str:
        return self.editor.uri(self.file(location))

    def range(self, location: Location) -> types.Range:
        """A notebook's cells are no lines of its file, so its findings stand at the top."""
        if is_notebook(location.path):
            return TOP
        analysed, lines = (
            p.sources.lines(location.path) or [""] for p in (self.project, self.typed)
        )
        codec = PositionCodec(self.editor.encoding)

        def position(line: int, column: int) -> types.Position:
            index = min(_current_line(line - 1, analysed, lines), len(lines) - 1)
            return types.Position(index, codec.client_num_units(lines[index][: column - 1]))

        start, end = position(*location[1:3]), position(*location[3:5])
        return types.Range(start, max(start, end))

    def location(self, file: Path, span: types.Range) -> Location:
        path = file.relative_to(self.project.root).as_posix()
        codec = PositionCodec(self.editor.encoding)
        inner = codec.range_from_client_units(
            [f"{line}\n" for line in self.project.sources.lines(path)], span
        )
        start, end = inner.start, inner.end
        return Location(path, start.line + 1, start.character + 1, end.line + 1, end.character + 1)


def _current_line(index: int, old: Sequence[str], new: Sequence[str]) -> int:
    """Where a line is now. One that was edited stays within what replaced it."""
    if old != new:
        for _, start, stop, new_start, new_stop in _changes(tuple(old), tuple(new)):
            if start <= index < stop:
                return max(new_start, min(new_start + index - start, new_stop - 1))
    return index


@lru_cache(maxsize=8)
def _changes(
    old: tuple[str, ...], new: tuple[str, ...]
) -> Sequence[tuple[str, int, int, int, int]]:
    return SequenceMatcher(None, old, new).get_opcodes()
