"""Places in a project's files."""

from typing import NamedTuple

CELL_STRIDE = 1_000_000


def is_notebook(path: str) -> bool:
    return path.endswith(".ipynb")


class Location(NamedTuple):
    """A span of text. Lines and columns start at 1, count characters, and the end is exclusive.

    Inside the pipeline, `path` uses `/` and is relative to the project's root. There, the
    lines of a notebook's cell follow `cell * CELL_STRIDE`, so that spans compare and sort as they
    do in a script. Results are given `by_cell`.
    """

    path: str
    line: int = 1
    column: int = 1
    end_line: int = 1
    end_column: int = 1
    cell: int | None = None
    """In a notebook, the cell whose lines are counted. Cells of all kinds count, from 1."""

    def __str__(self) -> str:
        place = self.by_cell()
        return f"{place.path}:{f'cell {place.cell}:' if place.cell else ''}{place.line}"

    def by_cell(self) -> "Location":
        cell, line = divmod(self.line, CELL_STRIDE)
        if not cell or not is_notebook(self.path):
            return self
        return self._replace(cell=cell, line=line, end_line=self.end_line % CELL_STRIDE)

    @classmethod
    def point(cls, path: str, line: int, column: int = 1) -> "Location":
        return cls(path, line, column, line, column)
