"""Pairing each function and class with its old self, which a diff loses when it moves."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tflint_ckpt.analysis.lock.culprits.tokens import LogicalLine


class _Statement(NamedTuple):
    name: str
    """Empty unless it defines one."""
    head: list[LogicalLine]
    body: list[LogicalLine]


def in_order_of(new: Sequence[LogicalLine], old: Sequence[LogicalLine]) -> list[LogicalLine]:
    """The old lines, with the definitions that both sides have once in the new order."""
    ours, theirs = list(_statements(new)), list(_statements(old))
    today, before = _defined_once(ours), _defined_once(theirs)
    shared = (name for name in today if name in before)
    lines: list[LogicalLine] = []
    for name, head, body in theirs:
        if name in today and name in before:
            _, head, body = before[name := next(shared)]
            body = in_order_of(today[name].body, body)
        lines += (*head, *body)
    return lines


def _defined_once(statements: Sequence[_Statement]) -> dict[str, _Statement]:
    counts = Counter(each.name for each in statements)
    return {each.name: each for each in statements if each.name and counts[each.name] == 1}


def _statements(lines: Sequence[LogicalLine]) -> Iterator[_Statement]:
    start = 0
    for index, line in enumerate(lines):
        if index < start or line.meaning[0] == "@":
            continue
        later = range(index + 1, len(lines))
        end = next((at for at in later if lines[at].indent <= line.indent), len(lines))
        name = "".join(line.meaning[1:2]) if line.meaning[0] in ("def", "class") else ""
        yield _Statement(name, [*lines[start : index + 1]], [*lines[index + 1 : end]])
        start = end
    yield _Statement("", [*lines[start:]], [])
