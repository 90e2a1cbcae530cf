"""The steps from the bytes of a file to its module."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from tflint_ckpt.core.location import Location
from tflint_ckpt.syntax.cursor import Cursor
from tflint_ckpt.syntax.decoding import decode
from tflint_ckpt.syntax.dialects import has_python3_syntax
from tflint_ckpt.syntax.edits import Rewrite
from tflint_ckpt.syntax.errors import explain
from tflint_ckpt.syntax.module import BeyondLimit, ParsedFile, UnreadableSource, point_at
from tflint_ckpt.syntax.nesting import MAX_DEPTH, check_nesting
from tflint_ckpt.syntax.python2 import async_names, python2_edits
from tflint_ckpt.syntax.tokens import has_more_tokens, logical_lines
from tflint_ckpt.syntax.tuple_parameters import TupleParameters

MAX_TOKENS = 250_000
"""LibCST takes up to 3 kB for each, and kills the process when memory runs out."""
_FRAMES_PER_LEVEL = 8


def parse(path: str, data: bytes) -> ParsedFile:
    """Parse and lower a file, or raise `UnreadableSource`."""
    return parse_text(path, decode(data))


def parse_text(path: str, source: str) -> ParsedFile:
    if "\0" in source:
        location = point_at(path, source, source.index("\0"))
        raise UnreadableSource(location, "contains a NUL byte: it is binary, or unmarked UTF-16")
    if has_more_tokens(source, MAX_TOKENS):
        raise BeyondLimit(Location(path), f"too long: it has more than {MAX_TOKENS:,} tokens")
    check_nesting(path, source)
    with _room_to_recurse():
        try:
            return _lower(path, source)
        except UnreadableSource as error:
            return _lower_older(path, source, explain(error, source))


def _lower_older(path: str, source: str, refusal: UnreadableSource) -> ParsedFile:
    """Read it as Python 3.6, or else as Python 2. Of their errors, the latest is the real one."""
    lines = list(logical_lines(source))
    names, parameters = list(async_names(lines)), TupleParameters(lines)
    attempts = {False: names}
    if not has_python3_syntax(source):
        attempts[True] = [*names, *parameters.edits, *python2_edits(source, lines)]
    for is_python2, edits in attempts.items():
        if not edits:
            continue
        rewrite = Rewrite(source, edits)
        try:
            check_nesting(path, rewrite.text)
            module = rewrite.restored(_lower(path, rewrite.text))
        except UnreadableSource as error:
            later = explain(error, rewrite.text)
            if (place := rewrite.original(later.location)) > refusal.location:
                refusal = UnreadableSource(place, later.message)
        else:
            parameters.unpack(module.body)
            return replace(module, needs_python2=is_python2)
    raise refusal


def _lower(path: str, source: str) -> ParsedFile:
    # Importing LibCST takes longer than a whole run that is answered from the cache.
    import libcst

    from tflint_ckpt.syntax.statements import statements

    try:
        tree = libcst.parse_module(source)
    except libcst.ParserSyntaxError as error:
        location = Location.point(path, error.raw_line, error.raw_column + 1)
        raise UnreadableSource(location, error.message) from None
    except Exception as error:
        # LibCST validates each node as it builds it, and some validators fail on unusual layouts.
        raise UnreadableSource(Location(path), str(error)) from None
    cursor = Cursor(path, source)
    body = statements(cursor, tree.body)
    return ParsedFile(path, body, tuple(cursor.comments))


@contextmanager
def _room_to_recurse() -> Iterator[None]:
    """Let the deepest permitted tree be lowered, however deep the caller's stack already is."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + _FRAMES_PER_LEVEL * MAX_DEPTH)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
