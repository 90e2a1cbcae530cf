"""A reading position that follows the lowering through the source, token by token."""

import ast
import re
from typing import NoReturn, TypeVar

from tflint_ckpt.core.location import Location
from tflint_ckpt.syntax.module import Comment, UnreadableSource

Position = tuple[int, int]
"""A line from 1 and a column from 0, as `ast` counts them."""

_Node = TypeVar(
    "_Node",
    bound=ast.expr | ast.stmt | ast.pattern | ast.arg | ast.keyword | ast.alias | ast.excepthandler,
)

_BLANKS = re.compile(r"[ \t\f\n\\]*")
_COMMENT = re.compile(r"#.*")
_TRIVIA_STARTS = frozenset(" \t\f\n\\#")


class Cursor:
    """Gives nodes their positions and collects comments.

    LibCST's nodes have no positions, and its own way to compute them is slower than parsing. The
    lowering instead names each token in source order, and the cursor steps over it and over the
    blanks and comments that follow.
    """

    __slots__ = ("_line", "_line_offset", "comments", "end", "offset", "path", "source")

    def __init__(self, path: str, source: str) -> None:
        self.path = path
        self.source = source
        self.comments: list[Comment] = []
        self.offset = 0
        self.end: Position = (1, 0)
        """Where the last token ended."""
        self._line = 1
        self._line_offset = 0
        self.skip_trivia()

    def position(self) -> Position:
        """Where the next token starts."""
        return self._line, self.offset - self._line_offset

    def at(self, text: str) -> bool:
        return self.source.startswith(text, self.offset)

    def take(self, token: str) -> None:
        """Step over a token that lies on one line, and the trivia after it."""
        source, offset = self.source, self.offset
        if not source.startswith(token, offset):
            self.refuse_unsupported()
        self.offset = offset = offset + len(token)
        self.end = self._line, offset - self._line_offset
        if source[offset : offset + 1] in _TRIVIA_STARTS:
            self.skip_trivia()

    def take_optional(self, punctuation: str) -> bool:
        found = self.source.startswith(punctuation, self.offset)
        if found:
            self.take(punctuation)
        return found

    def take_text(self, text: str) -> None:
        """Step over part of a string literal, where blanks and `#` are not trivia."""
        if not self.at(text):
            self.refuse_unsupported()
        self._advance(text)
        self.end = self.position()

    def skip_trivia(self) -> None:
        while True:
            if blanks := _BLANKS.match(self.source, self.offset):
                self._advance(blanks[0])
            if not (comment := _COMMENT.match(self.source, self.offset)):
                return
            line, column = self.position()
            text = comment[0]
            location = Location(self.path, line, column + 1, line, column + 1 + len(text))
            self.comments.append(Comment(location, text))
            self.offset = comment.end()

    def place(self, node: _Node, start: Position) -> _Node:
        """Make `node` span from `start` to the end of the last token."""
        node.lineno, node.col_offset = start
        node.end_lineno, node.end_col_offset = self.end
        return node

    def refuse(self, message: str, at: Position | None = None) -> NoReturn:
        line, column = at or self.position()
        raise UnreadableSource(Location.point(self.path, line, column + 1), message)

    def refuse_unsupported(self) -> NoReturn:
        """LibCST accepts more than the lowering knows, such as the grammar of later Pythons."""
        self.refuse("only the grammar of Python 3.13 and earlier is known")

    def _advance(self, text: str) -> None:
        if "\n" in text:
            self._line += text.count("\n")
            self._line_offset = self.offset + text.rindex("\n") + 1
        self.offset += len(text)
