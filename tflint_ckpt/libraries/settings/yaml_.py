"""`yaml`. Whichever loader the program names, only the safe one's composer and scalars run."""

from functools import lru_cache
from typing import Any

import yaml

from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Value
from tflint_ckpt.libraries.settings import documents
from tflint_ckpt.libraries.settings.documents import ParsedConfig, Route

models = Models("yaml")
models.alias("yaml", "ruamel.yaml", "ruamel_yaml", "oyaml")

_LONGEST_TEXT = 128 * 2**10
"""PyYAML's own parser takes about a second for this much."""
_MOST_NODES = 50_000
"""Aliases let a few lines stand for billions of nodes."""
_STANDARD = "tag:yaml.org,2002:"
_SCALARS = frozenset({"null", "bool", "int", "float", "str"})
_FOREIGN = object()
"""Stands for a date or a Python object, and becomes `Unknown`."""


class _BoundedLoader(yaml.SafeLoader):
    def fetch_flow_collection_start(self, kind: Any) -> None:
        """The scanner's time grows with the square of the depth."""
        if self.flow_level > documents.MAX_DEPTH:
            raise RecursionError
        super().fetch_flow_collection_start(kind)


class _Builder:
    def __init__(self) -> None:
        self.positions: dict[Route, tuple[int, int]] = {}
        self._scalars = yaml.constructor.SafeConstructor()
        self._nodes = 0

    def build(self, node: yaml.Node, route: Route, depth: int = 0) -> Any:
        self._nodes += 1
        if self._nodes > _MOST_NODES or depth > documents.MAX_DEPTH:
            raise RecursionError
        tag = node.tag.removeprefix(_STANDARD)
        if isinstance(node, yaml.ScalarNode) and tag in _SCALARS:
            return self._scalars.construct_object(node)
        if isinstance(node, yaml.SequenceNode) and tag in ("seq", "python/tuple"):
            items = [self.build(item, (*route, i), depth + 1) for i, item in enumerate(node.value)]
            return items if tag == "seq" else tuple(items)
        if isinstance(node, yaml.MappingNode) and tag == "map":
            return self._mapping(node, route, depth + 1)
        return _FOREIGN

    def _mapping(self, node: yaml.MappingNode, route: Route, depth: int) -> dict[object, object]:
        entries: dict[object, object] = {}
        merges = [value for key, value in node.value if key.tag == f"{_STANDARD}merge"]
        for merge in merges:
            for base in reversed(merge.value) if isinstance(merge, yaml.SequenceNode) else (merge,):
                entries.update(self.build(base, route, depth))
        for key_node, value in node.value:
            if key_node.tag != f"{_STANDARD}merge":
                key, mark = self.build(key_node, route, depth), key_node.start_mark
                self.positions[(*route, key)] = (mark.line + 1, mark.column + 1)
                entries[key] = self.build(value, (*route, key), depth)
        return entries


@lru_cache(maxsize=16)
def _parse(text: str) -> ParsedConfig | None:
    if len(text) > _LONGEST_TEXT:
        return None
    builder = _Builder()
    try:
        root = yaml.compose(text, _BoundedLoader)
        return ParsedConfig(root and builder.build(root, ()), builder.positions)
    except (yaml.YAMLError, ArithmeticError, LookupError, RecursionError, TypeError, ValueError):
        return None


@models.function("safe_load", "load", "full_load", "unsafe_load")
def load(rt: Runtime, stream: Value, *args: Value, **options: Value) -> Value:
    return documents.load(rt, stream, _parse)


@models.function("dump", "safe_dump")
def dump(rt: Runtime, data: Value, stream: Value = NONE, **options: Value) -> Value | None:
    return documents.dump(rt, data, stream)


@models.cls("YAML")
class Ruamel(Native):
    @method("load")
    def read(self, rt: Runtime, stream: Value) -> Value:
        return load(rt, stream)

    @method("dump")
    def write(self, rt: Runtime, data: Value, stream: Value = NONE) -> Value | None:
        return dump(rt, data, stream)
