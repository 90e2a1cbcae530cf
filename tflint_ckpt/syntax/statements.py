"""Lowering of blocks, and of the statements that hold them."""

import ast
import sys
from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst

from tflint_ckpt.syntax.cursor import Cursor
from tflint_ckpt.syntax.expressions import (
    after,
    arguments,
    expression,
    identifier,
    optional,
    parameters,
    target,
)
from tflint_ckpt.syntax.patterns import pattern
from tflint_ckpt.syntax.simple_statements import simple_statements, skip_type_parameters


def statements(cursor: Cursor, nodes: Sequence[cst.BaseStatement]) -> list[ast.stmt]:
    lowered: list[ast.stmt] = []
    for node in nodes:
        if isinstance(node, cst.SimpleStatementLine):
            lowered += simple_statements(cursor, node.body)
        else:
            lower = _LOWERINGS.get(type(node)) or cursor.refuse_unsupported()
            lowered.append(lower(cursor, node))
    return lowered


def _block(cursor: Cursor, node: cst.BaseSuite) -> list[ast.stmt]:
    cursor.take(":")
    if isinstance(node, cst.SimpleStatementSuite):
        return simple_statements(cursor, node.body)
    assert isinstance(node, cst.IndentedBlock)
    return statements(cursor, node.body)


def _clause(cursor: Cursor, keyword: str, node: cst.Else | cst.Finally | None) -> list[ast.stmt]:
    if node is None:
        return []
    cursor.take(keyword)
    return _block(cursor, node.body)


def _opening(cursor: Cursor, keyword: str, node: cst.For | cst.With | cst.FunctionDef) -> None:
    if node.asynchronous:
        cursor.take("async")
    cursor.take(keyword)


def _if(cursor: Cursor, node: cst.If, keyword: str = "if") -> ast.stmt:
    start = cursor.position()
    test = after(cursor, keyword, node.test)
    body = _block(cursor, node.body)
    if isinstance(node.orelse, cst.If):
        orelse = [_if(cursor, node.orelse, "elif")]
    else:
        orelse = _clause(cursor, "else", node.orelse)
    return cursor.place(ast.If(test, body, orelse), start)


def _while(cursor: Cursor, node: cst.While) -> ast.stmt:
    start = cursor.position()
    test = after(cursor, "while", node.test)
    body = _block(cursor, node.body)
    return cursor.place(ast.While(test, body, _clause(cursor, "else", node.orelse)), start)


def _for(cursor: Cursor, node: cst.For) -> ast.stmt:
    start = cursor.position()
    _opening(cursor, "for", node)
    variable = target(cursor, node.target)
    iterable = after(cursor, "in", node.iter)
    body = _block(cursor, node.body)
    orelse = _clause(cursor, "else", node.orelse)
    kind = ast.AsyncFor if node.asynchronous else ast.For
    return cursor.place(kind(variable, iterable, body, orelse), start)


def _with(cursor: Cursor, node: cst.With) -> ast.stmt:
    start = cursor.position()
    _opening(cursor, "with", node)
    if isinstance(node.lpar, cst.LeftParen):
        cursor.take("(")
    items = []
    for each in node.items:
        item = ast.withitem(expression(cursor, each.item))
        if each.asname:
            cursor.take("as")
            item.optional_vars = target(cursor, each.asname.name)
        items.append(item)
        cursor.take_optional(",")
    cursor.take_optional(")")
    kind = ast.AsyncWith if node.asynchronous else ast.With
    return cursor.place(kind(items, _block(cursor, node.body)), start)


def _try(cursor: Cursor, node: cst.Try | cst.TryStar) -> ast.stmt:
    start = cursor.position()
    cursor.take("try")
    body = _block(cursor, node.body)
    handlers = [_handler(cursor, handler) for handler in node.handlers]
    orelse = _clause(cursor, "else", node.orelse)
    finalbody = _clause(cursor, "finally", node.finalbody)
    return cursor.place(ast.Try(body, handlers, orelse, finalbody), start)


def _handler(cursor: Cursor, node: cst.ExceptHandler | cst.ExceptStarHandler) -> ast.ExceptHandler:
    start = cursor.position()
    cursor.take("except")
    cursor.take_optional("*")
    # Python 3.14 reads `except A, b` as two classes, but TensorFlow code means it as `A as b`.
    if isinstance(node.type, cst.Tuple) and not node.type.lpar:
        cursor.refuse("several exception types must be parenthesized")
    caught = optional(cursor, node.type)
    name = None
    if node.name and isinstance(node.name.name, cst.Name):
        cursor.take("as")
        name = identifier(cursor, node.name.name)
    return cursor.place(ast.ExceptHandler(caught, name, _block(cursor, node.body)), start)


def _match(cursor: Cursor, node: cst.Match) -> ast.stmt:
    start = cursor.position()
    subject = after(cursor, "match", node.subject)
    cursor.take(":")
    return cursor.place(ast.Match(subject, [_case(cursor, case) for case in node.cases]), start)


def _case(cursor: Cursor, node: cst.MatchCase) -> ast.match_case:
    cursor.take("case")
    matched = pattern(cursor, node.pattern)
    guard = after(cursor, "if", node.guard) if node.guard else None
    return ast.match_case(matched, guard, _block(cursor, node.body))


def _function(cursor: Cursor, node: cst.FunctionDef) -> ast.stmt:
    decorators = [after(cursor, "@", each.decorator) for each in node.decorators]
    start = cursor.position()
    _opening(cursor, "def", node)
    name = identifier(cursor, node.name)
    skip_type_parameters(cursor, node.type_parameters)
    cursor.take("(")
    signature = parameters(cursor, node.params)
    cursor.take(")")
    returns = after(cursor, "->", node.returns.annotation) if node.returns else None
    body = _block(cursor, node.body)
    kind = ast.AsyncFunctionDef if node.asynchronous else ast.FunctionDef
    function = kind(name, signature, body, decorators, returns, None, **_no_type_parameters())
    return cursor.place(function, start)


def _class(cursor: Cursor, node: cst.ClassDef) -> ast.stmt:
    decorators = [after(cursor, "@", each.decorator) for each in node.decorators]
    start = cursor.position()
    cursor.take("class")
    name = identifier(cursor, node.name)
    skip_type_parameters(cursor, node.type_parameters)
    cursor.take_optional("(")
    bases, keywords = arguments(cursor, [*node.bases, *node.keywords])
    cursor.take_optional(")")
    body = _block(cursor, node.body)
    definition = ast.ClassDef(name, bases, keywords, body, decorators, **_no_type_parameters())
    return cursor.place(definition, start)


def _no_type_parameters() -> dict[str, Any]:
    """The field that definitions must have from Python 3.12 on, and cannot have before."""
    return {"type_params": []} if sys.version_info >= (3, 12) else {}


# These place their own nodes, because a definition starts after its decorators.
_LOWERINGS: dict[type[cst.BaseStatement], Callable[[Cursor, Any], ast.stmt]] = {
    cst.ClassDef: _class,
    cst.For: _for,
    cst.FunctionDef: _function,
    cst.If: _if,
    cst.Match: _match,
    cst.Try: _try,
    cst.TryStar: _try,
    cst.While: _while,
    cst.With: _with,
}
