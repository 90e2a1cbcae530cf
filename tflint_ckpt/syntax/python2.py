"""The edits that turn the syntax of Python 2 into that of Python 3."""

import keyword
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from tflint_ckpt.syntax.edits import Replacement
from tflint_ckpt.syntax.tokens import CLOSING, Token

Tokens = Sequence[Token]

_FULL_WIDTH = ord("\N{FULLWIDTH LATIN SMALL LETTER A}") - ord("a")
_UNICODE_ESCAPE = re.compile(r"\\(?:([uUN])|.)", re.DOTALL)
_NAMES_IN_PYTHON_2 = ("True", "False", "None", "async", "await", "nonlocal")


def async_names(lines: Sequence[Tokens]) -> Iterator[Replacement]:
    """`async` and `await` were ordinary names up to Python 3.6, except around a coroutine."""
    has_coroutine = any([t.text for t in line[:2]] == ["async", "def"] for line in lines)
    for line in lines:
        for index, token in enumerate(line):
            if token.text in ("async", "await"):
                assigned = _text(line, index + 1) == "=" or _text(line, index - 1) == "."
                if assigned or not has_coroutine:
                    yield _as_name(token)


def python2_edits(source: str, lines: Sequence[Tokens]) -> Iterator[Replacement]:
    futures = {t.text for line in lines if _text(line, 1) == "__future__" for t in line}
    for line in lines:
        yield from _indentation(source, line[0])
        yield from _backticks(line)
        for index, token in enumerate(line):
            if token.kind == "string":
                yield from _string(token, is_unicode="unicode_literals" in futures)
            elif token.kind == "number":
                yield from _number(token)
            elif token.text == "<>":
                yield _replace(token, "!=")
            elif token.text == "for" and token.depth:
                yield from _bare_tuple(line, index)
        for statement in _statements(line):
            yield from _constants_as_names(statement)
            first = statement[0].text
            if first in _STATEMENTS and not (first == "print" and "print_function" in futures):
                yield from _STATEMENTS[first](statement)


def _text(tokens: Tokens, index: int) -> str:
    return tokens[index].text if 0 <= index < len(tokens) else ""


def _replace(token: Token, text: str) -> Replacement:
    return Replacement(token.start, token.end, text)


def _after(token: Token, text: str) -> Replacement:
    return Replacement(token.end, token.end, text)


def _as_name(token: Token) -> Replacement:
    """Identifiers are normalized after keywords are recognized, so this spells the same name."""
    return Replacement(token.start, token.start + 1, chr(ord(token.text[0]) + _FULL_WIDTH))


def _statements(line: Tokens) -> Iterator[Tokens]:
    """The clauses and simple statements of a line."""
    lambdas = 0

    def separates(token: Token) -> bool:
        nonlocal lambdas
        if token.depth:
            return False
        if token.text == "lambda" or (token.text == ":" and lambdas):
            lambdas += 1 if token.text == "lambda" else -1
            return False
        return token.text in (":", ";")

    return (list(tokens) for is_separator, tokens in groupby(line, separates) if not is_separator)


def _outermost(statement: Tokens, text: str) -> Token | None:
    return next((token for token in statement if token.text == text and not token.depth), None)


def _indentation(source: str, first: Token) -> Iterator[Replacement]:
    start = source.rfind("\n", 0, first.start) + 1
    blanks = source[start : first.start]
    if "\t" in blanks and blanks.isspace():
        yield Replacement(start, first.start, blanks.rpartition("\f")[2].expandtabs(8))


def _backticks(line: Tokens) -> Iterator[Replacement]:
    after_operand = False
    for index, token in enumerate(line):
        if token.text == "`":
            touches = index and line[index - 1].end == token.start
            yield _replace(token, "))" if after_operand else " repr((" if touches else "repr((")
        elif token.kind == "name":
            reserved = keyword.iskeyword(token.text) or token.text in ("print", "exec")
            after_operand = not reserved or token.text in _NAMES_IN_PYTHON_2
        else:
            after_operand = token.kind != "operator" or token.text in CLOSING


def _string(token: Token, *, is_unicode: bool) -> Iterator[Replacement]:
    """Text and bytes are one type here, as they nearly are in Python 2."""
    length = len(token.text) - len(token.text.lstrip("bBfFrRuU"))
    prefix = token.text[:length].lower()
    if prefix in ("b", "br", "ur"):
        yield Replacement(token.start, token.start + length, "r" if "r" in prefix else "u")
    if prefix == "b" or not (prefix or is_unicode):
        for escape in _UNICODE_ESCAPE.finditer(token.text):
            if escape[1]:
                offset = token.start + escape.start()
                yield Replacement(offset, offset, "\\")


def _number(token: Token) -> Iterator[Replacement]:
    text = re.sub(r"^0(?=[0-7]+$)", "0o", token.text.rstrip("lL"))
    if text != token.text:
        yield _replace(token, text)


def _bare_tuple(line: Tokens, index: int) -> Iterator[Replacement]:
    """`[x for x in 1, 2]`."""
    depth, start, has_comma = line[index].depth, None, False
    for position in range(index + 1, len(line)):
        token = line[position]
        if token.depth < depth or (token.depth == depth and token.text in ("for", "if")):
            if start and has_comma:
                yield from (_after(start, "("), _after(line[position - 1], ")"))
            return
        if token.depth == depth:
            has_comma |= start is not None and token.text == ","
            start = start or (token if token.text == "in" else None)


def _constants_as_names(statement: Tokens) -> Iterator[Replacement]:
    assignment = _outermost(statement, "=")
    for index, token in enumerate(statement):
        if token.text == "nonlocal":
            if index or len(statement) == 1 or statement[1].kind != "name":
                yield _as_name(token)
        elif token.text in ("True", "False", "None"):
            is_target = assignment and token.start < assignment.start and not token.depth
            is_bound = _text(statement, index - 1) in (".", "as", "def", "class")
            if is_target or is_bound or _text(statement, index + 1) == "=":
                yield _as_name(token)


def _is_call(statement: Tokens) -> bool:
    return [token.text for token in statement[1:] if not token.depth] == ["(", ")"]


def _print(statement: Tokens) -> Iterator[Replacement]:
    if _is_call(statement):
        return
    yield _after(statement[0], "(")
    if _text(statement, 1) == ">>":
        yield _replace(statement[1], "file=")
        if comma := _outermost(statement, ","):
            yield from (_replace(comma, ", *["), _after(statement[-1], "]"))
    yield _after(statement[-1], ")")


def _exec(statement: Tokens) -> Iterator[Replacement]:
    if not _is_call(statement):
        yield from (_after(statement[0], "("), _after(statement[-1], ")"))
        if namespaces := _outermost(statement, "in"):
            yield _replace(namespaces, ",")


def _raise(statement: Tokens) -> Iterator[Replacement]:
    if comma := _outermost(statement, ","):
        yield from (_replace(comma, "("), _after(statement[-1], ")"))


def _except(statement: Tokens) -> Iterator[Replacement]:
    if comma := _outermost(statement, ","):
        target = statement[statement.index(comma) + 1 :]
        if len(target) == 1:
            yield _replace(comma, " as ")
        else:
            # Python 3 binds only a plain name. Nothing is known of the exception anyway.
            dropped = (token for token in (comma, *target) if token.kind != "string")
            yield from (_replace(token, "") for token in dropped)


_STATEMENTS = {"print": _print, "exec": _exec, "raise": _raise, "except": _except}
