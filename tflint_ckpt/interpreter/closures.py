"""What a piece of code reads from around it, which with the code decides its effect."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from tflint_ckpt.core.identity import Identity, identity_of
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.scopes import Scope
from tflint_ckpt.interpreter.values import Const, Essence, Value

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Path = tuple[str | Const, ...]
"""A name, and the attributes and constant items that are read from it."""


class _Summary(NamedTuple):
    code: Identity
    reads: tuple[Path, ...]


def closure(rt: Runtime, node: ast.AST, scope: Scope, receiver: Value | None = None) -> Essence:
    """A method's `receiver` counts only with the attributes that it reads."""
    code, reads = _summary(node)
    return [code, *_values(rt, reads, node, scope, receiver)]


def _values(
    rt: Runtime, reads: Iterable[Path], node: ast.AST, scope: Scope, receiver: Value | None = None
) -> Essence:
    first = _first_parameter(node)
    parts: list[object] = []
    for name, *steps in reads:
        assert isinstance(name, str)
        if name == first and not receiver:
            continue
        if name == "super":
            # An inherited method may read any attribute, and only a receiver tells of which object.
            parts.append(receiver or (isinstance(node, _Definition) and "any receiver") or None)
        value = receiver if name == first else find(rt, scope, name)
        for step in steps:
            key = scope.mangle(step) if isinstance(step, str) else step
            if value is None or (inner := value.peek(rt, key)) is None:
                break
            value = inner
        parts.append(value or "unbound")
    return parts


def code_of(node: ast.AST) -> Identity:
    return _summary(node).code


def inputs_of(rt: Runtime, loop: ast.For, scope: Scope) -> Essence:
    """What an iteration reads. A list that it only appends to is not among that."""
    paths = _summary(loop).reads
    return [
        "appended to" if path[1:] == ("append",) and _is_list(part) else part
        for path in paths
        for part in _values(rt, [path], loop, scope)
    ]


def _is_list(part: object) -> bool:
    return isinstance(part, Value) and part.types == ("builtins.list",)


@lru_cache(maxsize=4096)
def free_names(node: ast.AST) -> tuple[str, ...]:
    """The names that a function or a statement may read from the scope that it stands in."""
    return tuple(dict.fromkeys(str(path[0]) for path in _read(node, frozenset())))


def captured(node: ast.AST, scope: Scope) -> Iterator[Value]:
    """What a function keeps alive of the calls around it."""
    for name in free_names(node):
        value = scope.find(name)
        if value is not None and value is not scope.module.scope.names.find(name):
            yield value


def find(rt: Runtime, scope: Scope, name: str) -> Value | None:
    if found := scope.find(name):
        return found
    if hasattr(builtins, name):
        return rt.library.resolve(rt, f"builtins.{name}")
    return scope.module.starred(rt, name) or scope.module.scope.names.find(name)


def _first_parameter(node: ast.AST) -> str | None:
    if not isinstance(node, _Definition):
        return None
    return next((each.arg for each in (*node.args.posonlyargs, *node.args.args)), None)


@lru_cache(maxsize=4096)
def _summary(node: ast.AST) -> _Summary:
    if isinstance(node, ast.For | ast.AsyncFor):
        # What it walks has been evaluated, and has an identity of its own.
        reads = _read_in_block([*node.body, *node.orelse], _stored(node.target))
        code: list[ast.AST] = [node.target, *node.body, ast.Pass(), *node.orelse]
    elif isinstance(node, _Definition):
        reads, code = _read_in_function(node, kept=_first_parameter(node)), [node]
    else:
        reads, code = _read(node, frozenset()), [node]
    paths = {repr(path): path for path in reads}
    return _Summary(identity_of([_spelled(code)]), tuple(paths.values()))


def _spelled(node: object) -> object:
    """The code without its positions and docstrings."""
    if isinstance(node, ast.AST):
        fields = (getattr(node, name, None) for name in node._fields if name != "ctx")
        return type(node).__name__, *map(_spelled, fields)
    if isinstance(node, list):
        return [_spelled(each) for each in node if not _is_remark(each)]
    return node


def _is_remark(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _stored(node: ast.AST) -> frozenset[str]:
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    return frozenset(each.id for each in names if isinstance(getattr(each, "ctx", 0), ast.Store))


def _read_in_function(node: _Definition, kept: str | None = None) -> Iterator[Path]:
    shared = (each for each in ast.walk(node) if isinstance(each, ast.Global | ast.Nonlocal))
    parameters = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
    body = node.body if isinstance(node.body, list) else [node.body]
    own = parameters.union(*(_assigned(each) for each in body))
    own -= {kept, *(name for each in shared for name in each.names)}
    for each in body:
        yield from _read(each, frozenset(own))


def _assigned(node: ast.AST) -> Iterator[str]:
    """The names that it binds in its own scope."""
    if isinstance(node, ast.Name):
        yield from _stored(node)
    elif isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node.name
    elif not isinstance(node, _Definition | _Comprehension):
        for child in ast.iter_child_nodes(node):
            yield from _assigned(child)


def _read_in_block(body: Iterable[ast.stmt], own: frozenset[str]) -> Iterator[Path]:
    for statement in body:
        yield from _read(statement, own)
        own = own.union(_surely_assigned(statement))


def _surely_assigned(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, ast.Assign):
        yield from (name for target in statement.targets for name in _assigned(target))
    elif isinstance(statement, ast.With) and "suppress" not in str(_spelled(statement.items)):
        yield from (name for each in statement.body for name in _surely_assigned(each))


def _read(node: ast.AST, own: frozenset[str]) -> Iterator[Path]:
    """The paths that it may read, apart from those below the names in `own`."""
    if path := _path(node):
        yield from [path] if path[0] not in own else ()
    elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        yield from [(node.target.id,)] if node.target.id not in own else ()
        yield from _read(node.value, own)
    elif isinstance(node, ast.For):
        yield from _read(node.iter, own)
        yield from _read_in_block(node.body, own | _stored(node.target))
        yield from _read_in_block(node.orelse, own)
    elif isinstance(node, ast.If | ast.While):
        yield from _read(node.test, own)
        yield from _read_in_block(node.body, own)
        yield from _read_in_block(node.orelse, own)
    elif isinstance(node, ast.With):
        for item in node.items:
            yield from _read(item, own)
            own |= _stored(item)
        yield from _read_in_block(node.body, own)
    elif isinstance(node, _Comprehension):
        for clause in node.generators:
            yield from _read(clause.iter, own)
            own |= _stored(clause.target)
            yield from (path for test in clause.ifs for path in _read(test, own))
        for result in (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,):
            yield from _read(result, own)
    elif isinstance(node, _Definition):
        yield from _read(node.args, own)
        yield from (path for path in _read_in_function(node) if path[0] not in own)
    else:
        for child in ast.iter_child_nodes(node):
            yield from _read(child, own)


def _path(node: ast.AST) -> Path | None:
    if isinstance(getattr(node, "ctx", None), ast.Store):
        return None
    match node:
        case ast.Name(id=name):
            return (name,)
        case ast.Attribute(value=owner, attr=name) if path := _path(owner):
            return (*path, name)
        case ast.Subscript(value=owner, slice=ast.Constant(value=key)) if path := _path(owner):
            return (*path, Const(key))
    return None
