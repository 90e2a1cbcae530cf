"""A bound on the depth of a file's tree, found without parsing it.

LibCST's parser recurses on the native stack, so a deep enough tree kills the process. Depth comes
from brackets and blocks, but also from whatever chains: operators, attributes, calls, `elif`
clauses and adjacent string literals. The scan counts all of these, and so errs on the deep side.
"""

import re
from typing import NoReturn

from tflint_ckpt.syntax.module import UnreadableSource, point_at

MAX_DEPTH = 1000
MAX_BRACKETS = 100

_TOKEN = re.compile(
    r"""
    (?=[^\w \t]|\b[adefilnorFRtTy])  # Most characters start no token, and are best refused at once.
    (?:
        (?P<opening>[(\[{])
      | (?P<closing>[)\]}])
      | (?P<separator>[,;])
      | (?P<line>\n(?P<indent>[ \t\f]*)(?=[^\s#])(?P<elif>elif\b)?)
      | (?P<string>(?P<formatted>(?i:[ft]r?|r[ft]))?(?P<quote>"{3}|'{3}|["']))
      | (?P<link>\.(?!\d)|\*\*|//|<<|>>|[-+*/%@&|^~]|(?:and|or|not|if|for|await|yield)\b)
      | (?P<lambda>lambda\b)
      | (?P<colon>:)
      | \#.* | \\\n
    )
    """,
    re.VERBOSE,
)
_QUOTES = ('"""', "'''", '"', "'")
_STRING_STOPS = {quote: re.compile(rf"\\[^{{}}]|{quote}|[{{}}]") for quote in _QUOTES}


def check_nesting(path: str, source: str) -> None:
    """Raise `UnreadableSource` if the tree may be deeper than the limits."""
    _Scan(path, source).code(brackets=0)


class _Scan:
    def __init__(self, path: str, source: str) -> None:
        self._path = path
        self._source = source
        self._offset = 0
        self._blocks = [(0, 0)]
        """The indentation and the depth of each open block."""

    def code(self, brackets: int, field_of: str | None = None) -> int:
        """The depth of the code up to its closing bracket, in an f-string if a quote is given."""
        if brackets > MAX_BRACKETS:
            self._refuse(f"more than {MAX_BRACKETS} brackets are open")
        # A run of code between two separators is as deep as its links and its deepest bracket.
        deepest = links = inner = lambdas = 0
        while token := _TOKEN.search(self._source, self._offset):
            self._offset = token.end()
            match token.lastgroup:
                case "link":
                    links += 1
                case "opening":
                    links += 1
                    inner = max(inner, self.code(brackets + 1))
                case "closing" if brackets:
                    break
                case "string":
                    links += 1
                    inner = max(inner, self._string(token["quote"], token["formatted"], brackets))
                case "separator" if not lambdas:
                    deepest = max(deepest, links + inner)
                    links = inner = 0
                case "line" if not brackets:
                    self._enter_line(len(token["indent"].expandtabs()), bool(token["elif"]))
                    links = inner = lambdas = 0
                case "lambda":
                    links += 1
                    lambdas += 1
                case "colon" if lambdas:
                    lambdas -= 1
                case "colon" if field_of:
                    inner = max(inner, self._format_spec(field_of, brackets))
                    break
            if self._blocks[-1][1] + links + inner > MAX_DEPTH:
                self._refuse(f"more than {MAX_DEPTH} operators, clauses or literals are chained")
        else:
            self._offset = len(self._source)
        return max(deepest, links + inner)

    def _enter_line(self, indentation: int, is_elif: bool) -> None:
        blocks = self._blocks
        while blocks[-1][0] > indentation:
            blocks.pop()
        if blocks[-1][0] < indentation:
            blocks.append((indentation, blocks[-1][1] + 1))
        elif is_elif:
            blocks[-1] = (indentation, blocks[-1][1] + 1)
        elif not self._source.startswith("else", self._offset):
            blocks[-1] = (indentation, blocks[-2][1] + 1 if indentation else 0)

    def _string(self, quote: str, formatted: str | None, brackets: int) -> int:
        depth = 0
        while (stop := self._next_stop(quote)) not in (quote, None):
            if stop == "{" and formatted:
                if self._source.startswith("{", self._offset):
                    self._offset += 1
                else:
                    depth = max(depth, self.code(brackets + 1, quote))
        return depth

    def _format_spec(self, quote: str, brackets: int) -> int:
        depth = 0
        while (stop := self._next_stop(quote)) not in (quote, "}", None):
            if stop == "{":
                depth = max(depth, self.code(brackets + 1, quote))
        return depth

    def _next_stop(self, quote: str) -> str | None:
        stop = _STRING_STOPS[quote].search(self._source, self._offset)
        self._offset = stop.end() if stop else len(self._source)
        return stop[0] if stop else None

    def _refuse(self, reason: str) -> NoReturn:
        location = point_at(self._path, self._source, self._offset - 1)
        raise UnreadableSource(location, f"too deeply nested: {reason}")
