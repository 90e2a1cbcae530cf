"""What IPython adds to Python: magics, shell escapes and requests for help."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tflint_ckpt.syntax.edits import Replacement
from tflint_ckpt.syntax.tokens import logical_lines

_CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]*%%(\w+|!).*")
_WRAPPERS = frozenset({"capture", "prun", "time", "timeit"})
"""The cell magics whose body runs in the notebook's own namespace."""
_SHELLS = frozenset({"!", "bash", "sh", "shell", "system"})

_REST = r"(?:\\\n|.)*"
_TIMED = r"%(?:prun|time|timeit)[ \t]+(?:-[a-z][ \t]*\d*[ \t]+)*"
_MAGIC = re.compile(
    rf"""
    (?:[\w.]+(?:[ ]*,[ ]*[\w.]+)*[ ]*=[ ]*)?(?:(?P<timed>{_TIMED})|(?P<escape>[%!]{_REST}))
    | (?P<help>\?.*|[\w.*]+(?:\(\))?\?+[ \t]*$)
    """,
    re.VERBOSE | re.MULTILINE,
)
# IPython takes these without their `%` in a cell of one line.
_AUTOMAGIC = re.compile(
    r"\s*(?P<escape>(?:cat|cd|conda|cp|ls|matplotlib|mkdir|mv|pip|pwd|rm|run) +[^\s=(].*)\s*"
)


class Escape(NamedTuple):
    """Text that is not Python, spelled with its `!` or `%`."""

    line: int
    text: str


class Translation(NamedTuple):
    edits: list[Replacement]
    """These leave only Python."""
    escapes: list[Escape]


def translate(cell: str) -> Translation:
    header = _CELL_MAGIC.match(cell)
    if header and header[1] not in _WRAPPERS:
        script = Escape(_line(cell, header.end()), f"!{cell[header.end() :]}")
        return Translation([*_replaced(cell, 0, len(cell))], [script] * (header[1] in _SHELLS))
    if automagic := _AUTOMAGIC.fullmatch(cell):
        command = Escape(_line(cell, automagic.start(1)), f"%{automagic[1]}")
        return Translation([*_replaced(cell, 0, len(cell))], [command])
    offset = header.end() if header else 0
    result = Translation([*_replaced(cell, 0, offset)], [])
    margin = None
    # A line at a time, since the quotes and brackets of a shell command need not be balanced.
    while tokens := next(logical_lines(cell, offset), None):
        start, offset = tokens[0].start, tokens[-1].end
        line_start = cell.rfind("\n", 0, start) + 1
        margin = cell[line_start:start] if margin is None else margin
        if margin.isspace() and cell.startswith(margin, line_start):
            result.edits.append(Replacement(line_start, line_start + len(margin), ""))
        magic = _MAGIC.match(cell, start)
        if magic and magic["timed"]:
            result.edits.append(Replacement(*magic.span("timed"), ""))
        elif magic:
            begin, offset = magic.span("escape" if magic["escape"] else "help")
            result.edits.extend(
                _replaced(cell, begin, offset, "pass" if begin == start else "get_ipython()")
            )
            result.escapes.append(Escape(_line(cell, begin), cell[begin:offset]))
    return result


def _line(cell: str, offset: int) -> int:
    return cell.count("\n", 0, offset) + 1


def _replaced(cell: str, start: int, end: int, text: str = "") -> Iterator[Replacement]:
    for line in cell[start:end].split("\n"):
        yield Replacement(start, start + len(line), text)
        start, text = start + len(line) + 1, ""
