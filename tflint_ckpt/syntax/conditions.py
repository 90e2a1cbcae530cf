"""What a condition needs of the names that it reads."""

import ast
from collections.abc import Iterator

from tflint_ckpt.core.detour import Need, Switch


def name_read(node: ast.expr) -> str | None:
    """The `x` of `x`, `a.x`, `a["x"]` or `a.get("x")`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return None if name.startswith("__") else name
        case (
            ast.Subscript(slice=ast.Constant(value=str(key)))
            | ast.Call(func=ast.Attribute(attr="get"), args=[ast.Constant(value=str(key)), *_])
        ):
            return key
    return None


def switches(test: ast.expr, holds: bool) -> Iterator[Switch]:
    """Values under which the test comes out as `holds`, as far as its form shows them."""
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            yield from switches(operand, not holds)
        case ast.BoolOp(op=op, values=values):
            parts = [list(switches(value, holds)) for value in values]
            needs_all = isinstance(op, ast.And) == holds
            for part in parts if needs_all else [*filter(None, parts)][:1]:
                yield from part
        case ast.Call(func=ast.Name(id="len" | "bool"), args=[operand]):
            yield from switches(operand, holds)
        case ast.Compare(left=left, ops=[op], comparators=[right]):
            yield from _compared(left, op, right, holds)
        case _ if name := name_read(test):
            yield Switch(name, Need.TRUE if holds else Need.FALSE)


def _compared(left: ast.expr, op: ast.cmpop, right: ast.expr, holds: bool) -> Iterator[Switch]:
    try:
        literal = ast.literal_eval(right)
    except (ValueError, TypeError):
        return
    if isinstance(op, ast.Gt | ast.GtE | ast.Lt | ast.LtE):
        if literal in (-1, 0, 1):
            yield from switches(left, holds == isinstance(op, ast.Gt | ast.GtE))
        return
    equal = holds == isinstance(op, ast.Eq | ast.Is | ast.In)
    is_choice = isinstance(op, ast.In | ast.NotIn) and isinstance(literal, list | tuple)
    if isinstance(left, ast.Call) and name_read(left.func) == "lower":
        left = getattr(left.func, "value", left)
    for each in (literal[:1] if equal else literal) if is_choice else [literal]:
        if each is None or each == "" or isinstance(each, bool):
            yield from switches(left, equal == bool(each))
        elif isinstance(each, str | int) and (name := name_read(left)):
            yield Switch(name, Need.EQUAL if equal else Need.UNEQUAL, each)
