"""What reading a source file can come to."""

import ast
from dataclasses import dataclass
from functools import cached_property

from tflint_ckpt.core.location import Location


@dataclass(frozen=True)
class Comment:
    """A comment, from its `#` to the end of its line."""

    location: Location
    text: str


@dataclass(frozen=True)
class ParsedFile:
    path: str
    body: list[ast.stmt]
    comments: tuple[Comment, ...]
    needs_python2: bool = False
    """Whether it has syntax that Python 3 lacks."""

    @cached_property
    def length(self) -> int:
        """In lines. A notebook's line numbers jump from cell to cell."""
        return sum((node.end_lineno or node.lineno) - node.lineno + 1 for node in self.body)

    @cached_property
    def futures(self) -> frozenset[str]:
        """What it imports from `__future__`."""
        imports = (node for node in self.body if isinstance(node, ast.ImportFrom))
        return frozenset(a.name for i in imports if i.module == "__future__" for a in i.names)


class Skipped(ast.stmt):
    """Stands for code in a notebook that runs, but that we cannot see."""

    reason: str

    @classmethod
    def at(cls, line: int, reason: str) -> "Skipped":
        node = cls(lineno=line, col_offset=0, end_lineno=line, end_col_offset=0)
        node.reason = reason
        return node


class UnreadableSource(Exception):
    """A file is not Python that we can read. The message gives the cause in one line."""

    def __init__(self, location: Location, message: str) -> None:
        super().__init__(location, message)
        self.location = location
        self.message = message

    def __str__(self) -> str:
        return f"{self.location}: {self.message}"


def point_at(path: str, source: str, offset: int) -> Location:
    """The place of the character at `offset`."""
    line = source.count("\n", 0, offset) + 1
    return Location.point(path, line, offset - source.rfind("\n", 0, offset))


class BeyondLimit(UnreadableSource):
    """A file that Python may well run, and that is too large or too deep to be parsed here."""
