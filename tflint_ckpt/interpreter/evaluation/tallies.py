"""Counters that a loop keeps by hand, as with `step += 1`."""

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tflint_ckpt.core.origin import Origins
from tflint_ckpt.interpreter import counting
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.values import Const, Unknown, Value


class Tallies:
    """The counters of a loop over `steps`, as they are before the first of those."""

    def __init__(self, rt: RunState, loop: ast.For | ast.While | None, steps: range) -> None:
        self.rt, self.steps = rt, steps
        self.starts = _counters(rt, loop) if loop else {}

    def follow(self, step: Value) -> Value:
        """Give each its value at the start of that step's iteration."""
        for name, (start, increment) in self.starts.items():
            value = step
            for op, operand in (
                ("sub", Const(self.steps.start)),
                ("floordiv", Const(self.steps.step)),
                ("mul", Const(increment)),
                ("add", start),
            ):
                value = counting.derived(Unknown(start.origins, exists=True), op, value, operand)
            self.rt.heap.write(self.rt.frame.scope.names, name, value)
        return step

    def forget(self) -> None:
        """After the loop, they belong to none of its steps."""
        for name, (start, _) in self.starts.items():
            self.rt.heap.write(self.rt.frame.scope.names, name, Unknown(start.origins, exists=True))


class RemainingSteps(NamedTuple):
    steps: range
    origins: Origins
    is_exact: bool
    """The loop does not end sooner, unless by a jump."""


def remaining_steps(rt: RunState, loop: ast.While) -> RemainingSteps | None:
    """The values with which a counter may begin the further iterations, if it ends the loop."""
    counters = _counters(rt, loop)
    for name, end, beyond in _limits(loop):
        if name in counters and _is_fixed(end, loop):
            (start, increment), limit = counters[name], rt.evaluate(end)
            if isinstance(limit, Const) and type(limit.value) is int and increment > 0:
                steps = range(start.value, limit.value + beyond, increment)
                is_exact = isinstance(loop.test, ast.Compare) and end in loop.test.comparators
                return (
                    RemainingSteps(steps, start.origins | limit.origins, is_exact)
                    if steps
                    else None
                )
    return None


def _limits(loop: ast.While) -> Iterator[tuple[str, ast.expr, int]]:
    """Each name that ends it, its limit, and how far beyond that its range stops at most."""
    test = loop.test
    is_conjunction = isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And)
    for each in ast.iter_child_nodes(test) if is_conjunction else [test]:
        match each:
            case ast.Compare(ast.Name(name), [ast.Lt() | ast.LtE() as op], [end]):
                yield name, end, int(isinstance(op, ast.LtE))
    for statement in loop.body:
        match statement:
            case ast.If(
                ast.Compare(ast.Name(name), [ast.Gt() | ast.GtE()], [end]),
                [*_, ast.Break() | ast.Return()],
            ):
                yield name, end, _increments(loop).get(name, 0) + 1
        if _may_continue(statement):
            break


def _is_fixed(limit: ast.expr, loop: ast.While) -> bool:
    """Whether it is plain arithmetic on names that the loop does not assign."""
    places = (n for n in ast.walk(loop) if isinstance(n, ast.Name | ast.Attribute | ast.Subscript))
    stored = {ast.unparse(place) for place in places if isinstance(place.ctx, ast.Store)}
    parts = (node for node in ast.walk(limit) if isinstance(node, ast.expr))
    return not any(isinstance(part, ast.Call) or ast.unparse(part) in stored for part in parts)


def _counters(rt: RunState, loop: ast.For | ast.While) -> dict[str, tuple[Const, int]]:
    """Each with its present value and its increment."""
    names = rt.frame.scope.names
    return {
        name: (start, increment)
        for name, increment in _increments(loop).items()
        if isinstance(start := names.own(name), Const) and type(start.value) is int
        if not any(_shares(names.own(other), name) for other in names)
    }


def _may_continue(statement: ast.stmt) -> bool:
    return any(isinstance(node, ast.Continue) for node in ast.walk(statement))


@lru_cache(maxsize=4096)
def _increments(loop: ast.For | ast.While) -> dict[str, int]:
    """The names that each iteration raises by a constant, and changes in no other way."""
    nodes = list(ast.walk(loop))
    stored = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    found = {}
    for statement in loop.body:
        match statement:
            case ast.AugAssign(ast.Name(name), ast.Add(), ast.Constant(int(increment))):
                found[name] = increment
            case ast.Assign(
                [ast.Name(name)], ast.BinOp(ast.Name(old), ast.Add(), ast.Constant(int(increment)))
            ) if old == name:
                found[name] = increment
        if _may_continue(statement):
            break
    return {name: increment for name, increment in found.items() if stored.count(name) == 1}


def _shares(function: Value | None, name: str) -> bool:
    return isinstance(function, Function) and name in _outer_names(function.node)


@lru_cache(maxsize=4096)
def _outer_names(function: ast.AST) -> frozenset[str]:
    declarations = (n for n in ast.walk(function) if isinstance(n, ast.Global | ast.Nonlocal))
    return frozenset(name for each in declarations for name in each.names)
