"""What an arm learns from its test. Without it, get-or-create would create on every call."""

import ast

from tflint_ckpt.interpreter.evaluation import targets
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.mappings import Keyed
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.values import Const, Unknown, Value


def narrow(rt: RunState, test: ast.expr, holds: bool) -> None:
    """Learn that a value is not None, or that a key or an attribute is there."""
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            narrow(rt, operand, not holds)
        case ast.BoolOp(op=op, values=values) if isinstance(op, ast.And) == holds:
            for value in values:
                narrow(rt, value, holds)
        case ast.Compare(left=left, ops=[ast.In() | ast.NotIn() as op], comparators=[right]):
            if isinstance(op, ast.In) == holds:
                keyed, key = _stored(rt, right), _stored(rt, left)
                if isinstance(keyed, Keyed) and isinstance(key, Const):
                    keyed.entries.confirm(rt.heap, key.value)
        case ast.Compare(left=left, ops=[op], comparators=[ast.Constant(value=None)]):
            if isinstance(op, ast.IsNot | ast.NotEq) == holds:
                narrow(rt, left, True)
        case ast.Call(func=ast.Name(id="hasattr"), args=[left, right]) if holds:
            owner, key = _stored(rt, left), _stored(rt, right)
            if isinstance(owner, Instance) and isinstance(key, Const) and _is_own(owner, key.value):
                owner.attributes.confirm(rt.heap, key.value)
        case ast.Name(id=name) if holds:
            if isinstance(unknown := rt.frame.scope.names.get(name), Unknown) and unknown.options:
                targets.bind(rt, name, unknown.present())
        case ast.Attribute(value=left, attr=name) if holds:
            owner = _stored(rt, left)
            if isinstance(owner, Instance) and owner.attributes.has(name):
                unknown = owner.attributes.own(name)
                if isinstance(unknown, Unknown) and unknown.options:
                    rt.heap.write(owner.attributes, name, unknown.present())


def _is_own(owner: Instance, name: str) -> bool:
    """Whether only the instance itself can have the attribute."""
    return not any(map(owner.cls.lookup, (name, "__getattr__")))


def _stored(rt: RunState, node: ast.expr) -> Value | None:
    """The value of an expression, where reading it again runs none of the program's code."""
    if isinstance(node, ast.Name | ast.Constant):
        return rt.evaluate(node)
    if isinstance(node, ast.Attribute) and isinstance(owner := _stored(rt, node.value), Instance):
        return owner.attributes.own(node.attr)
    return None
