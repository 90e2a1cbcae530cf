"""A bound on the depth of a file's tree, found without parsing it.

LibCST's parser recurses on the native stack, so a deep enough tree kills the process. Depth comes
from brackets and blocks, but also from whatever chains: operators, attributes, calls, `elif`
clauses and adjacent string literals. The scan counts all of these, and so errs on the deep side.
"""

import re
from dataclasses import dataclass
from typing import NoReturn

from tflint_ckpt.syntax.module import BeyondLimit, point_at

MAX_DEPTH = 1000
MAX_BRACKETS = 100

_TOKEN = re.compile(
    r"""
    (?=[^\w \t=]|(?<![^\W\d])[afilnortyFRT])  # Refusing most characters at once is much faster.
    (?:
        (?P<opening>[(\[{])
      | (?P<closing>[)\]}])
      | (?P<dot>\.)
      | (?P<separator>[,;])
      | (?P<line>\n(?P<indent>[ \t\f]*)(?=[^\s#])(?P<elif>elif\b)?)
      | (?P<string>(?P<formatted>(?i:[ft]r?|r[ft]))?(?P<quote>"{3}|'{3}|["']))
      | (?P<operator>\*\*|//|<<|>>|[-+*/%@&|^~]|(?:and|or|not|if|await|yield)\b)
      | (?P<binder>(?:lambda|for)\b)
      | (?P<bound>:|in\b)
      | \#.* | \\\n
    )
    """,
    re.VERBOSE,
)
_STRING_STOPS = {
    quote: re.compile(rf"\\[^{{}}]|[{{}}]|(?P<end>{end})")
    for quote, end in {'"""': '"""', "'''": "'''", '"': '["\n]', "'": "['\n]"}.items()
}


def check_nesting(path: str, source: str) -> None:
    """Raise `UnreadableSource` if the tree may be deeper than the limits."""
    _Scan(path, source).code(brackets=0)


@dataclass(slots=True)
class _Chain:
    """The code between two separators, as deep as its operators plus its deepest operand."""

    operators: int = 0
    operand: int = 0
    deepest_operand: int = 0
    open_binders: int = 0
    """Commas between `lambda` and `:`, or between `for` and `in`, do not end a chain."""

    def depth(self) -> int:
        return self.operators + self.deepest_operand

    def add_operator(self) -> None:
        self.operators += 1
        self.operand = 0

    def extend_operand(self, inside: int) -> None:
        self.operand = max(self.operand, inside) + 1
        self.deepest_operand = max(self.deepest_operand, self.operand)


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
        deepest = 0
        chain = _Chain()
        while token := _TOKEN.search(self._source, self._offset):
            self._offset = token.end()
            match token.lastgroup:
                case "dot":
                    chain.extend_operand(0)
                case "opening":
                    chain.extend_operand(self.code(brackets + 1))
                case "closing" if brackets:
                    break
                case "string":
                    chain.extend_operand(self._string(token["quote"], token["formatted"], brackets))
                case "separator" if not chain.open_binders:
                    deepest = max(deepest, chain.depth())
                    chain = _Chain()
                case "line" if not brackets:
                    self._enter_line(len(token["indent"].expandtabs()), bool(token["elif"]))
                    chain = _Chain()
                case "operator":
                    chain.add_operator()
                case "binder":
                    chain.add_operator()
                    chain.open_binders += 1
                case "bound" if chain.open_binders:
                    chain.open_binders -= 1
                case "bound" if field_of and token[0] == ":":
                    chain.extend_operand(self._format_spec(field_of, brackets))
                    break
            if self._blocks[-1][1] + chain.depth() > MAX_DEPTH:
                self._refuse(f"more than {MAX_DEPTH} operators, clauses or literals are chained")
        else:
            self._offset = len(self._source)
        return max(deepest, chain.depth())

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
        while stop := self._next_stop(quote):
            if stop == "{" and formatted:
                if self._source.startswith("{", self._offset):
                    self._offset += 1
                else:
                    depth = max(depth, self.code(brackets + 1, quote))
        return depth

    def _format_spec(self, quote: str, brackets: int) -> int:
        depth = 0
        while (stop := self._next_stop(quote)) not in ("}", None):
            if stop == "{":
                depth = max(depth, self.code(brackets + 1, quote))
        return depth

    def _next_stop(self, quote: str) -> str | None:
        """The next brace or escape of a string, or None at its end."""
        stop = _STRING_STOPS[quote].search(self._source, self._offset)
        self._offset = stop.end() if stop else len(self._source)
        return stop[0] if stop and not stop["end"] else None

    def _refuse(self, reason: str) -> NoReturn:
        location = point_at(self._path, self._source, self._offset - 1)
        raise BeyondLimit(location, f"too deeply nested: {reason}")
