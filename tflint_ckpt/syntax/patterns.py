"""Lowering of the patterns of a `match` statement."""

import ast
from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst

from tflint_ckpt.syntax.cursor import Cursor
from tflint_ckpt.syntax.expressions import expression, identifier


def pattern(cursor: Cursor, node: cst.MatchPattern) -> ast.pattern:
    # LibCST hangs parentheses on a pattern or on its value, depending on the kind of pattern.
    innermost = cursor.position()
    for _ in node.lpar:
        innermost = cursor.position()
        cursor.take("(")
    start = cursor.position()
    lowered = cursor.place(_LOWERINGS[type(node)](cursor, node), start)
    for depth, _ in enumerate(node.rpar):
        cursor.take(")")
        if depth == 0 and isinstance(node, cst.MatchTuple):
            cursor.place(lowered, innermost)
    return lowered


def _binding(cursor: Cursor, node: cst.Name | None) -> str | None:
    if node is None or node.value == "_":
        cursor.take("_")
        return None
    return identifier(cursor, node)


def _value(cursor: Cursor, node: cst.MatchValue) -> ast.pattern:
    return ast.MatchValue(expression(cursor, node.value.with_changes(lpar=(), rpar=())))


def _singleton(cursor: Cursor, node: cst.MatchSingleton) -> ast.pattern:
    name = identifier(cursor, node.value)
    return ast.MatchSingleton(None if name == "None" else name == "True")


def _as(cursor: Cursor, node: cst.MatchAs) -> ast.pattern:
    inner = None
    if node.pattern is not None:
        inner = pattern(cursor, node.pattern)
        cursor.take("as")
    return ast.MatchAs(inner, _binding(cursor, node.name))


def _or(cursor: Cursor, node: cst.MatchOr) -> ast.pattern:
    alternatives = []
    for element in node.patterns:
        alternatives.append(pattern(cursor, element.pattern))
        cursor.take_optional("|")
    return ast.MatchOr(alternatives)


def _elements(
    cursor: Cursor, nodes: Sequence[cst.MatchSequenceElement | cst.MatchStar]
) -> list[ast.pattern]:
    elements: list[ast.pattern] = []
    for node in nodes:
        if isinstance(node, cst.MatchStar):
            start = cursor.position()
            cursor.take("*")
            elements.append(cursor.place(ast.MatchStar(_binding(cursor, node.name)), start))
        else:
            elements.append(pattern(cursor, node.value))
        cursor.take_optional(",")
    return elements


def _tuple(cursor: Cursor, node: cst.MatchTuple) -> ast.pattern:
    return ast.MatchSequence(_elements(cursor, node.patterns))


def _list(cursor: Cursor, node: cst.MatchList) -> ast.pattern:
    if node.lbracket:
        cursor.take("[")
    elements = _elements(cursor, node.patterns)
    if node.rbracket:
        cursor.take("]")
    return ast.MatchSequence(elements)


def _mapping(cursor: Cursor, node: cst.MatchMapping) -> ast.pattern:
    lowered = ast.MatchMapping([], [], None)
    cursor.take("{")
    for element in node.elements:
        lowered.keys.append(expression(cursor, element.key))
        cursor.take(":")
        lowered.patterns.append(pattern(cursor, element.pattern))
        cursor.take_optional(",")
    if node.rest is not None:
        cursor.take("**")
        lowered.rest = identifier(cursor, node.rest)
        cursor.take_optional(",")
    cursor.take("}")
    return lowered


def _class(cursor: Cursor, node: cst.MatchClass) -> ast.pattern:
    cls = expression(cursor, node.cls)
    cursor.take("(")
    lowered = ast.MatchClass(cls, _elements(cursor, node.patterns), [], [])
    for keyword in node.kwds:
        lowered.kwd_attrs.append(identifier(cursor, keyword.key))
        cursor.take("=")
        lowered.kwd_patterns.append(pattern(cursor, keyword.pattern))
        cursor.take_optional(",")
    cursor.take(")")
    return lowered


_LOWERINGS: dict[type[cst.MatchPattern], Callable[[Cursor, Any], ast.pattern]] = {
    cst.MatchAs: _as,
    cst.MatchClass: _class,
    cst.MatchList: _list,
    cst.MatchMapping: _mapping,
    cst.MatchOr: _or,
    cst.MatchSingleton: _singleton,
    cst.MatchTuple: _tuple,
    cst.MatchValue: _value,
}
