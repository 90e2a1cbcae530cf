"""Lowering of expressions.

Each function in the table takes its node's tokens in source order. `expression` sees to the
parentheses around the node and to its position.
"""

import ast
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst

from tflint_ckpt.syntax import operators
from tflint_ckpt.syntax.cursor import Cursor
from tflint_ckpt.syntax.strings import string

_LOAD = ast.Load()
_STORE = ast.Store()
_SINGLETONS = {"None": None, "True": True, "False": False}
_OWN_THEIR_PARENTHESES = (cst.Tuple, cst.GeneratorExp)


def expression(cursor: Cursor, node: cst.BaseExpression) -> ast.expr:
    lower = _LOWERINGS.get(type(node)) or cursor.refuse_unsupported()
    start = cursor.position()
    if not node.lpar:
        return cursor.place(lower(cursor, node), start)

    for _ in node.lpar:
        innermost = cursor.position()
        cursor.take("(")
    start = cursor.position()
    lowered = cursor.place(lower(cursor, node), start)
    cursor.take(")")
    if isinstance(node, _OWN_THEIR_PARENTHESES):
        cursor.place(lowered, innermost)
    for _ in node.rpar[1:]:
        cursor.take(")")
    return lowered


def optional(cursor: Cursor, node: cst.BaseExpression | None) -> ast.expr | None:
    return None if node is None else expression(cursor, node)


def after(cursor: Cursor, token: str, node: cst.BaseExpression) -> ast.expr:
    """Lower an expression that `token` introduces."""
    cursor.take(token)
    return expression(cursor, node)


def target(cursor: Cursor, node: cst.BaseExpression) -> ast.expr:
    """Lower an expression that is assigned to."""
    return in_context(expression(cursor, node), _STORE)


def in_context(node: ast.expr, context: ast.expr_context) -> ast.expr:
    match node:
        case ast.Name() | ast.Attribute() | ast.Subscript():
            node.ctx = context
        case ast.Starred():
            node.ctx = context
            in_context(node.value, context)
        case ast.Tuple() | ast.List():
            node.ctx = context
            for element in node.elts:
                in_context(element, context)
    return node


def identifier(cursor: Cursor, node: cst.Name) -> str:
    name = node.value
    cursor.take(name)
    return name if name.isascii() else unicodedata.normalize("NFKC", name)


def arguments(cursor: Cursor, nodes: Sequence[cst.Arg]) -> tuple[list[ast.expr], list[ast.keyword]]:
    """Lower what lies between the parentheses of a call or a class definition."""
    positional: list[ast.expr] = []
    keywords: list[ast.keyword] = []
    for node in nodes:
        start = cursor.position()
        if node.keyword is not None:
            keyword = ast.keyword(identifier(cursor, node.keyword), after(cursor, "=", node.value))
            keywords.append(cursor.place(keyword, start))
        elif node.star == "**":
            keywords.append(cursor.place(ast.keyword(None, after(cursor, "**", node.value)), start))
        elif node.star == "*":
            positional.append(cursor.place(_starred(cursor, node), start))
        else:
            positional.append(expression(cursor, node.value))
        cursor.take_optional(",")
    return positional, keywords


def parameters(cursor: Cursor, node: cst.Parameters) -> ast.arguments:
    """Lower the parameters of a function or a lambda."""
    positional_only = [_parameter(cursor, each) for each in node.posonly_params]
    if positional_only:
        cursor.take("/")
        cursor.take_optional(",")
    positional = [_parameter(cursor, each) for each in node.params]
    vararg = kwarg = None
    if isinstance(node.star_arg, cst.Param):
        cursor.take("*")
        vararg, _ = _parameter(cursor, node.star_arg)
    elif isinstance(node.star_arg, cst.ParamStar):
        cursor.take("*")
        cursor.take(",")
    keyword_only = [_parameter(cursor, each) for each in node.kwonly_params]
    if node.star_kwarg is not None:
        cursor.take("**")
        kwarg, _ = _parameter(cursor, node.star_kwarg)
    return ast.arguments(
        posonlyargs=[name for name, _ in positional_only],
        args=[name for name, _ in positional],
        vararg=vararg,
        kwonlyargs=[name for name, _ in keyword_only],
        kw_defaults=[default for _, default in keyword_only],
        kwarg=kwarg,
        defaults=[default for _, default in positional_only + positional if default],
    )


def _parameter(cursor: Cursor, node: cst.Param) -> tuple[ast.arg, ast.expr | None]:
    start = cursor.position()
    name = identifier(cursor, node.name)
    annotation = after(cursor, ":", node.annotation.annotation) if node.annotation else None
    parameter = cursor.place(ast.arg(name, annotation), start)
    default = after(cursor, "=", node.default) if node.default else None
    cursor.take_optional(",")
    return parameter, default


def _name(cursor: Cursor, node: cst.Name) -> ast.expr:
    name = identifier(cursor, node)
    if node.value in _SINGLETONS:
        return ast.Constant(_SINGLETONS[name])
    return ast.Name(name, _LOAD)


def _integer(cursor: Cursor, node: cst.Integer) -> ast.expr:
    try:
        value = int(node.value, 0)
    except ValueError:
        cursor.refuse("an integer has more digits than Python will convert")
    cursor.take(node.value)
    return ast.Constant(value)


def _float(cursor: Cursor, node: cst.Float) -> ast.expr:
    cursor.take(node.value)
    return ast.Constant(float(node.value))


def _imaginary(cursor: Cursor, node: cst.Imaginary) -> ast.expr:
    cursor.take(node.value)
    return ast.Constant(complex(node.value))


def _ellipsis(cursor: Cursor, _: cst.Ellipsis) -> ast.expr:
    cursor.take("...")
    return ast.Constant(...)


def _string(cursor: Cursor, node: cst.BaseString) -> ast.expr:
    return string(cursor, node, expression)


def _attribute(cursor: Cursor, node: cst.Attribute) -> ast.expr:
    value = expression(cursor, node.value)
    cursor.take(".")
    return ast.Attribute(value, identifier(cursor, node.attr), _LOAD)


def _call(cursor: Cursor, node: cst.Call) -> ast.expr:
    function = expression(cursor, node.func)
    parenthesis = cursor.position()
    cursor.take("(")
    positional, keywords = arguments(cursor, node.args)
    cursor.take(")")
    # A bare generator borrows the parentheses of its call.
    if positional and type(only := node.args[0].value) is cst.GeneratorExp and not only.lpar:
        cursor.place(positional[0], parenthesis)
    return ast.Call(function, positional, keywords)


def _subscript(cursor: Cursor, node: cst.Subscript) -> ast.expr:
    value = expression(cursor, node.value)
    cursor.take("[")
    start = cursor.position()
    indices = []
    for element in node.slice:
        indices.append(_index(cursor, element.slice))
        comma = cursor.take_optional(",")
    index = indices[0]
    if comma or len(indices) > 1 or isinstance(index, ast.Starred):
        index = cursor.place(ast.Tuple(indices, _LOAD), start)
    cursor.take("]")
    return ast.Subscript(value, index, _LOAD)


def _index(cursor: Cursor, node: cst.BaseSlice) -> ast.expr:
    start = cursor.position()
    if isinstance(node, cst.Slice):
        lower = optional(cursor, node.lower)
        cursor.take(":")
        upper = optional(cursor, node.upper)
        cursor.take_optional(":")
        return cursor.place(ast.Slice(lower, upper, optional(cursor, node.step)), start)
    assert isinstance(node, cst.Index)
    if node.star:
        return cursor.place(_starred(cursor, node), start)
    return expression(cursor, node.value)


def _starred(cursor: Cursor, node: cst.StarredElement | cst.Arg | cst.Index) -> ast.expr:
    return ast.Starred(after(cursor, "*", node.value), _LOAD)


def _unary(cursor: Cursor, node: cst.UnaryOperation) -> ast.expr:
    token, operator = operators.UNARY[type(node.operator)]
    return ast.UnaryOp(operator, after(cursor, token, node.expression))


def _binary(cursor: Cursor, node: cst.BinaryOperation) -> ast.expr:
    token, operator = operators.BINARY[type(node.operator)]
    return ast.BinOp(expression(cursor, node.left), operator, after(cursor, token, node.right))


def _boolean(cursor: Cursor, node: cst.BooleanOperation) -> ast.expr:
    token, operator = operators.BOOLEAN[type(node.operator)]
    left = expression(cursor, node.left)
    right = after(cursor, token, node.right)
    if isinstance(left, ast.BoolOp) and left.op is operator and not node.left.lpar:
        left.values.append(right)
        return left
    return ast.BoolOp(operator, [left, right])


def _comparison(cursor: Cursor, node: cst.Comparison) -> ast.expr:
    lowered = ast.Compare(expression(cursor, node.left), [], [])
    for comparison in node.comparisons:
        tokens, operator = operators.COMPARISON[type(comparison.operator)]
        for token in tokens:
            cursor.take(token)
        lowered.ops.append(operator)
        lowered.comparators.append(expression(cursor, comparison.comparator))
    return lowered


def _conditional(cursor: Cursor, node: cst.IfExp) -> ast.expr:
    body = expression(cursor, node.body)
    return ast.IfExp(after(cursor, "if", node.test), body, after(cursor, "else", node.orelse))


def _named(cursor: Cursor, node: cst.NamedExpr) -> ast.expr:
    name = target(cursor, node.target)
    if not isinstance(name, ast.Name):
        cursor.refuse_unsupported()
    return ast.NamedExpr(name, after(cursor, ":=", node.value))


def _lambda(cursor: Cursor, node: cst.Lambda) -> ast.expr:
    cursor.take("lambda")
    return ast.Lambda(parameters(cursor, node.params), after(cursor, ":", node.body))


def _await(cursor: Cursor, node: cst.Await) -> ast.expr:
    return ast.Await(after(cursor, "await", node.expression))


def _yield(cursor: Cursor, node: cst.Yield) -> ast.expr:
    cursor.take("yield")
    if isinstance(node.value, cst.From):
        return ast.YieldFrom(after(cursor, "from", node.value.item))
    return ast.Yield(optional(cursor, node.value))


def _elements(cursor: Cursor, nodes: Sequence[cst.BaseElement]) -> list[ast.expr]:
    elements = []
    for node in nodes:
        element = node if isinstance(node, cst.StarredElement) else node.value
        elements.append(expression(cursor, element))
        cursor.take_optional(",")
    return elements


def _tuple(cursor: Cursor, node: cst.Tuple) -> ast.expr:
    return ast.Tuple(_elements(cursor, node.elements), _LOAD)


def _list(cursor: Cursor, node: cst.List) -> ast.expr:
    cursor.take("[")
    elements = _elements(cursor, node.elements)
    cursor.take("]")
    return ast.List(elements, _LOAD)


def _set(cursor: Cursor, node: cst.Set) -> ast.expr:
    cursor.take("{")
    elements = _elements(cursor, node.elements)
    cursor.take("}")
    return ast.Set(elements)


def _dict(cursor: Cursor, node: cst.Dict) -> ast.expr:
    lowered = ast.Dict([], [])
    cursor.take("{")
    for element in node.elements:
        key = expression(cursor, element.key) if isinstance(element, cst.DictElement) else None
        lowered.keys.append(key)
        lowered.values.append(after(cursor, ":" if key else "**", element.value))
        cursor.take_optional(",")
    cursor.take("}")
    return lowered


def _generators(cursor: Cursor, node: cst.CompFor | None) -> list[ast.comprehension]:
    generators = []
    while node is not None:
        if node.asynchronous:
            cursor.take("async")
        cursor.take("for")
        variable = target(cursor, node.target)
        iterable = after(cursor, "in", node.iter)
        conditions = [after(cursor, "if", condition.test) for condition in node.ifs]
        is_async = int(node.asynchronous is not None)
        generators.append(ast.comprehension(variable, iterable, conditions, is_async))
        node = node.inner_for_in
    return generators


def _generator(cursor: Cursor, node: cst.GeneratorExp) -> ast.expr:
    return ast.GeneratorExp(expression(cursor, node.elt), _generators(cursor, node.for_in))


def _list_comprehension(cursor: Cursor, node: cst.ListComp) -> ast.expr:
    lowered = ast.ListComp(after(cursor, "[", node.elt), _generators(cursor, node.for_in))
    cursor.take("]")
    return lowered


def _set_comprehension(cursor: Cursor, node: cst.SetComp) -> ast.expr:
    lowered = ast.SetComp(after(cursor, "{", node.elt), _generators(cursor, node.for_in))
    cursor.take("}")
    return lowered


def _dict_comprehension(cursor: Cursor, node: cst.DictComp) -> ast.expr:
    key, value = after(cursor, "{", node.key), after(cursor, ":", node.value)
    lowered = ast.DictComp(key, value, _generators(cursor, node.for_in))
    cursor.take("}")
    return lowered


_LOWERINGS: dict[type[cst.BaseExpression], Callable[[Cursor, Any], ast.expr]] = {
    cst.Attribute: _attribute,
    cst.Await: _await,
    cst.BinaryOperation: _binary,
    cst.BooleanOperation: _boolean,
    cst.Call: _call,
    cst.Comparison: _comparison,
    cst.ConcatenatedString: _string,
    cst.Dict: _dict,
    cst.DictComp: _dict_comprehension,
    cst.Ellipsis: _ellipsis,
    cst.Float: _float,
    cst.FormattedString: _string,
    cst.GeneratorExp: _generator,
    cst.IfExp: _conditional,
    cst.Imaginary: _imaginary,
    cst.Integer: _integer,
    cst.Lambda: _lambda,
    cst.List: _list,
    cst.ListComp: _list_comprehension,
    cst.Name: _name,
    cst.NamedExpr: _named,
    cst.Set: _set,
    cst.SetComp: _set_comprehension,
    cst.SimpleString: _string,
    cst.StarredElement: _starred,
    cst.Subscript: _subscript,
    cst.Tuple: _tuple,
    cst.UnaryOperation: _unary,
    cst.Yield: _yield,
}
