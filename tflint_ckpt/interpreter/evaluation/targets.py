"""Assignment to names, attributes, items and patterns of them."""

import ast
from collections.abc import Iterator
from functools import lru_cache, partial

from tflint_ckpt.core.origin import Origins
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.evaluation import labels
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.lazy import exhaust
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.values import Body, Const, Elements, Unknown, Value, join_all


def bind(rt: RunState, name: str, value: Value | None) -> None:
    scope = rt.frame.scope
    names = scope.outer.get(name, scope).names
    rt.heap.write(names, scope.mangle(name) if scope.is_class else name, value)


def assign(rt: RunState, target: ast.expr, value: Value | None) -> None:
    """Assign to a target, or delete it with None."""
    if isinstance(target, ast.Name):
        bind(rt, target.id, value)
        if isinstance(value, Unknown):
            _note_name(rt, target.id, value)
        return
    match target:
        case ast.Attribute(value=owner, attr=name):
            holder, name = rt.evaluate(owner), rt.frame.scope.mangle(name)
            rt.library.surface.note_assignment(rt, holder, name)
            with labels.changing(rt, holder, name, value or "deleted"):
                holder.set_attribute(rt, name, value)
        case ast.Subscript(value=owner, slice=key):
            holder, entry = rt.evaluate(owner), rt.evaluate(key)
            if value is None and isinstance(holder, Dict) and not holder.lookup(rt, entry):
                rt.fail("KeyError")
            _set_item(rt, holder, entry, value)
        case ast.Starred(value=inner):
            assign(rt, inner, value)
        case ast.Tuple(elts=inner_targets) | ast.List(elts=inner_targets):
            values = _spread(rt, exhaust(rt, value), inner_targets) if value else None
            if value and values and value.is_vague:
                values = [
                    labels.label_part(rt, each, value, Const(index))
                    if not any(isinstance(t, ast.Starred) for t in inner_targets[: index + 1])
                    else each
                    for index, each in enumerate(values)
                ]
            for index, inner in enumerate(inner_targets):
                assign(rt, inner, values[index] if values else None)


def _note_name(rt: RunState, name: str, value: Unknown) -> None:
    statement = rt.frame.statement
    if value.identity and isinstance(statement, ast.Assign | ast.AnnAssign) and not value.symbolic:
        function = getattr(rt.frame.definition, "name", "")
        name = f"{function}.{name}" if function else name
        rt.record.assignments[value.identity.digest, name, statement] = None


def _set_item(rt: RunState, holder: Value, key: Value, value: Value | None) -> None:
    with labels.changing(rt, holder, key, value or "deleted"):
        holder.set_item(rt, key, value)


def place(rt: RunState, target: ast.expr) -> tuple[Value, Body]:
    """A target's value and a way to replace it, with the target's operands evaluated once."""
    match target:
        case ast.Attribute():
            owner, name = rt.evaluate(target.value), rt.frame.scope.mangle(target.attr)
            return rt.getattr(owner, name), partial(owner.set_attribute, rt, name)
        case ast.Subscript():
            owner, key = rt.evaluate(target.value), rt.evaluate(target.slice)
            current = labels.label_part(rt, owner.item(rt, key), owner, key)
            return current, partial(_set_item, rt, owner, key)
    return rt.evaluate(target), partial(assign, rt, target)


def _spread(rt: RunState, elements: Elements, targets: list[ast.expr]) -> list[Value]:
    items, rest, origins = elements
    count = len(targets)
    star = next((i for i, t in enumerate(targets) if isinstance(t, ast.Starred)), None)
    if rest is not None:
        known = items[: count if star is None else star]
        other = join_all(elements.all[len(known) :])
        values = [*known, *[other] * (count - len(known))]
        if star is not None:
            values[star] = List(Elements((), other, origins))
        return values
    if star is not None and len(items) >= count - 1:
        end = len(items) - (count - star - 1)
        return [*items[:star], List(Elements(items[star:end], None, origins)), *items[end:]]
    if len(items) != count:
        rt.fail("ValueError")
        return [Unknown(origins)] * count
    return list(items)


def taint(rt: RunState, statement: ast.stmt, origins: Origins) -> None:
    """Note that whatever either arm of a condition assigns depends on the condition."""
    scope = rt.frame.scope
    for owner, name in _assigned(statement):
        if owner is None:
            if (value := scope.outer.get(name, scope).names.get(name)) is not None:
                bind(rt, name, value.tagged(origins))
        elif (entries := getattr(scope.find(owner), "attributes", None)) and entries.has(name):
            rt.heap.write(entries, name, entries[name].tagged(origins))


@lru_cache(maxsize=4096)
def _assigned(statement: ast.stmt) -> tuple[tuple[str | None, str], ...]:
    return tuple(dict.fromkeys(_stores(statement)))


def _stores(node: ast.AST) -> Iterator[tuple[str | None, str]]:
    match node:
        case ast.Name(id=name, ctx=ast.Store()):
            yield None, name
        case ast.Attribute(value=ast.Name(id=owner), attr=name, ctx=ast.Store()):
            yield owner, name
        case ast.FunctionDef() | ast.ClassDef() | ast.Call():
            return
    for child in ast.iter_child_nodes(node):
        yield from _stores(child)
