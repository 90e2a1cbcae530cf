"""The arm that a shell's `if` or `case` takes, where the values that it tests are known."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise

from tflint_ckpt.core.text import HOLE
from tflint_ckpt.discovery.shell.grammar import CUT, END_OF_ARM, ShellScope, Statement
from tflint_ckpt.discovery.shell.loops import without_keywords

Block = Sequence[Statement]


def decided(block: Block, scope: ShellScope) -> Block | None:
    """`block`, with the `if` or `case` at its start replaced by what that runs."""
    words = without_keywords(block[0])
    if words[:1] not in (["if"], ["case"]):
        return None
    *marks, end = [0, *_marks(block)]
    if not end or block[end].words[0] not in ("fi", "esac"):
        return None
    if words[0] == "if":
        arm = _arm_of_if(words[1:], block[: end + 1], [*marks, end], scope)
    else:
        arms = [block[start + 1 : stop] for start, stop in pairwise([*marks, end])]
        arm = _arm_of_case(words[1:], arms, scope)
    return None if arm is None else [*arm, *block[end + 1 :]]


def _marks(block: Block) -> Iterator[int]:
    """Where the arms of the first statement end."""
    depth = 0
    for index, statement in enumerate(block):
        if depth == 1 and statement.words[0] in ("elif", "else", "fi", END_OF_ARM, "esac"):
            yield index
        first = next(iter(without_keywords(statement)), "")
        depth += (first in ("if", "case")) - (first in ("fi", "esac"))
        if not depth:
            return


def _arm_of_if(test: list[str], block: Block, marks: list[int], scope: ShellScope) -> Block | None:
    holds = _holds(test, scope) if block[1].words[0] == "then" else None
    if holds is None:
        return None
    if holds:
        return block[1 : marks[1]]
    line, (keyword, *words) = block[marks[1]]
    if keyword == "elif":
        return [Statement(line, ("if", *words)), *block[marks[1] + 1 :]]
    return block[marks[1] : -1]


def _holds(test: list[str], scope: ShellScope) -> bool | None:
    match test:
        case ["[[", *words, "]]"]:
            operands = [scope.value(word) for word in words]
        case ["[", *words, "]"] | ["test", *words]:
            operands = [field for word in words for field in scope.fields(word)]
        case _:
            return None
    if not all(map(_is_known, operands)):
        return None
    is_negated = operands[:1] == ["!"]
    match operands[is_negated:]:
        case ["-z" | "-n" as operator, text]:
            holds = bool(text) == (operator == "-n")
        case [left, "=" | "==" | "!=" as operator, right] if set(right).isdisjoint("*?["):
            holds = (left == right) == (operator != "!=")
        case _:
            return None
    return holds != is_negated


def _arm_of_case(head: list[str], arms: list[Block], scope: ShellScope) -> Block | None:
    if head[1:2] != ["in"] or not _is_known(subject := scope.value(head[0])):
        return None
    leading = head[2:]
    for arm in filter(None, arms):
        close = next((i for i, each in enumerate(arm) if each.words == (")",)), None)
        if close is None:
            return None
        words = [*leading, *(word for each in arm[:close] for word in each.words if word != "(")]
        patterns, leading = [scope.value(word) for word in words], []
        if not all(map(_is_known, patterns)):
            return None
        if any(fnmatchcase(subject, pattern) for pattern in patterns):
            return arm[close + 1 :]
    return []


def _is_known(text: str) -> bool:
    return HOLE not in text and CUT not in text
