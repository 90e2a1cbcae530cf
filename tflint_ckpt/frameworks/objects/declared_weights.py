"""The shapes that a `build` method spells out, where only a base without a model would call it."""

import ast
import operator
from collections import Counter
from collections.abc import Callable, Iterator

from tflint_ckpt.core.identity import Identity, identity_of
from tflint_ckpt.core.immutable import replace
from tflint_ckpt.core.unmodelled_calls import UnmodelledCall
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.scopes import locate
from tflint_ckpt.interpreter.values import Const, Value, origins_of

_MARK = identity_of(["declared weights"])
_MAKERS = ("add_weight", "add_variable")
_OPERATORS: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
}
_LARGEST = 2**53


def declared_weights(rt: Runtime, layer: Value | None) -> Iterator[Identity]:
    """A part for the layer's identity, by which the lock guards those shapes."""
    if not isinstance(layer, Instance):
        return
    build = layer.cls.lookup("build")
    if isinstance(build, Function) and (calls := frozenset(_Build(rt, layer, build).weights())):
        yield replace(_MARK, calls=calls)


class _Build:
    """Only its unconditional statements count, since a branch may never be taken."""

    def __init__(self, rt: Runtime, layer: Instance, build: Function) -> None:
        self._rt, self._layer, self._build = rt, layer, build
        nodes = (
            each for each in ast.walk(build.node) if isinstance(each, ast.Name | ast.Attribute)
        )
        self._stores = Counter(ast.unparse(n) for n in nodes if isinstance(n.ctx, ast.Store))
        self._assigned: dict[str, int | None] = {}
        self._read: list[Value] = []

    def weights(self) -> Iterator[UnmodelledCall]:
        body = self._build.node.body
        for statement in body if isinstance(body, list) else ():
            if not isinstance(statement, ast.Assign | ast.Expr):
                continue
            if shape := _shape_in(statement.value):
                text = ", ".join(str(self._size(each) or "?") for each in shape)
                place = locate(self._build.location.path, statement.value)
                arguments = (("shape", f"[{text}]"),)
                yield UnmodelledCall(_MAKERS[0], arguments, origins_of(*self._read), place)
            elif isinstance(statement, ast.Assign):
                self._assigned[ast.unparse(statement.targets[0])] = self._size(statement.value)

    def _size(self, node: ast.expr) -> int | None:
        number: object = None
        match node:
            case ast.Constant():
                number = node.value
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                a, b = self._size(left), self._size(right)
                number = a and b and _OPERATORS[type(op)](a, b)
            case ast.Name() | ast.Attribute() if stores := self._stores[ast.unparse(node)]:
                number = self._assigned.get(ast.unparse(node)) if stores == 1 else None
            case ast.Attribute(ast.Name("self"), name):
                if isinstance(value := self._layer.peek(self._rt, name), Const):
                    self._read.append(value)
                    number = value.value
        return number if type(number) is int and 0 < number < _LARGEST else None


def _shape_in(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.Call(ast.Attribute(ast.Name("self"), name), args, keywords) if name in _MAKERS:
            given = (*(each.value for each in keywords if each.arg == "shape"), *args[:2])
            return next((each.elts for each in given if isinstance(each, ast.Tuple | ast.List)), [])
    return []
