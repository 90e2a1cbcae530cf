"""Lines and columns as the protocol counts them. Unlike in Python, a form feed ends no line."""

import re
from bisect import bisect_right
from itertools import accumulate

from lsprotocol import types
from pygls.workspace import PositionCodec

LINE_END = re.compile(r"\r\n|\r|\n")


def units(text: str, encoding: str) -> int:
    return int(PositionCodec(encoding).client_num_units(text))


def characters(line: str, column: int, encoding: str) -> int:
    """How many lie before a column. One beyond the line's end stands for its end."""
    return bisect_right(list(accumulate(units(each, encoding) for each in line)), column)


def changed(text: str, change: types.TextDocumentContentChangeEvent, encoding: str) -> str:
    if not isinstance(change, types.TextDocumentContentChangePartial):
        return change.text
    starts, lines = [0, *(end.end() for end in LINE_END.finditer(text))], LINE_END.split(text)

    def offset(at: types.Position) -> int:
        if at.line >= len(lines):
            return len(text)
        return starts[at.line] + characters(lines[at.line], at.character, encoding)

    return text[: offset(change.range.start)] + change.text + text[offset(change.range.end) :]
