"""Unknown values that follow from a loop's counter, such as `step % 100 == 0`."""

import posixpath
from copy import copy

from tflint_ckpt.core.schedule import Formula, LoopCounter
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.values import Const, Unknown, Value

_OPERATORS = frozenset("add sub mul floordiv mod eq ne lt le gt ge not_ and or format".split())  # noqa: SIM905
_LARGEST = 24


def formula_of(value: Value) -> Formula | None:
    return value.formula if isinstance(value, Unknown) else None


def derived(result: Value, op: str, *operands: Value) -> Value:
    """The result of an operation, with its formula when an operand has one."""
    if op not in _OPERATORS or not isinstance(result, Unknown):
        return result
    if (first := next(filter(None, map(formula_of, operands)), None)) is None:
        return result
    counter = first.counter

    def term(value: Value) -> object:
        if formula := formula_of(value):
            return formula if formula.counter is counter else None
        return value.value if isinstance(value, Const) else None

    terms = tuple(map(term, operands))
    formula = Formula(counter, op, terms)
    if formula.size > _LARGEST or (None in terms and op not in ("and", "or")):
        return result
    counter.origins = counter.origins.union(*(each.origins for each in operands))
    return _with_formula(result, formula)


def spelled(text: Value, number: Value, op: str = "format", spec: str = "") -> Value:
    """A text whose only hole is `format(number, spec)`, or `spec % number` for `mod`."""
    formula = formula_of(number)
    if formula is None or not isinstance(text, Unknown) or text.pattern.count(HOLE) != 1:
        return text
    assert isinstance(number, Unknown)
    field = Formula(formula.counter, op, (spec, formula) if op == "mod" else (formula, spec))
    # The number may be a text already, whose known parts are in the pattern too.
    return _with_formula(text, _filled(text.pattern.replace(number.pattern, HOLE), field))


def path_formula(counter: LoopCounter, path: str) -> Formula | None:
    """The path at each step, from the latest text of the counter that is a part of it."""
    if path.count(HOLE) != 1:
        return None
    for pattern, text in reversed(counter.spellings):
        before, after = pattern.split(HOLE)
        head, tail = posixpath.basename(before), after.partition("/")[0]
        if head + tail and head + HOLE + tail in path:
            field = Formula(counter, "getitem", (text, slice(len(before), -len(after) or None)))
            return _filled(path, field)
    return None


def _filled(pattern: str, field: Formula) -> Formula:
    """The text that a formula makes of a pattern with one hole."""
    head, tail = pattern.split(HOLE)
    return Formula(field.counter, "add", (Formula(field.counter, "add", (head, field)), tail))


def _with_formula(value: Unknown, formula: Formula) -> Unknown:
    twin = copy(value)
    twin.formula = formula
    if value.pattern != HOLE and value.pattern.count(HOLE) == 1:
        formula.counter.spellings.append((value.pattern, formula))
    return twin
