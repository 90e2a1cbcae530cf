"""Lowering of string literals, their implicit concatenation, and f-strings."""

import ast
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

import libcst as cst

from tflint_ckpt.syntax.cursor import Cursor, Position
from tflint_ckpt.syntax.escapes import unescape_bytes, unescape_text

LowerExpression = Callable[[Cursor, cst.BaseExpression], ast.expr]

_NO_CONVERSION = -1


def string(cursor: Cursor, node: cst.BaseString, expression: LowerExpression) -> ast.expr:
    """Lower adjacent literals to one node. `expression` lowers what is inside the braces."""
    pieces: list[ast.expr] = []
    formatted = False
    for literal in _literals(node):
        if isinstance(literal, cst.SimpleString):
            pieces.append(_plain(cursor, literal))
        elif isinstance(literal, cst.FormattedString):
            formatted = True
            cursor.take_text(literal.start)
            pieces += _parts(cursor, literal.parts, "r" in literal.prefix, expression)
            cursor.take(literal.end)
        else:
            cursor.refuse_unsupported()
    return _joined(pieces) if formatted else _merged(pieces)[0]


def _literals(node: cst.BaseString) -> Iterator[cst.BaseString]:
    while isinstance(node, cst.ConcatenatedString):
        yield node.left
        node = node.right
    yield node


def _plain(cursor: Cursor, node: cst.SimpleString) -> ast.Constant:
    start = cursor.position()
    prefix = node.prefix
    value: str | bytes
    if "b" in prefix:
        value = _bytes(cursor, node.raw_value, "r" in prefix)
    else:
        value = _text(cursor, node.raw_value, "r" in prefix)
    cursor.take_text(node.value)
    cursor.skip_trivia()
    return cursor.place(ast.Constant(value, "u" if node.value[0] == "u" else None), start)


def _text(cursor: Cursor, body: str, raw: bool) -> str:
    try:
        return body if raw else unescape_text(body)
    except ValueError as error:
        cursor.refuse(str(error))


def _bytes(cursor: Cursor, body: str, raw: bool) -> bytes:
    if not body.isascii():
        cursor.refuse("bytes can only contain ASCII characters")
    try:
        return body.encode() if raw else unescape_bytes(body)
    except ValueError as error:
        cursor.refuse(str(error))


def _parts(
    cursor: Cursor,
    parts: Sequence[cst.BaseFormattedStringContent],
    raw: bool,
    expression: LowerExpression,
) -> Iterator[ast.expr]:
    for part in parts:
        if isinstance(part, cst.FormattedStringExpression):
            yield from _field(cursor, part, raw, expression)
        elif isinstance(part, cst.FormattedStringText):
            start = cursor.position()
            text = _text(cursor, part.value.replace("{{", "{").replace("}}", "}"), raw)
            cursor.take_text(part.value)
            yield cursor.place(ast.Constant(text), start)


def _field(
    cursor: Cursor, node: cst.FormattedStringExpression, raw: bool, expression: LowerExpression
) -> Iterator[ast.expr]:
    start = cursor.position()
    inside = cursor.offset + 1
    cursor.take("{")
    value = expression(cursor, node.expression)
    conversion = _NO_CONVERSION
    if cursor.take_optional("="):
        yield _echo(cursor, inside, start)
        if node.format_spec is None:
            conversion = ord("r")
    if node.conversion:
        cursor.take("!")
        cursor.take(node.conversion)
        conversion = ord(node.conversion)
    spec = None
    if cursor.at(":"):
        colon = cursor.position()
        cursor.take_text(":")
        pieces = list(_parts(cursor, node.format_spec or (), raw, expression))
        spec = cursor.place(_joined(pieces), colon)
    cursor.take_text("}")
    yield cursor.place(ast.FormattedValue(value, conversion, spec), start)


def _echo(cursor: Cursor, offset: int, brace: Position) -> ast.Constant:
    """The text that `{x = }` prints before the value, blanks included."""
    echo = ast.Constant(cursor.source[offset : cursor.offset])
    echo.lineno, echo.col_offset = brace[0], brace[1] + 1
    echo.end_lineno, echo.end_col_offset = cursor.position()
    return echo


def _joined(pieces: list[ast.expr]) -> ast.JoinedStr:
    return ast.JoinedStr(
        [piece for piece in _merged(pieces) if not isinstance(piece, ast.Constant) or piece.value]
    )


def _merged(pieces: list[ast.expr]) -> list[ast.expr]:
    """Replace each run of constants with one that spans it."""
    if len(pieces) == 1:
        return pieces
    merged: list[ast.expr] = []
    for _, group in groupby(pieces, type):
        run = list(group)
        first, last = run[0], run[-1]
        if isinstance(first, ast.Constant):
            values = [piece.value for piece in run if isinstance(piece, ast.Constant)]
            first.value = _concatenated(values)
            first.end_lineno, first.end_col_offset = last.end_lineno, last.end_col_offset
            run = [first]
        merged += run
    return merged


def _concatenated(values: Sequence[object]) -> str | bytes:
    # The parser has already refused a mix of text and bytes.
    if isinstance(values[0], bytes):
        return b"".join(value for value in values if isinstance(value, bytes))
    return "".join(map(str, values))
