"""`json` and its faster twins."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache

from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    Const,
    Unknown,
    Value,
    is_none,
    opaque,
    origins_of,
)
from tflint_ckpt.libraries.settings import documents
from tflint_ckpt.libraries.settings.documents import ParsedConfig, Route
from tflint_ckpt.libraries.settings.unpickled import Unpickled

models = Models("json")
models.alias("json", "simplejson", "ujson")

_STRING = re.compile(r'"(?:[^"\\]|\\.)*"(\s*:)?')


def _key_positions(text: str) -> Iterator[tuple[int, int]]:
    line, line_start, seen = 1, 0, 0
    for match in _STRING.finditer(text):
        if match[1]:
            line += text.count("\n", seen, match.start())
            line_start = max(line_start, text.rfind("\n", seen, match.start()) + 1)
            seen = match.start()
            yield line, seen - line_start + 1


@lru_cache(maxsize=16)
def _parse(text: str) -> ParsedConfig | None:
    positions: dict[Route, tuple[int, int]] = {}
    keys = _key_positions(text)

    def build(node: object, route: Route) -> object:
        if len(route) > documents.MAX_DEPTH:
            raise RecursionError
        if isinstance(node, list):
            return [build(item, (*route, index)) for index, item in enumerate(node)]
        if not isinstance(node, tuple):
            return node
        # Objects come as tuples of pairs, in the order in which their keys stand in the text.
        entries = {}
        for key, item in node:
            positions[(*route, key)] = next(keys)
            entries[key] = build(item, (*route, key))
        return entries

    try:
        return ParsedConfig(build(json.loads(text, object_pairs_hook=tuple), ()), positions)
    except (ValueError, RecursionError):
        return None


@models.function("load", "loads", ignores="*args")
def load(
    rt: Runtime,
    source: Value,
    *,
    object_hook: Value = NONE,
    object_pairs_hook: Value = NONE,
    **options: Value,
) -> Value:
    value = documents.load(rt, source, _parse)
    if any(not is_none(options[name]) for name in options.keys() - {"encoding", "strict"}):
        return opaque(value, *options.values())
    if isinstance(value, Unpickled) and not (is_none(object_hook) and is_none(object_pairs_hook)):
        return opaque(value)
    if not is_none(object_pairs_hook):
        return documents.rebuilt(value, lambda d: rt.call(object_pairs_hook, rt.invoke(d, "items")))
    if not is_none(object_hook):
        return documents.rebuilt(value, lambda d: rt.call(object_hook, d))
    return value


@models.function("dump", "dumps", ignores="**kwargs")
def dump(rt: Runtime, obj: Value, fp: Value = NONE, *, sort_keys: Value = FALSE) -> Value | None:
    def finish(table: Dict) -> Value:
        entries = documents.sorted_by_key(rt, table, sort_keys).entries.listing()
        pairs = ((_key_text(key), _encoded(value)) for key, value, _ in entries)
        return Dict(Entries.from_pairs(pairs), table.origins)

    return documents.dump(rt, _encoded(documents.rebuilt(obj, finish)), fp, obj)


def _key_text(key: Value) -> Value:
    if not isinstance(key, Const) or isinstance(key.value, str):
        return key
    is_scalar = isinstance(key.value, int | float | None)
    return Const(json.dumps(key.value), key.origins) if is_scalar else opaque(key)


def _encoded(value: Value) -> Value:
    """What JSON has no type for is written by an encoder, which is not followed."""
    if isinstance(value, List):
        return List(value.content.map(_encoded))
    if isinstance(inner := value.unwrap(), Const | Dict | Unknown | documents.Describable):
        return inner
    return Unknown(origins_of(value))
