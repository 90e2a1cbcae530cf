"""One version of a file, as the tokens that an edit can change."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tflint_ckpt.core.location import CELL_STRIDE, Location, is_notebook
from tflint_ckpt.discovery.files import document_text
from tflint_ckpt.discovery.sources import is_source
from tflint_ckpt.syntax import Notebook, UnreadableSource, decode, read_notebook

_LONG_STRING = "|".join(rf"{quote * 3}(?:\\.|[^\\])*?{quote * 3}" for quote in "\"'")
_STRING = "|".join(rf"{quote}(?:\\.|[^{quote}\\\n])*{quote}" for quote in "\"'")
_NUMBER = r"\d+\.?\d*e[-+]\d+|\d+\.\d*"
_IN_PYTHON = re.compile(rf"#[^\n]*|\\\n|{_LONG_STRING}|{_STRING}|{_NUMBER}|\w+|\n|\S", re.S)
_IN_DOCUMENT = re.compile(rf"{_STRING}|[\w.+/-]+|\n|\S")
_CELL_BREAK = "\n#\f\n"
"""A comment, which no diff sees."""

NESTING = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)


class DiffToken(NamedTuple):
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_string(self) -> bool:
        return len(self.text) > 1 and self.text[0] in "\"'"

    @property
    def meaning(self) -> str:
        """The same whichever quotes a formatter prefers."""
        return f'"{self.text[1:-1]}"' if self.is_string else self.text


@dataclass(frozen=True)
class LogicalLine:
    """A statement or the head of one, or a line of a file that is not Python."""

    start: int
    end: int
    tokens: tuple[DiffToken, ...]

    @property
    def indent(self) -> int:
        return self.tokens[0].start - self.start

    @cached_property
    def meaning(self) -> tuple[str, ...]:
        return tuple(token.meaning for token in self.tokens)


class FileVersion:
    """A notebook's text is that of its code cells."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self._notebook: Notebook | None = None
        with suppress(UnreadableSource):
            self._notebook = read_notebook(path, data) if is_notebook(path) else None
        if self._notebook:
            text = _CELL_BREAK.join(cell.text for cell in self._notebook.cells)
        else:
            text = decode(data) if is_source(path) else document_text(data)
        self.text = text.removesuffix("\n") + "\n"

    @cached_property
    def lines(self) -> list[LogicalLine]:
        return list(self._lines())

    def _lines(self) -> Iterator[LogicalLine]:
        is_python, start, depth, tokens = is_source(self.path), 0, 0, list[DiffToken]()
        for found in (_IN_PYTHON if is_python else _IN_DOCUMENT).finditer(self.text):
            if found[0] == "\n" and (depth <= 0 or found.end() == len(self.text)):
                # A module's docstring may declare its flags. Any other is as good as a comment.
                is_text = len(tokens) == 1 and tokens[0].is_string and tokens[0].start > start
                if tokens and not (is_python and is_text):
                    yield LogicalLine(start, found.end(), tuple(tokens))
                start, depth, tokens = found.end(), 0, []
            elif not (is_python and found[0].startswith(("#", "\n", "\\\n"))):
                tokens.append(DiffToken(found[0], found.start()))
                depth += is_python * NESTING.get(found[0], 0)

    def location(self, start: int, end: int) -> Location:
        return Location(self.path, *self._position(start), *self._position(end))

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text[:-1]))]

    def _position(self, offset: int) -> tuple[int, int]:
        offset = min(offset, len(self.text) - 1)
        line = bisect_right(self._line_starts, offset)
        column = offset - self._line_starts[line - 1] + 1
        if self._notebook and self._notebook.cells:
            *earlier, own = self.text[:offset].split(_CELL_BREAK)
            line = self._notebook.cells[len(earlier)].number * CELL_STRIDE + own.count("\n") + 1
        return line, column

    def encoded(self, text: str) -> bytes:
        """The file, if it had this text."""
        if self._notebook:
            cells = [{"cell_type": "code", "source": each} for each in text.split(_CELL_BREAK)]
            language = {"version": str(self._notebook.python)}
            text = json.dumps({"cells": cells, "metadata": {"language_info": language}})
        return text.encode(errors="replace")
