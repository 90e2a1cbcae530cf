"""The steps from the bytes of a file to its module."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tflint_ckpt.core.location import Location
from tflint_ckpt.syntax.cursor import Cursor
from tflint_ckpt.syntax.decoding import decode
from tflint_ckpt.syntax.errors import explain
from tflint_ckpt.syntax.module import Module, UnreadableSource, point_at
from tflint_ckpt.syntax.nesting import MAX_DEPTH, check_nesting

_FRAMES_PER_LEVEL = 8


def parse(path: str, data: bytes) -> Module:
    """Parse and lower a file, or raise `UnreadableSource`."""
    source = decode(data)
    if "\0" in source:
        location = point_at(path, source, source.index("\0"))
        raise UnreadableSource(location, "contains a NUL byte: it is binary, or unmarked UTF-16")
    check_nesting(path, source)
    with _room_to_recurse():
        try:
            return _lower(path, source)
        except UnreadableSource as error:
            raise explain(error, source) from None


def _lower(path: str, source: str) -> Module:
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
