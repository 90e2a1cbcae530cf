"""Counters that a loop keeps by hand, as with `step += 1`."""

import ast
from functools import lru_cache

from tflint_ckpt.interpreter import counting
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.values import Const, Unknown, Value


class Tallies:
    """The counters of a loop over `steps`, as they are before the first of those."""

    def __init__(self, rt: RunState, loop: ast.For | None, steps: range) -> None:
        self.rt, self.steps = rt, steps
        names = rt.frame.scope.names
        self.starts = {
            name: (start, increment)
            for name, increment in (_increments(loop) if loop else {}).items()
            if isinstance(start := names.own(name), Const) and type(start.value) is int
            if not any(_shares(names.own(other), name) for other in names)
        }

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


@lru_cache(maxsize=4096)
def _increments(loop: ast.For) -> dict[str, int]:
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
        if any(isinstance(node, ast.Continue) for node in ast.walk(statement)):
            break
    return {name: increment for name, increment in found.items() if stored.count(name) == 1}


def _shares(function: Value | None, name: str) -> bool:
    return isinstance(function, Function) and name in _outer_names(function.node)


@lru_cache(maxsize=4096)
def _outer_names(function: ast.AST) -> frozenset[str]:
    declarations = (n for n in ast.walk(function) if isinstance(n, ast.Global | ast.Nonlocal))
    return frozenset(name for each in declarations for name in each.names)
