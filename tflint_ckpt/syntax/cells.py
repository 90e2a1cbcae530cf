"""A notebook as one module."""

import ast
from dataclasses import replace

from tflint_ckpt.core.location import CELL_STRIDE
from tflint_ckpt.syntax.edits import Rewrite
from tflint_ckpt.syntax.magics import translate
from tflint_ckpt.syntax.module import Comment, ParsedFile, Skipped, UnreadableSource
from tflint_ckpt.syntax.notebooks import CodeCell, Notebook
from tflint_ckpt.syntax.parsing import parse_text


def notebook_code(notebook: Notebook) -> str:
    """All the Python in it, for a search that needs no positions."""
    return "\n".join(Rewrite(text, translate(text).edits).text for _, text in notebook.cells)


def parse_notebook(path: str, notebook: Notebook) -> ParsedFile:
    """The cells in order. One that cannot be parsed becomes a `Skipped` statement."""
    modules = [_shifted(_parse_cell(path, cell), cell.number) for cell in notebook.cells]
    return ParsedFile(
        path,
        [statement for module in modules for statement in module.body],
        tuple(comment for module in modules for comment in module.comments),
        needs_python2=notebook.python != 3 and any(module.needs_python2 for module in modules),
    )


def _parse_cell(path: str, cell: CodeCell) -> ParsedFile:
    edits, escapes = translate(cell.text)
    rewrite = Rewrite(cell.text, edits)
    try:
        module = rewrite.restored(parse_text(path, rewrite.text))
    except UnreadableSource as error:
        reason = f"this cell is not read: {error.message}"
        return ParsedFile(path, [Skipped.at(error.location.line, reason)], ())
    module.body[:0] = (
        Skipped.at(line, "the code that `%run` runs is not followed")
        for line, text in escapes
        if text.startswith("%run ")
    )
    return module


def _shifted(module: ParsedFile, number: int) -> ParsedFile:
    shift = number * CELL_STRIDE
    for statement in module.body:
        ast.increment_lineno(statement, shift)

    def moved(comment: Comment) -> Comment:
        line = comment.location.line + shift
        return Comment(comment.location._replace(line=line, end_line=line), comment.text)

    return replace(module, comments=tuple(map(moved, module.comments)))
