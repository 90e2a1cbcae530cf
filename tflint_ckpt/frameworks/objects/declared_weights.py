"""The shapes that a `build` method spells out, where only a base without a model would call it."""

import ast
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterator

from tflint_ckpt.core.identity import Identity, identity_of
from tflint_ckpt.core.immutable import replace
from tflint_ckpt.core.unmodelled_calls import UnmodelledCall
from tflint_ckpt.interpreter.containers import List, Tuple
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
_SIZES = {
    r"(Separable)?Conv(olution|LSTM)?[123]D(Transpose)?": ("filters", "kernel_size"),
    r"Dense|(LSTM|GRU|SimpleRNN)(Cell)?": ("units",),
    r"Embedding": ("input_dim", "output_dim"),
}
"""The first parameters of Keras's layers, which size their weights."""


def declared_weights(rt: Runtime, layer: Value | None) -> Iterator[Identity]:
    """A part for the layer's identity, by which the lock guards those shapes."""
    if not isinstance(layer, Instance):
        return
    build = layer.cls.lookup("build")
    if not isinstance(build, Function):
        return
    method = _Build(rt, layer, build)
    if calls := frozenset([*method.weights(), *method.layers()]):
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

    def layers(self) -> Iterator[UnmodelledCall]:
        """The layers that it makes, with the sizes that they get or pick from a list."""
        body = self._build.node.body
        for call in _sure_calls(body if isinstance(body, list) else [], frozenset()):
            name = getattr(call.func, "attr", getattr(call.func, "id", ""))
            slots = next((each for kind, each in _SIZES.items() if re.fullmatch(kind, name)), ())
            given = dict(zip(slots, call.args, strict=False))
            given |= {each.arg: each.value for each in call.keywords if each.arg in slots}
            texts = ((slot, self._sizes(given[slot])) for slot in slots if slot in given)
            if arguments := tuple((slot, text) for slot, text in texts if text):
                place = locate(self._build.location.path, call)
                yield UnmodelledCall(name, arguments, origins_of(*self._read), place)

    def _sizes(self, node: ast.expr) -> str:
        match node:
            case ast.Subscript(ast.Attribute(ast.Name("self"), name) as whole, index):
                value = self._layer.peek(self._rt, name)
                if self._stores[ast.unparse(whole)] or isinstance(index, ast.Constant):
                    return ""
                if isinstance(value, List | Tuple) and not value.is_vague:
                    items = value.content.items
                    sizes = [each.value for each in items if isinstance(each, Const)]
                    if len(sizes) == len(items) and all(type(each) is int for each in sizes):
                        self._read += value, *items
                        return str(sizes)
        return str(self._size(node) or "")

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


def _sure_calls(body: list[ast.stmt], counters: frozenset[str]) -> Iterator[ast.Call]:
    """Loops count, and so does a branch that picks some of a loop's iterations."""
    for statement in body:
        match statement:
            case ast.For():
                yield from _sure_calls(statement.body, counters | _names_in(statement.target))
            case ast.If(ast.Compare() as test) if counters & _names_in(test):
                yield from _sure_calls([*statement.body, *statement.orelse], counters)
            case ast.Assign() | ast.Expr():
                nodes = list(ast.walk(statement))
                if not any(isinstance(each, ast.IfExp | ast.BoolOp) for each in nodes):
                    yield from (each for each in nodes if isinstance(each, ast.Call))


def _names_in(node: ast.expr) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _shape_in(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.Call(ast.Attribute(ast.Name("self"), name), args, keywords) if name in _MAKERS:
            given = (*(each.value for each in keywords if each.arg == "shape"), *args[:2])
            return next((each.elts for each in given if isinstance(each, ast.Tuple | ast.List)), [])
    return []
