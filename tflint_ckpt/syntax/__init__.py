"""Bytes to the standard library's `ast` nodes, through LibCST.

The tree is the one that `ast.parse` gives, with two differences. Columns count characters and not
UTF-8 bytes. Syntax that Python 3.10 lacks takes its nearest older form on every host: `except*`
is a `Try`, a `type` statement is an `Assign`, and type parameters are dropped.

Python 2 is rewritten before it is parsed, and its nodes get the positions of the original text.
"""

from tflint_ckpt.syntax.cells import notebook_code, parse_notebook
from tflint_ckpt.syntax.decoding import decode
from tflint_ckpt.syntax.dialects import python_of
from tflint_ckpt.syntax.magics import translate
from tflint_ckpt.syntax.module import BeyondLimit, Comment, ParsedFile, Skipped, UnreadableSource
from tflint_ckpt.syntax.notebooks import Notebook, read_notebook
from tflint_ckpt.syntax.parsing import parse

__all__ = [
    "BeyondLimit",
    "Comment",
    "Notebook",
    "ParsedFile",
    "Skipped",
    "UnreadableSource",
    "decode",
    "notebook_code",
    "parse",
    "parse_notebook",
    "python_of",
    "read_notebook",
    "translate",
]
