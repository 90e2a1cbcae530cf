"""A forgiving tokenizer, for text that no Python 3 tokenizer accepts."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

QUOTED = r"""(?:'''(?:\\.|[^\\])*?(?:'''|\\?\Z)|\"\"\"(?:\\.|[^\\])*?(?:\"\"\"|\\?\Z)
    |'(?:\\.|[^\\'\n])*'?|"(?:\\.|[^\\"\n])*"?)"""
"""A string without its prefix, for a verbose pattern in which a dot matches all."""

_TOKEN = re.compile(
    rf"""
    \#[^\n]* | \\\n
    | (?P<string>[bBfFrRuU]{{0,2}}{QUOTED})
    | (?P<number>0[xXoObB][\da-fA-F]+[lL]?|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?[jJlL]?)
    | (?P<name>\w+)
    | (?P<operator><>|>>|[-+*/%&|^<>=!]=|\S)
    | (?P<newline>\n)
    """,
    re.VERBOSE | re.DOTALL,
)
OPENING = frozenset("([{")
CLOSING = frozenset(")]}")


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int
    depth: int
    """How many brackets enclose it. A bracket does not enclose itself."""


def has_more_tokens(source: str, limit: int) -> bool:
    return len(source) > limit and any(islice(_TOKEN.finditer(source), limit, None))


def logical_lines(source: str, offset: int = 0) -> Iterator[list[Token]]:
    """The tokens of each line that has code, with the lines that continue it."""
    line: list[Token] = []
    depth = 0
    for found in _TOKEN.finditer(source, offset):
        kind, text = found.lastgroup, found[0]
        if kind == "newline":
            if line and not depth:
                yield line
                line = []
        elif kind:
            depth = max(depth - (text in CLOSING), 0)
            line.append(Token(kind, text, *found.span(), depth))
            depth += text in OPENING
    if line:
        yield line
