"""Arithmetic, comparison and membership. Operators go by their names in `operator`."""

import ast
import operator
from typing import Any

from tflint_ckpt.core.origin import NO_ORIGINS, Amount, Origins, product_origins, quotient_origins
from tflint_ckpt.core.text import HOLE, may_equal
from tflint_ckpt.interpreter import counting, formatting, limits
from tflint_ckpt.interpreter.containers import Container, List, Sequence, Tuple, is_too_large
from tflint_ckpt.interpreter.lazy import borrow
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.registry import External
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    Const,
    Unknown,
    Value,
    boolean,
    is_none,
    opaque,
    origins_of,
    string,
)

BINARY: dict[type[ast.operator], str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.MatMult: "matmul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitOr: "or_",
    ast.BitXor: "xor",
    ast.BitAnd: "and_",
}


def binary(rt: Runtime, op: str, left: Value, right: Value) -> Value:
    if type(left) is Const and type(right) is Const and _are_numbers(left.value, right.value):
        return _compute(rt, op, left, right)
    if op == "mod" and _is_text(left):
        return formatting.percent(rt, left, right)
    if op in ("add", "mul"):
        left, right = _listed(rt, left), _listed(rt, right)
    if result := left.operate(rt, op, right, False) or right.operate(rt, op, left, True):
        return result
    if isinstance(left, Const) and isinstance(right, Const):
        return _compute(rt, op, left, right)
    if op == "add" and (_is_text(left) or _is_text(right)):
        text = string(left.text(rt) + right.text(rt), left.origins | right.origins)
        return counting.derived(text, op, left, right)
    if op == "add" and {type(left), type(right)} in ({List, Const}, {Tuple, Const}):
        rt.fail("TypeError")
    result = opaque(left, right)
    if isinstance(left, (Const, Unknown)) and isinstance(right, (Const, Unknown)):
        result.origins = result.origins if result.symbolic else _origins(op, left, right)
        result.exists = not result.symbolic
    return counting.derived(result, op, left, right)


def _are_numbers(a: object, b: object) -> bool:
    return isinstance(a, (int, float)) and isinstance(b, (int, float))


def _amount(value: Value) -> Amount:
    return value.value if isinstance(value, Const) else None, value.origins


def _origins(op: str, left: Value, right: Value) -> Origins:
    if op == "mul":
        return product_origins(_amount(left), _amount(right))
    if op in ("floordiv", "truediv"):
        (a, _), (b, _) = _amount(left), _amount(right)
        if not (isinstance(a, int) and isinstance(b, int) and b and a % b):
            return quotient_origins(left.origins, _amount(right))
    return left.origins | right.origins


def _listed(rt: Runtime, value: Value) -> Value:
    """A range that is added or repeated is the list of Python 2."""
    is_range = isinstance(value, Const) and isinstance(value.value, range)
    return List(value.elements(rt)) if is_range else value


def _is_text(value: Value) -> bool:
    if isinstance(value, Unknown):
        return value.pattern != HOLE
    return isinstance(value, Const) and isinstance(value.value, str)


def _compute(rt: Runtime, op: str, left: Const, right: Const) -> Value:
    origins = _origins(op, left, right) if left.origins or right.origins else NO_ORIGINS
    if _too_large(op, left.value, right.value):
        return Unknown(origins, exists=True)
    try:
        result = getattr(operator, op)(left.value, right.value)
    except (ArithmeticError, TypeError, ValueError) as error:
        return rt.fail(type(error).__name__).tagged(origins)
    if isinstance(result, (str, bytes)):
        rt.paths.charge(len(result) // limits.CHARACTERS_PER_STEP)
    return Const(result, origins)


def _too_large(op: str, a: Any, b: Any) -> bool:
    if isinstance(a, int) and isinstance(b, int):
        if op == "mul":
            return a.bit_length() + b.bit_length() > limits.INTEGER_BITS
        bits = a.bit_length() * b if op == "pow" else b if op == "lshift" else 0
        return bits > limits.INTEGER_BITS
    if op in ("add", "mul") and (isinstance(a, (str, bytes)) or isinstance(b, (str, bytes))):
        sizes = [len(x) if isinstance(x, (str, bytes)) else x for x in (a, b)]
        both = all(isinstance(size, int) for size in sizes)
        return both and getattr(operator, op)(*sizes) > limits.TEXT
    return op == "mod" and isinstance(a, bytes)


def unary(rt: Runtime, op: str, operand: Value) -> Value:
    if not isinstance(operand, Const):
        return operand.unary(rt, op)
    try:
        return Const(getattr(operator, op)(operand.value), operand.origins)
    except TypeError:
        return rt.fail("TypeError")


def negate(rt: Runtime, value: Value) -> Value:
    truth = value.truth(rt)
    result = boolean(None if truth is None else not truth, value.origins)
    return counting.derived(result, "not_", value)


def compare(rt: Runtime, op: str, left: Value, right: Value) -> Value:
    """`op` is `eq`, `ne`, `lt`, `le`, `gt` or `ge`."""
    if op in ("eq", "ne"):
        if left.origins:
            rt.settings.compared(left, (right,))
        if right.origins:
            rt.settings.compared(right, (left,))
    if result := left.operate(rt, op, right, False) or right.operate(rt, op, left, True):
        return result
    origins = origins_of(left, right)
    if op in ("eq", "ne"):
        same = equal(rt, left, right)
        result = boolean(same if same is None or op == "eq" else not same, origins)
        return counting.derived(result, op, left, right)
    try:
        return Const(getattr(operator, op)(left.plain(), right.plain()), origins)
    except TypeError:
        if rt.code.python != 2:
            rt.fail("TypeError")
    except NotKnown:
        pass
    return counting.derived(boolean(None, origins), op, left, right)


def equal(rt: Runtime, left: Value, right: Value) -> bool | None:
    """Equality as containers use it, without the operators that libraries overload."""
    if type(left) is Const and type(right) is Const:
        return bool(left.value == right.value)
    if left is not right and (left.has_own_equality or right.has_own_equality):
        answer = left.operate(rt, "eq", right, False) or right.operate(rt, "eq", left, True)
        if answer:
            return answer.truth(rt)
    left, right = left.unwrap(), right.unwrap()
    kinds = [side.types[0] for side in (left, right) if isinstance(side, Container) and side.types]
    if len(kinds) == 2 and "collections.abc.MappingView" in kinds:
        return None
    if len(kinds) == 2 and kinds.count("collections.deque") == 1:
        return False
    if kinds.count("collections.OrderedDict") == 2:
        in_order = _equal_sequences(rt, List(left.elements(rt)), List(right.elements(rt)))
        if not in_order:
            return in_order
    if isinstance(left, Const) and isinstance(right, Const):
        return bool(left.value == right.value)
    if isinstance(left, Sequence) and isinstance(right, Sequence):
        return _equal_sequences(rt, left, right)
    if isinstance(left, Container) and isinstance(right, Container):
        try:
            return bool(left.plain() == right.plain())
        except NotKnown:
            both = isinstance(left, Dict) and isinstance(right, Dict)
            return left is right or (None if both or type(left) is type(right) else False)
    if _is_text(left) and _is_text(right) and not may_equal(left.text(rt), right.text(rt)):
        return False
    return identical(left, right)


def _equal_sequences(rt: Runtime, left: Sequence, right: Sequence) -> bool | None:
    if is_too_large(left) and is_too_large(right):
        return None
    a, b = left.content, right.content
    results = {equal(rt, x, y) for x, y in zip(a.items, b.items, strict=False)}
    if False in results or isinstance(left, Tuple) != isinstance(right, Tuple):
        return False
    if a.rest is not None or b.rest is not None:
        return None
    return len(a.items) == len(b.items) and (None if None in results else True)


def identical(left: Value, right: Value) -> bool | None:
    """`left is right`. Equal constants count as identical, as careless code expects."""
    if left is right and not isinstance(left, Unknown):
        return True
    for a, b in ((left, right), (right, left)):
        if isinstance(a, Unknown) and is_none(b) and a.exists:
            return False
        if isinstance(a, External):
            if isinstance(b, External) and a.name == b.name:
                return True
            # A function of a modelled library is at least not a constant of the user's.
            return False if a.exists and not isinstance(b, Unknown | Const) else None
        if isinstance(a, Unknown):
            results = {identical(option, b) for option in a.options}
            return results.pop() if len(results) == 1 else None
    if isinstance(left, Const) and isinstance(right, Const):
        return type(left.value) is type(right.value) and left.value == right.value
    if isinstance(left, Container) or isinstance(right, Container):
        return False
    try:
        return left.key() == right.key()
    except NotKnown:
        return False if is_none(left) or is_none(right) else None


def contains(rt: Runtime, container: Value, member: Value) -> Value:
    """`member in container`."""
    if member.origins and isinstance(container, Container):
        rt.settings.compared(member, container.elements(rt).items)
    if answer := container.contains(rt, member):
        return answer
    origins = container.origins | origins_of(member)
    if _is_text(container):
        text, part = container.text(rt), member.text(rt)
        if HOLE not in part and part in text:
            return boolean(True, origins)
        return boolean(None if HOLE in text + part else False, origins)
    if isinstance(container, Const) and isinstance(member, Const):
        whole = isinstance(container.value, range) and isinstance(member.value, int)
        if whole or (isinstance(container.value, bytes) and isinstance(member.value, bytes)):
            return boolean(member.value in container.value, origins)
    items, rest, _ = borrow(rt, container)
    results = {equal(rt, item, member) for item in items}
    unsure = None in results or rest is not None
    return boolean(True in results or (None if unsure else False), origins)


def combine(rt: Runtime, tests: list[Value], decisive: bool) -> Value:
    """`any` of the tests when `decisive` is True, and `all` of them when it is False."""
    truths = {test.truth(rt) for test in tests}
    truth = decisive if decisive in truths else None if None in truths else not decisive
    return counting.derived(boolean(truth, origins_of(*tests)), "or" if decisive else "and", *tests)
