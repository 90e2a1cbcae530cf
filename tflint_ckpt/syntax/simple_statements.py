"""Lowering of the statements that hold no block."""

import ast
from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst

from tflint_ckpt.syntax import operators
from tflint_ckpt.syntax.cursor import Cursor
from tflint_ckpt.syntax.expressions import (
    after,
    expression,
    identifier,
    in_context,
    optional,
    target,
)


def simple_statements(cursor: Cursor, nodes: Sequence[cst.BaseSmallStatement]) -> list[ast.stmt]:
    """Lower the statements of one line."""
    statements = []
    for node in nodes:
        lower = _LOWERINGS.get(type(node)) or cursor.refuse_unsupported()
        start = cursor.position()
        statements.append(cursor.place(lower(cursor, node), start))
        cursor.take_optional(";")
    return statements


def skip_type_parameters(cursor: Cursor, node: cst.TypeParameters | None) -> None:
    if node is None:
        return
    cursor.take("[")
    for parameter in node.params:
        if not cursor.take_optional("**"):
            cursor.take_optional("*")
        identifier(cursor, parameter.param.name)
        if isinstance(parameter.param, cst.TypeVar) and parameter.param.bound:
            after(cursor, ":", parameter.param.bound)
        if parameter.default:
            cursor.take("=")
            if parameter.star:
                cursor.take("*")
            expression(cursor, parameter.default)
        cursor.take_optional(",")
    cursor.take("]")


def _keyword(token: str, kind: type[ast.stmt]) -> Callable[[Cursor, object], ast.stmt]:
    def lower(cursor: Cursor, _: object) -> ast.stmt:
        cursor.take(token)
        return kind()

    return lower


def _expression(cursor: Cursor, node: cst.Expr) -> ast.stmt:
    return ast.Expr(expression(cursor, node.value))


def _assign(cursor: Cursor, node: cst.Assign) -> ast.stmt:
    targets = []
    for each in node.targets:
        targets.append(target(cursor, each.target))
        cursor.take("=")
    return ast.Assign(targets, expression(cursor, node.value))


def _single_target(
    cursor: Cursor, node: cst.BaseExpression
) -> ast.Name | ast.Attribute | ast.Subscript:
    lowered = target(cursor, node)
    if not isinstance(lowered, ast.Name | ast.Attribute | ast.Subscript):
        cursor.refuse("invalid assignment target")
    return lowered


def _augmented_assign(cursor: Cursor, node: cst.AugAssign) -> ast.stmt:
    token, operator = operators.AUGMENTED[type(node.operator)]
    variable = _single_target(cursor, node.target)
    return ast.AugAssign(variable, operator, after(cursor, token, node.value))


def _annotated_assign(cursor: Cursor, node: cst.AnnAssign) -> ast.stmt:
    variable = _single_target(cursor, node.target)
    annotation = after(cursor, ":", node.annotation.annotation)
    value = after(cursor, "=", node.value) if node.value else None
    simple = isinstance(variable, ast.Name) and not node.target.lpar
    return ast.AnnAssign(variable, annotation, value, int(simple))


def _type_alias(cursor: Cursor, node: cst.TypeAlias) -> ast.stmt:
    cursor.take("type")
    name = target(cursor, node.name)
    skip_type_parameters(cursor, node.type_parameters)
    return ast.Assign([name], after(cursor, "=", node.value))


def _delete(cursor: Cursor, node: cst.Del) -> ast.stmt:
    deleted = in_context(after(cursor, "del", node.target), ast.Del())
    if isinstance(deleted, ast.Tuple) and not node.target.lpar:
        return ast.Delete(deleted.elts)
    return ast.Delete([deleted])


def _return(cursor: Cursor, node: cst.Return) -> ast.stmt:
    cursor.take("return")
    return ast.Return(optional(cursor, node.value))


def _raise(cursor: Cursor, node: cst.Raise) -> ast.stmt:
    cursor.take("raise")
    exception = optional(cursor, node.exc)
    return ast.Raise(exception, after(cursor, "from", node.cause.item) if node.cause else None)


def _assert(cursor: Cursor, node: cst.Assert) -> ast.stmt:
    test = after(cursor, "assert", node.test)
    return ast.Assert(test, after(cursor, ",", node.msg) if node.msg else None)


def _names(cursor: Cursor, nodes: Sequence[cst.NameItem]) -> list[str]:
    names = []
    for node in nodes:
        names.append(identifier(cursor, node.name))
        cursor.take_optional(",")
    return names


def _global(cursor: Cursor, node: cst.Global) -> ast.stmt:
    cursor.take("global")
    return ast.Global(_names(cursor, node.names))


def _nonlocal(cursor: Cursor, node: cst.Nonlocal) -> ast.stmt:
    cursor.take("nonlocal")
    return ast.Nonlocal(_names(cursor, node.names))


def _dotted_name(cursor: Cursor, node: cst.BaseExpression) -> str:
    if isinstance(node, cst.Attribute):
        package = _dotted_name(cursor, node.value)
        cursor.take(".")
        return f"{package}.{identifier(cursor, node.attr)}"
    assert isinstance(node, cst.Name)
    return identifier(cursor, node)


def _aliases(cursor: Cursor, nodes: Sequence[cst.ImportAlias] | cst.ImportStar) -> list[ast.alias]:
    if isinstance(nodes, cst.ImportStar):
        start = cursor.position()
        cursor.take("*")
        return [cursor.place(ast.alias("*"), start)]
    aliases = []
    for node in nodes:
        start = cursor.position()
        alias = ast.alias(_dotted_name(cursor, node.name))
        if node.asname:
            cursor.take("as")
            alias.asname = _dotted_name(cursor, node.asname.name)
        aliases.append(cursor.place(alias, start))
        cursor.take_optional(",")
    return aliases


def _import(cursor: Cursor, node: cst.Import) -> ast.stmt:
    cursor.take("import")
    return ast.Import(_aliases(cursor, node.names))


def _import_from(cursor: Cursor, node: cst.ImportFrom) -> ast.stmt:
    cursor.take("from")
    for _ in node.relative:
        cursor.take(".")
    module = _dotted_name(cursor, node.module) if node.module else None
    cursor.take("import")
    cursor.take_optional("(")
    aliases = _aliases(cursor, node.names)
    cursor.take_optional(")")
    return ast.ImportFrom(module, aliases, len(node.relative))


_LOWERINGS: dict[type[cst.BaseSmallStatement], Callable[[Cursor, Any], ast.stmt]] = {
    cst.AnnAssign: _annotated_assign,
    cst.Assert: _assert,
    cst.Assign: _assign,
    cst.AugAssign: _augmented_assign,
    cst.Break: _keyword("break", ast.Break),
    cst.Continue: _keyword("continue", ast.Continue),
    cst.Del: _delete,
    cst.Expr: _expression,
    cst.Global: _global,
    cst.Import: _import,
    cst.ImportFrom: _import_from,
    cst.Nonlocal: _nonlocal,
    cst.Pass: _keyword("pass", ast.Pass),
    cst.Raise: _raise,
    cst.Return: _return,
    cst.TypeAlias: _type_alias,
}
