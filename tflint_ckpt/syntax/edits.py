"""Rewriting text without moving its lines, and finding the way back to its columns."""

import ast
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate
from typing import Any, NamedTuple

from tflint_ckpt.core.location import Location
from tflint_ckpt.syntax.module import Comment, ParsedFile


class Replacement(NamedTuple):
    """New text for a span of offsets. Neither the old text nor the new holds a line break."""

    start: int
    end: int
    text: str


class Rewrite:
    def __init__(self, source: str, edits: Iterable[Replacement]) -> None:
        self._edits: list[Replacement] = []
        self._starts: list[int] = []
        """Where the text of each edit begins in `text`."""
        pieces: list[str] = []
        done = length = 0
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
            if edit.start >= done:
                self._edits.append(edit)
                self._starts.append(length + edit.start - done)
                pieces += source[done : edit.start], edit.text
                done, length = edit.end, self._starts[-1] + len(edit.text)
        self.text = "".join((*pieces, source[done:]))
        self._old_lines, self._new_lines = _line_starts(source), _line_starts(self.text)

    def restored(self, module: ParsedFile) -> ParsedFile:
        """The module that was parsed from `text`, with the positions of the original."""
        if not self._edits:
            return module
        node: Any
        for node in ast.walk(ast.Module(module.body, [])):
            if hasattr(node, "lineno"):
                node.col_offset = self._column(node.lineno, node.col_offset)
                node.end_col_offset = self._column(node.end_lineno, node.end_col_offset, end=True)
        comments = (Comment(self.original(each.location), each.text) for each in module.comments)
        return replace(module, comments=tuple(comments))

    def original(self, span: Location) -> Location:
        column = self._column(span.line, span.column - 1) + 1
        end_column = self._column(span.end_line, span.end_column - 1, end=True) + 1
        return span._replace(column=column, end_column=end_column)

    def _column(self, line: int, column: int, *, end: bool = False) -> int:
        """A place inside new text maps to the start of the old, or with `end` to its end."""
        row = min(max(line, 1), len(self._new_lines)) - 1
        offset = self._new_lines[row] + column
        if count := (bisect_left if end else bisect_right)(self._starts, offset):
            edit = self._edits[count - 1]
            beyond = offset - self._starts[count - 1] - len(edit.text)
            offset = edit.end + max(beyond, 0) if end or beyond >= 0 else edit.start
        return max(offset - self._old_lines[row], 0)


def _line_starts(text: str) -> list[int]:
    return [0, *accumulate(len(line) + 1 for line in text.split("\n")[:-1])]
