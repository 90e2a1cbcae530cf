"""The steps from the bytes of a file to its module."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tflint_ckpt.core.location import Location
from tflint_ckpt.syntax.cursor import Cursor
from tflint_ckpt.syntax.decoding import decode
from tflint_ckpt.syntax.module import Module, UnreadableSource, point_at
from tflint_ckpt.syntax.nesting import MAX_DEPTH, check_nesting

_FRAMES_PER_LEVEL = 8


def parse(path: str, data: bytes) -> Module:
    """Parse and lower a file, or raise `UnreadableSource`."""
    source = decode(data)
    if "\0" in source:
        raise UnreadableSource(point_at(path, source, source.index("\0")), "NUL")
    check_nesting(path, source)
    with _room_to_recurse():
        return _lower(path, source)


def _lower(path: str, source: str) -> Module:
    # Importing LibCST takes longer than a whole run that is answered from the cache.
    import libcst

    from tflint_ckpt.syntax.statements import statements

    try:
        tree = libcst.parse_module(source)
    except libcst.ParserSyntaxError as error:
        location = Location.point(path, error.raw_line, error.raw_column + 1)
        raise UnreadableSource(location, re.sub(r"\s+", " ", error.message)) from None
    cursor = Cursor(path, source)
    body = statements(cursor, tree.body)
    return Module(path, body, tuple(cursor.comments))


@contextmanager
def _room_to_recurse() -> Iterator[None]:
    """Let the deepest permitted tree be lowered, however deep the caller's stack already is."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + _FRAMES_PER_LEVEL * MAX_DEPTH)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
