"""Parsed files, kept so that a run with no new source never imports LibCST."""

import pickle
from collections.abc import Callable
from contextlib import suppress

from tflint_ckpt.cache.pickling import decode
from tflint_ckpt.cache.store import Store
from tflint_ckpt.core.location import Location
from tflint_ckpt.syntax import ParsedFile, UnreadableSource


def cached_module(
    store: Store, root: str, path: str, data: bytes, parse: Callable[[], ParsedFile]
) -> ParsedFile:
    """What `parse` returns or raises, which must follow from `path` and `data` alone."""
    name = ("module", root, path)
    match store.load(name, data):
        case (location, message):
            raise UnreadableSource(Location(*location), message)
        case bytes(pickled) if isinstance(module := decode(pickled), ParsedFile):
            return module
    try:
        module = parse()
    except UnreadableSource as error:
        store.save(name, (tuple(error.location), error.message), data)
        raise
    # The parser makes room for a deep tree, and we do not.
    with suppress(RecursionError):
        store.save(name, pickle.dumps(module, pickle.HIGHEST_PROTOCOL), data)
    return module
