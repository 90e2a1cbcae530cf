"""The `for` loops of a shell that can be followed value by value."""

import re
from collections.abc import Sequence
from itertools import dropwhile

from tflint_ckpt.core.text import HOLE
from tflint_ckpt.discovery.shell.grammar import CUT, Statement

MAX_ITERATIONS = 1_000
"""In one document. The variable of a loop that would exceed it is unknown."""

_RANGE = re.compile(r"\{(0|[1-9]\d{0,8})\.\.(0|[1-9]\d{0,8})(?:\.\.([1-9]\d{0,8}))?\}")
_NOT_LITERAL = re.compile(rf"[*?\[{{{HOLE}{CUT}]")
_CONDITIONAL = frozenset({"[", "[[", "break", "case", "continue", "exit", "if", "test"})


def without_keywords(statement: Statement) -> list[str]:
    return list(dropwhile(("do", "then", "else").__contains__, statement.words))


def body_length(following: Sequence[Statement]) -> int | None:
    """The statements up to the loop's `done`. None when an iteration may skip some of them."""
    depth = 1
    for index, statement in enumerate(following):
        first = next(iter(without_keywords(statement)), "")
        if first in _CONDITIONAL:
            return None
        depth += (first in ("for", "select", "until", "while")) - (first == "done")
        if not depth:
            return index
    return None


def values_of(fields: Sequence[str]) -> list[str] | None:
    """The values after `in`, when all are known."""
    values: list[str] = []
    for text in fields:
        if ends := _RANGE.fullmatch(text):
            first, last, step = int(ends[1]), int(ends[2]), int(ends[3] or 1)
            text = sequence(first, step if first <= last else -step, last)
        if _NOT_LITERAL.search(text):
            return None
        values += text.split() if ends else [text]
    return values


def sequence(first: int, step: int, last: int) -> str:
    """What `seq` prints."""
    numbers = range(first, last + (1 if step > 0 else -1), step or 1)
    return HOLE if numbers[MAX_ITERATIONS:] or not step else " ".join(map(str, numbers))
