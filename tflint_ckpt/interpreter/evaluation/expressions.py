"""Expressions: a function for each kind of node."""

import ast
import builtins
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from tflint_ckpt.core.origin import NO_ORIGINS
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import counting, formatting, operators
from tflint_ckpt.interpreter.closures import closure
from tflint_ckpt.interpreter.containers import List, Slice, Tuple
from tflint_ckpt.interpreter.division import divide
from tflint_ckpt.interpreter.evaluation import (
    branches,
    decisions,
    generators,
    labels,
    loops,
    selections,
    sizing,
    targets,
)
from tflint_ckpt.interpreter.evaluation.calls import define
from tflint_ckpt.interpreter.evaluation.iterations import Action
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.functions import keywords_of
from tflint_ckpt.interpreter.identities import Exactly
from tflint_ckpt.interpreter.lazy import Lazy, abandon, exhaust
from tflint_ckpt.interpreter.mappings import Dict, Set
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.operators import BINARY
from tflint_ckpt.interpreter.values import (
    NONE,
    SPREAD,
    Const,
    Elements,
    Unknown,
    Value,
    boolean,
    join,
    origins_of,
    string,
)

_Evaluate = Callable[[RunState, Any], Value]
_F = TypeVar("_F", bound=_Evaluate)

EVALUATORS: dict[type[ast.expr], _Evaluate] = {}

_CHANGED_IN_PYTHON_3 = frozenset({"bytes", "filter", "map", "range", "zip"})
"""The built-ins that have a second model, below `builtins.python2`."""
_UNARY: dict[type[ast.unaryop], str] = {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}
_ORDER: dict[type[ast.cmpop], str] = {
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}


def _evaluates(*kinds: type[ast.expr]) -> Callable[[_F], _F]:
    def register(evaluator: _F) -> _F:
        EVALUATORS.update(dict.fromkeys(kinds, evaluator))
        return evaluator

    return register


@_evaluates(ast.Constant)
def _constant(rt: RunState, node: ast.Constant) -> Value:
    return Const(node.value)


@_evaluates(ast.Name)
def _name(rt: RunState, node: ast.Name) -> Value:
    scope = rt.frame.scope
    if found := scope.find(node.id):
        return found
    is_old = node.id in _CHANGED_IN_PYTHON_3 and rt.python == 2
    builtin = f"builtins.python2.{node.id}" if is_old else f"builtins.{node.id}"
    if found := rt.library.find(rt, builtin):
        return found
    if hasattr(builtins, node.id):
        return rt.library.resolve(rt, builtin)
    module = scope.module
    return module.starred(rt, node.id) or module.scope.names.find(node.id) or rt.fail("NameError")


@_evaluates(ast.Attribute)
def _attribute(rt: RunState, node: ast.Attribute) -> Value:
    owner, name = rt.evaluate(node.value), rt.frame.scope.mangle(node.attr)
    rt.library.surface.note_read(rt, owner, name)
    found = rt.getattr(owner, name)
    return labels.label_part(rt, found, owner, name) if owner.is_vague or owner.symbolic else found


@_evaluates(ast.Subscript)
def _subscript(rt: RunState, node: ast.Subscript) -> Value:
    whole, key = rt.evaluate(node.value), rt.evaluate(node.slice)
    return labels.label_part(rt, whole.item(rt, key), whole, key)


@_evaluates(ast.Slice)
def _slice(rt: RunState, node: ast.Slice) -> Value:
    bounds = (node.lower, node.upper, node.step)
    return Slice(*[rt.evaluate(bound) if bound else NONE for bound in bounds])


@_evaluates(ast.Call)
def _call(rt: RunState, node: ast.Call) -> Value:
    callee = rt.evaluate(node.func)
    kwargs: dict[str, Value] = {}
    if ast.Starred in map(type, node.args):
        args, spread, _ = _unpack(rt, node.args)
        kwargs = {} if spread is None else {SPREAD: spread}
    else:
        args = tuple([rt.evaluate(each) for each in node.args])
    for keyword in node.keywords:
        if keyword.arg:
            kwargs[keyword.arg] = rt.evaluate(keyword.value)
        else:
            kwargs |= keywords_of(rt.evaluate(keyword.value))
    rt.step()
    frame = rt.frame
    outer, frame.node = frame.node, node
    try:
        if not callee.origins or isinstance(callee, Unknown):
            result = labels.call(rt, callee, args, kwargs)
        else:
            with decisions.depending(rt, callee.origins):
                result = labels.call(rt, callee, args, kwargs)
        if isinstance(result, Unknown) and not callee.user_code and not _is_stepping(callee):
            # A model that gave up has not looked at what the real function consumes.
            for argument in (*args, *kwargs.values()):
                if isinstance(argument, Lazy):
                    abandon(rt, argument)
        return result
    finally:
        frame.node = outer


def _is_stepping(callee: Value) -> bool:
    return isinstance(callee, Builtin) and callee.name == "builtins.next"


def _unpack(rt: RunState, nodes: list[ast.expr]) -> Elements:
    if ast.Starred not in map(type, nodes):
        return Elements(tuple([rt.evaluate(node) for node in nodes]))
    elements = Elements()
    for node in nodes:
        if isinstance(node, ast.Starred):
            elements = elements.concat(exhaust(rt, rt.evaluate(node.value)))
        else:
            elements = elements.concat(Elements((rt.evaluate(node),)))
    return elements


@_evaluates(ast.List)
def _list(rt: RunState, node: ast.List) -> Value:
    return List(_unpack(rt, node.elts))


@_evaluates(ast.Tuple)
def _tuple(rt: RunState, node: ast.Tuple) -> Value:
    return Tuple(_unpack(rt, node.elts))


@_evaluates(ast.Set)
def _set(rt: RunState, node: ast.Set) -> Value:
    return Set().add(rt, _unpack(rt, node.elts))


@_evaluates(ast.Dict)
def _dict(rt: RunState, node: ast.Dict) -> Value:
    result = Dict()
    for key, value in zip(node.keys, node.values, strict=True):
        if key is None:
            result.update(rt, rt.evaluate(value))
        else:
            result.set_item(rt, rt.evaluate(key), rt.evaluate(value))
    return result


@_evaluates(ast.GeneratorExp)
def _generator(rt: RunState, node: ast.GeneratorExp) -> Value:
    return _label_by_code(rt, generators.of_expression(rt, node), node)


def _label_by_code(rt: RunState, result: Value, node: ast.expr) -> Value:
    if not (result.is_vague and result.lacks_identity):
        return result
    exemplify = partial(sizing.of_comprehension, node=node)
    return labels.label(rt, result, *closure(rt, node, rt.frame.scope), exemplify=exemplify)


_evaluates(generators.Evaluated)(lambda rt, node: node.result)


@_evaluates(ast.ListComp, ast.SetComp)
def _comprehension(rt: RunState, node: ast.ListComp | ast.SetComp) -> Value:
    result = List()
    leaks, made = isinstance(node, ast.ListComp) and rt.python == 2, len(rt.record.made)
    size = _generate(
        rt, node.generators, lambda: result.append(rt, rt.evaluate(node.elt)), leaks=leaks
    )
    result.extend(rt, size)
    if result.is_vague and len(rt.record.made) > made:
        selections.note_loop(rt, closure(rt, node, rt.frame.scope))
    if type(node) is ast.SetComp:
        return _label_by_code(rt, Set(origins=size.origins).add(rt, result.content), node)
    return _label_by_code(rt, result, node)


@_evaluates(ast.DictComp)
def _dict_comprehension(rt: RunState, node: ast.DictComp) -> Value:
    result = Dict()

    def put() -> None:
        result.set_item(rt, rt.evaluate(node.key), rt.evaluate(node.value))

    result.origins = _generate(rt, node.generators, put).origins
    return _label_by_code(rt, result, node)


def _generate(
    rt: RunState, clauses: list[ast.comprehension], emit: Action, *, leaks: bool = False
) -> Elements:
    """Run a comprehension's clauses. The empty result carries what its length depends on.

    One that `leaks` binds its variables in the enclosing scope, as a list's does in Python 2.
    """
    origins = NO_ORIGINS

    def loop(depth: int) -> None:
        nonlocal origins
        if depth == len(clauses):
            return emit()
        clause = clauses[depth]
        iterable = rt.evaluate(clause.iter) if depth else first
        origins |= iterable.origins
        if isinstance(iterable, Dict):
            origins |= iterable.order(rt)

        def bind(value: Value) -> None:
            targets.assign(rt, clause.target, value)

        def keep(index: int = 0) -> None:
            if index == len(clause.ifs):
                loop(depth + 1)
            else:
                test = rt.evaluate(clause.ifs[index])
                decisions.decide(rt, test, lambda: keep(index + 1), lambda: None, None)

        return loops.for_each(rt, iterable, bind, keep, lambda: None)

    frame = rt.frame
    outer, first = frame.scope, rt.evaluate(clauses[0].iter)
    if not leaks:
        frame.scope = outer.child()
        frame.scope.is_comprehension = True
    try:
        loop(0)
    finally:
        frame.scope = outer
    return Elements(origins=origins)


@_evaluates(ast.BinOp)
def _binary(rt: RunState, node: ast.BinOp) -> Value:
    left = rt.evaluate(node.left)
    return arithmetic(rt, BINARY[type(node.op)], left, rt.evaluate(node.right))


def arithmetic(rt: RunState, op: str, left: Value, right: Value) -> Value:
    """An operator as the program spells it, where `/` depends on the version of Python."""
    if op == "truediv":
        result = divide(rt, left, right, lambda: rt.python_for("division"))
    else:
        result = operators.binary(rt, op, left, right)
    return labels.label_operation(rt, result, op, left, right)


@_evaluates(ast.UnaryOp)
def _unary(rt: RunState, node: ast.UnaryOp) -> Value:
    operand = rt.evaluate(node.operand)
    if isinstance(node.op, ast.Not):
        return labels.label(rt, operators.negate(rt, operand), Exactly(), "not", operand)
    op = _UNARY[type(node.op)]
    return labels.label(rt, operators.unary(rt, op, operand), op, operand)


@_evaluates(ast.BoolOp)
def _boolean(rt: RunState, node: ast.BoolOp, index: int = 0) -> Value:
    stop_on = isinstance(node.op, ast.Or)
    value = rt.evaluate(node.values[index])
    if index == len(node.values) - 1:
        return value
    truth = value.truth(rt)
    rt.settings.tested.update(value.origins)
    if truth is stop_on:
        return value
    if truth is not None:
        return _boolean(rt, node, index + 1).tagged(value.origins)
    kept = value.present() if stop_on and isinstance(value, Unknown) else value
    rest = branches.maybe(rt, lambda: _boolean(rt, node, index + 1)) or kept
    if isinstance(rest, Const) and rest.value is stop_on:
        return rest.tagged(value.origins)
    op = "or" if stop_on else "and"
    joined = counting.derived(join(kept, rest), op, value, rest)
    return labels.label_choice(rt, joined, (value, rest), Exactly(), op)


@_evaluates(ast.Compare)
def _compare(rt: RunState, node: ast.Compare) -> Value:
    left = rt.evaluate(node.left)
    results = []
    for op, comparator in zip(node.ops, node.comparators, strict=True):
        right = rt.evaluate(comparator)
        result = _compare_pair(rt, op, left, right)
        results.append(labels.label_operation(rt, result, type(op).__name__, left, right))
        left = right
    if len(results) == 1:
        return results[0]
    return labels.label(rt, operators.combine(rt, results, False), "all", *results)


def _compare_pair(rt: RunState, op: ast.cmpop, left: Value, right: Value) -> Value:
    if order := _ORDER.get(type(op)):
        return operators.compare(rt, order, left, right)
    if isinstance(op, (ast.Is, ast.IsNot)):
        result = boolean(operators.identical(left, right), left.origins | right.origins)
    else:
        members = List(abandon(rt, right)) if isinstance(right, Lazy) else right
        result = operators.contains(rt, members, left)
    return operators.negate(rt, result) if isinstance(op, (ast.IsNot, ast.NotIn)) else result


@_evaluates(ast.IfExp)
def _conditional(rt: RunState, node: ast.IfExp) -> Value:
    test = rt.evaluate(node.test)
    arms = (lambda: rt.evaluate(node.body), lambda: rt.evaluate(node.orelse))
    return decisions.decide(rt, test, *arms, node).tagged(test.origins)


@_evaluates(ast.NamedExpr)
def _walrus(rt: RunState, node: ast.NamedExpr) -> Value:
    value = rt.evaluate(node.value)
    scope, name = rt.frame.scope, node.target.id
    while scope.is_comprehension and scope.parent:
        scope = scope.parent
    rt.heap.write(scope.outer.get(name, scope).names, name, value)
    return value


@_evaluates(ast.JoinedStr)
def _f_string(rt: RunState, node: ast.JoinedStr) -> Value:
    pieces = [rt.evaluate(piece) for piece in node.values]
    text = string("".join(piece.text(rt) for piece in pieces), origins_of(*pieces))
    holes = [piece for piece in pieces if not isinstance(piece, Const)]
    text = counting.spelled(text, holes[0]) if len(holes) == 1 else text
    return labels.label(rt, text, "text", *pieces)


@_evaluates(ast.FormattedValue)
def _f_string_field(rt: RunState, node: ast.FormattedValue) -> Value:
    value = rt.evaluate(node.value)
    spec = rt.evaluate(node.format_spec).text(rt) if node.format_spec else ""
    conversion = chr(node.conversion) if node.conversion > 0 else None
    text = string(formatting.field(rt, value, conversion, spec), origins_of(value))
    text = counting.spelled(text, value, spec=spec)
    is_plain = HOLE not in spec and not value.symbolic
    return labels.label(rt, text, "field", value, spec, node.conversion) if is_plain else text


_evaluates(ast.Lambda)(define)


@_evaluates(ast.Yield)
def _yield(rt: RunState, node: ast.Yield) -> Value:
    value = rt.evaluate(node.value) if node.value else NONE
    if rt.frame.on_yield:
        rt.frame.on_yield(value)
    return Unknown()


@_evaluates(ast.YieldFrom)
def _yield_from(rt: RunState, node: ast.YieldFrom) -> Value:
    iterable = rt.evaluate(node.value)
    if on_yield := rt.frame.on_yield:
        loops.for_each(rt, iterable, on_yield, lambda: None, lambda: None)
    return Unknown()


@_evaluates(ast.Await, ast.Starred)
def _transparent(rt: RunState, node: ast.Await | ast.Starred) -> Value:
    return rt.evaluate(node.value)
