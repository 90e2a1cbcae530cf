"""Between our locations, which count characters from 1, and the protocol's."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from lsprotocol import types

from tflint_ckpt.core.location import CELL_STRIDE, Location, is_notebook
from tflint_ckpt.server.editor import Document, Editor, OpenText
from tflint_ckpt.server.text import LINE_END, characters, units

TOP = types.Range(types.Position(0, 0), types.Position(0, 0))
_BYTE_ORDER_MARK = "\ufeff"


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
        return self.editor.opened_as(Path(os.path.normpath(self.project.root / location.path)))

    def target(self, location: Location) -> OpenText:
        return OpenText(self.file(location), location.by_cell().cell)

    def document(self, location: Location) -> Document | None:
        """The open file or cell. What is in no cell of an open notebook goes to its first."""
        document = self.editor.documents.get(self.file(location))
        if document is None or document.cells is None:
            return document
        return self.cell(location) or next(iter(document.parts), None)

    def cell(self, location: Location) -> Document | None:
        """The cell of an open notebook."""
        file, number = self.target(location)
        cells = document.cells if (document := self.editor.documents.get(file)) else None
        return cells[number - 1] if cells and number and number <= len(cells) else None

    def uri(self, location: Location) -> str:
        document = self.document(location)
        return document.uri if document else self.editor.uri(self.file(location))

    def place(self, location: Location) -> types.Location:
        return types.Location(self.uri(location), self.range(location))

    def range(self, location: Location) -> types.Range:
        """Cells are no lines of a notebook's file, so unless it is open, this is its top."""
        if cell := self.cell(location):
            analysed = lines = LINE_END.split(cell.text)
        elif is_notebook(location.path):
            return TOP
        else:
            analysed, lines = (
                p.sources.lines(location.path) or [""] for p in (self.project, self.typed)
            )

        def position(line: int, column: int) -> types.Position:
            index = min(_current_line(line - 1, analysed, lines), len(lines) - 1)
            before = self._mark(location, index) + lines[index][: column - 1]
            return types.Position(index, units(before, self.editor.client.encoding))

        place = location.by_cell()
        start, end = position(*place[1:3]), position(*place[3:5])
        return types.Range(start, max(start, end))

    def location(self, target: OpenText, span: types.Range) -> Location:
        path = target.file.relative_to(self.project.root).as_posix()
        document = self.editor.documents[target.file]
        part = document.cells[target.cell - 1] if document.cells and target.cell else document
        lines = LINE_END.split(part.text)

        def point(at: types.Position) -> tuple[int, int]:
            index = min(at.line, len(lines) - 1)
            line = lines[index]
            column = characters(line, at.character, self.editor.client.encoding)
            before = line[:column] if at.line == index else line
            first = (target.cell or 0) * CELL_STRIDE + 1
            return first + index, len(before.removeprefix(_BYTE_ORDER_MARK)) + 1

        return Location(path, *point(span.start), *point(span.end))

    def _mark(self, location: Location, index: int) -> str:
        """A byte order mark that the client has left in a file counts in its columns."""
        document = self.editor.documents.get(self.file(location)) if index == 0 else None
        return _BYTE_ORDER_MARK if document and document.text.startswith(_BYTE_ORDER_MARK) else ""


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
