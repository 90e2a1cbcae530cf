"""Parsed files, kept as plain values so that a run with no new source never imports LibCST."""

import ast
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tflint_ckpt.cache.store import Store
from tflint_ckpt.core.location import Location
from tflint_ckpt.syntax import Comment, ParsedFile, Skipped, UnreadableSource

_NODES: dict[str, type[ast.AST]] = {
    kind.__name__: kind
    for kind in (*vars(ast).values(), Skipped)
    if isinstance(kind, type) and issubclass(kind, ast.AST)
}
_NESTED = (tuple, list)


def cached_module(
    store: Store, root: str, path: str, data: bytes, parse: Callable[[], ParsedFile]
) -> ParsedFile:
    """What `parse` returns or raises, which must follow from `path` and `data` alone."""
    name = ("module", root, path)
    match store.load(name, data):
        case (location, message):
            raise UnreadableSource(Location(*location), message)
        case (body, comments, needs_python2):
            # The parser makes room for a deep tree, and we do not.
            with suppress(RecursionError):
                comments = tuple(Comment(Location(*place), text) for place, text in comments)
                return ParsedFile(path, _unpacked(body), comments, needs_python2)
    try:
        module = parse()
    except UnreadableSource as error:
        store.save(name, (tuple(error.location), error.message), data)
        raise
    comments = [(tuple(comment.location), comment.text) for comment in module.comments]
    # `marshal` has a limit on depth of its own.
    with suppress(RecursionError, ValueError):
        store.save(name, (_packed(module.body), comments, module.needs_python2), data)
    return module


def _packed(value: object) -> object:
    if isinstance(value, ast.AST):
        return type(value).__name__, {key: _packed(each) for key, each in vars(value).items()}
    return list(map(_packed, value)) if isinstance(value, list) else value


def _unpacked(value: Any) -> Any:
    if type(value) is list:
        return [_unpacked(item) if type(item) in _NESTED else item for item in value]
    name, fields = value
    for key, item in fields.items():
        if type(item) in _NESTED:
            fields[key] = _unpacked(item)
    kind = _NODES[name]
    node = kind.__new__(kind)
    node.__dict__ = fields
    return node
