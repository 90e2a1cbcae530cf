"""The statements of a `.gin` file."""

import ast
import io
import re
import tokenize
from collections.abc import Iterator
from typing import NamedTuple

_LAYOUT = (tokenize.COMMENT, tokenize.NL, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER)
_KEY = r"[\w./]+"


class GinBinding(NamedTuple):
    key: str
    """`scope/function.parameter`, or the name of a macro."""
    value: ast.expr
    """In it, `@name` reads `reference["name"]`, and `%name` reads `macro["name"]`."""
    line: int
    column: int


class GinInclude(NamedTuple):
    path: str


class GinImport(NamedTuple):
    module: str


GinStatement = GinBinding | GinInclude | GinImport


def parse(text: str) -> list[GinStatement] | None:
    """None if any of it is not understood."""
    try:
        return list(_statements(text))
    except (SyntaxError, ValueError, RecursionError, tokenize.TokenError):
        return None


def _statements(text: str) -> Iterator[GinStatement]:
    block, depth = "", 0
    for tokens in _logical_lines(text):
        words, (line, column) = [token.string for token in tokens], tokens[0].start
        block = block if column > depth else ""
        match words:
            case ["include", path]:
                yield GinInclude(str(ast.literal_eval(path)))
            case ["import", *parts] if "as" not in parts:
                yield GinImport("".join(parts))
            case [*parts, ":"]:
                block, depth = "".join(parts) + ".", column
            case _:
                equals = words.index("=")
                key = block + "".join(words[:equals])
                if not re.fullmatch(_KEY, key):
                    raise SyntaxError(key)
                yield GinBinding(key, _expression(tokens[equals + 1 :]), line, column + 1)


def _logical_lines(text: str) -> Iterator[list[tokenize.TokenInfo]]:
    line: list[tokenize.TokenInfo] = []
    for token in tokenize.generate_tokens(io.StringIO(text + "\n").readline):
        if token.type == tokenize.NEWLINE and line:
            yield line
            line = []
        elif token.type not in _LAYOUT and token.string.strip():
            line.append(token)


def _expression(tokens: list[tokenize.TokenInfo]) -> ast.expr:
    """Python's syntax, once the references and macros are respelled."""
    parts: list[str] = []
    for token in tokens:
        if parts and parts[-1][0] in "@%" and re.fullmatch(_KEY, token.string):
            parts[-1] += token.string
        else:
            parts.append(token.string)
    tables = {"@": "reference", "%": "macro"}
    words = (f"{tables[part[0]]}[{part[1:]!r}]" if part[0] in tables else part for part in parts)
    return ast.parse(" ".join(words), mode="eval").body
