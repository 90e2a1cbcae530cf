"""Places in a project's files."""

from typing import NamedTuple


class Location(NamedTuple):
    """A span of text. Lines and columns start at 1, count characters, and the end is exclusive.

    Inside the pipeline, `path` uses `/` and is relative to the project's root.
    """

    path: str
    line: int = 1
    column: int = 1
    end_line: int = 1
    end_column: int = 1

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"

    @classmethod
    def point(cls, path: str, line: int, column: int = 1) -> "Location":
        return cls(path, line, column, line, column)
