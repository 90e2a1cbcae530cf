"""`yaml` and `ruamel.yaml`. Of any loader, only PyYAML's composer and its safe scalars run."""

import operator
import re
from enum import Enum, auto
from functools import lru_cache
from typing import Any

import yaml

from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.containers import List, is_too_large
from tflint_ckpt.interpreter.heap import Cell, union
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import method
from tflint_ckpt.interpreter.registry import External, Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import bind
from tflint_ckpt.interpreter.values import (
    NONE,
    Args,
    Const,
    Kwargs,
    Unknown,
    Value,
    is_none,
    options_of,
)
from tflint_ckpt.libraries.settings import documents
from tflint_ckpt.libraries.settings.documents import ParsedConfig, Route
from tflint_ckpt.libraries.settings.options import known
from tflint_ckpt.libraries.settings.readers import Reader

models = Models()
models.alias("yaml", "oyaml")
models.alias("ruamel.yaml", "ruamel_yaml")

_LONGEST_TEXT = 128 * 2**10
"""PyYAML's own parser takes about a second for this much."""
_MOST_NODES = 50_000
"""Aliases let a few lines stand for billions of nodes."""
_STANDARD = "tag:yaml.org,2002:"
_SCALARS = frozenset({"null", "bool", "int", "float", "str"})
_FOREIGN = object()
"""Stands for a date or a Python object, and becomes `Unknown`."""
_FLOAT = re.compile(r"[-+]?(\d+\.\d*(e[-+]?\d+)?|\d+e[-+]?\d+|\.\d+(e[-+]\d+)?)", re.I | re.A)
_NUMERIC = re.compile(r"[-+]?(0[box][\da-f_]+|[\d_.]*\d[\d_.]*(e[-+]?\d+)?)", re.I)
_EXPONENT = re.compile(r"[-+]?\d+(_\d+)*(\.[\d_]*)?e[-+]?\d+", re.I | re.A)
_LOADERS = ("Loader", "SafeLoader", "FullLoader", "UnsafeLoader", "BaseLoader")


class _Scalars(Enum):
    """How a loader reads a value without quotes."""

    TEXT = auto()
    VERSION_1_1 = auto()
    VERSION_1_2 = auto()
    EITHER_VERSION = auto()
    OMEGACONF = auto()
    """Version 1.1, but `1e-3` is a number and a date is text."""


def _in_version_1_2(text: str, old: object) -> object:
    """A plain scalar as ruamel reads it, given what it is in YAML 1.1."""
    if re.fullmatch(r"[-+]?[0-9]+", text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    if isinstance(old, bool):
        return old if text.lower() in ("true", "false") else text
    if isinstance(old, int | float) and ":" in text:
        return text
    return _FOREIGN if _NUMERIC.fullmatch(text) and text.count(".") < 2 else old


class _BoundedLoader(yaml.SafeLoader):
    def fetch_flow_collection_start(self, kind: Any) -> None:
        """The scanner's time grows with the square of the depth."""
        if self.flow_level > documents.MAX_DEPTH:
            raise RecursionError
        super().fetch_flow_collection_start(kind)


class _Builder:
    def __init__(self, text: str, style: _Scalars) -> None:
        self._text, self._style = text, style
        self.positions: dict[Route, tuple[int, int]] = {}
        self._scalars = yaml.constructor.SafeConstructor()
        self._nodes = 0

    def build(self, node: yaml.Node, route: Route, depth: int = 0) -> Any:
        self._nodes += 1
        if self._nodes > _MOST_NODES or depth > documents.MAX_DEPTH:
            raise RecursionError
        tag = node.tag.removeprefix(_STANDARD)
        if self._style is _Scalars.TEXT:
            if isinstance(node, yaml.ScalarNode):
                return node.value
            tag = "seq" if isinstance(node, yaml.SequenceNode) else "map"
        if self._style is _Scalars.OMEGACONF and tag == "timestamp":
            return node.value
        if isinstance(node, yaml.ScalarNode) and tag in _SCALARS:
            return self._scalar(node)
        if isinstance(node, yaml.SequenceNode) and tag in ("seq", "python/tuple"):
            items = [self.build(item, (*route, i), depth + 1) for i, item in enumerate(node.value)]
            return items if tag == "seq" else tuple(items)
        if isinstance(node, yaml.MappingNode) and tag == "map":
            return self._mapping(node, route, depth + 1)
        return _FOREIGN

    def _scalar(self, node: yaml.ScalarNode) -> object:
        old = self._scalars.construct_object(node)
        if self._style is _Scalars.VERSION_1_1 or (node.style and isinstance(old, str)):
            return old
        new = _in_version_1_2(node.value, old)
        is_tagged = "!" in self._text[node.start_mark.index : node.end_mark.index]
        if self._style is _Scalars.OMEGACONF:
            is_number = not is_tagged and _EXPONENT.fullmatch(node.value)
            return float(node.value.replace("_", "")) if is_number else old
        if self._style is _Scalars.VERSION_1_2 and not is_tagged and "%YAML" not in self._text:
            return new
        return new if repr(new) == repr(old) else _FOREIGN

    def _is_merge(self, key: yaml.Node) -> bool:
        return key.tag == f"{_STANDARD}merge" and self._style is not _Scalars.TEXT

    def _mapping(self, node: yaml.MappingNode, route: Route, depth: int) -> dict[object, object]:
        entries: dict[object, object] = {}
        merges = [value for key, value in node.value if self._is_merge(key)]
        for merge in merges:
            for base in reversed(merge.value) if isinstance(merge, yaml.SequenceNode) else (merge,):
                entries.update(self.build(base, route, depth))
        for key_node, value in node.value:
            if not self._is_merge(key_node):
                key, mark = self.build(key_node, route, depth), key_node.start_mark
                self.positions[(*route, key)] = (mark.line + 1, mark.column + 1)
                entries[key] = self.build(value, (*route, key), depth)
        return entries


@lru_cache(maxsize=16)
def _parse(style: _Scalars, text: str) -> ParsedConfig | None:
    if len(text) > _LONGEST_TEXT:
        return None
    builder = _Builder(text, style)
    try:
        root = yaml.compose(text, _BoundedLoader)
        return ParsedConfig(root and builder.build(root, ()), builder.positions)
    except (yaml.YAMLError, ArithmeticError, LookupError, RecursionError, TypeError, ValueError):
        return None


def parse_as_omegaconf(text: str) -> ParsedConfig | None:
    return _parse(_Scalars.OMEGACONF, text)


class _Extensions:
    """What the program has added to any loader."""

    def __init__(self) -> None:
        self.patterns: Cell[tuple[Value, ...]] = Cell((), union)
        self.is_replaced = Cell(False, operator.or_)
        """A standard type is made by the program's own code."""


def _load(rt: Runtime, stream: Value, style: _Scalars | None) -> Value:
    """`style` is None for a loader that is not understood."""
    extensions = rt.state(_Extensions)

    def resolved(data: object) -> object:
        if isinstance(data, dict):
            return {key: resolved(item) for key, item in data.items()}
        if isinstance(data, list | tuple):
            return type(data)(map(resolved, data))
        patterns = extensions.patterns.get() if isinstance(data, str) else ()
        is_text = all(rt.invoke(each, "match", data).truth(rt) is False for each in patterns)
        return data if is_text else _FOREIGN

    def parse(text: str) -> ParsedConfig | None:
        if style is None or extensions.is_replaced.get():
            return None
        document = _parse(style, text)
        return document and document._replace(data=resolved(document.data))

    return documents.load(rt, stream, parse, keeps_types=style not in (None, _Scalars.TEXT))


def _style(loader: Value, usual: _Scalars) -> _Scalars | None:
    if isinstance(loader, Class):
        own = {str(name) for cls in loader.mro for name in cls.attributes}
        overrides = any(hasattr(yaml.Loader, name) and not name.startswith("__") for name in own)
        return None if overrides or len(loader.foreign) != 1 else _style(loader.foreign[0], usual)
    styles = {_style(each, usual) for each in options_of(loader) if each is not loader}
    if styles:
        return styles.pop() if len(styles) == 1 else None
    name = loader.name.rpartition(".")[2].removeprefix("C") if isinstance(loader, External) else ""
    if name == "BaseLoader":
        return _Scalars.TEXT
    return usual if is_none(loader) or name in (*_LOADERS, "RoundTripLoader") else None


def _load_with(
    usual: _Scalars, rt: Runtime, stream: Value, loader: Value = NONE, **options: Value
) -> Value:
    style = _style(options.pop("Loader", loader), usual)
    return _load(rt, stream, None if options.keys() - {"preserve_quotes"} else style)


@models.function(*(f"yaml.{kind}load" for kind in ("", "safe_", "full_", "unsafe_")))
def load(rt: Runtime, stream: Value, loader: Value = NONE, **options: Value) -> Value:
    return _load_with(_Scalars.VERSION_1_1, rt, stream, loader, **options)


@models.function(*(f"ruamel.yaml.{kind}load" for kind in ("", "safe_", "round_trip_")))
def load_in_old_ruamel(rt: Runtime, stream: Value, loader: Value = NONE, **options: Value) -> Value:
    return _load_with(_Scalars.EITHER_VERSION, rt, stream, loader, **options)


def _sorted(rt: Runtime, data: Value, sort_keys: Value, depth: int = 0) -> Value:
    """Only a plain dict has its keys sorted."""
    inner = data.unwrap()
    if depth > documents.MAX_DEPTH or not isinstance(inner, Dict | List) or is_too_large(inner):
        return data
    if isinstance(inner, List):
        return List(inner.content.map(lambda item: _sorted(rt, item, sort_keys, depth + 1)))
    table = documents.sorted_by_key(rt, inner, sort_keys) if data.types == Dict.types else inner
    entries = table.entries.listing()
    pairs = (
        (k if sure else Unknown(), _sorted(rt, v, sort_keys, depth + 1)) for k, v, sure in entries
    )
    return Dict(Entries.from_pairs(pairs), inner.origins)


@models.function("yaml.dump", "yaml.safe_dump", "ruamel.yaml.dump", "ruamel.yaml.safe_dump")
def dump(rt: Runtime, data: Value, stream: Value = NONE, **options: Value) -> Value | None:
    is_round_trip = "RoundTrip" in getattr(options.get("Dumper"), "name", "")
    sort_keys = options.get("sort_keys", Const(not is_round_trip))
    return documents.dump(rt, _sorted(rt, data, sort_keys), stream)


@models.fallback("yaml", "ruamel.yaml")
def unmodelled(rt: Runtime, name: str, args: Args, kwargs: Kwargs) -> Value:
    extensions, function = rt.state(_Extensions), name.rpartition(".")[2]
    given = bind("tag|tag_prefix regexp", args, kwargs)
    tag, pattern = given["tag"], given["regexp"]
    if function == "add_implicit_resolver":
        extensions.patterns.set(rt.heap, (*extensions.patterns.get(), pattern))
    elif function in ("add_constructor", "add_multi_constructor", "add_path_resolver"):
        # Programs replace the constructor of mappings in order to keep their order.
        text = tag.name if isinstance(tag, External) else tag.text(rt)
        is_own = text.startswith(("!", f"{_STANDARD}python/")) and "path" not in function
        if not is_own and not text.endswith((":map", "DEFAULT_MAPPING_TAG")):
            extensions.is_replaced.set(rt.heap, True)
    return rt.call_unknown(Unknown(member=name), args, kwargs)


@models.cls("ruamel.yaml.YAML")
class Ruamel(Reader):
    unmodelled = frozenset({"Constructor", "Resolver", "constructor", "resolver", "version"})

    @method("__init__", ignores="output pure")
    def initialize(self, rt: Runtime, typ: Value = NONE) -> None:
        self.set_attribute(rt, "typ", typ)

    @method("load")
    def read(self, rt: Runtime, stream: Value) -> Value:
        kind = known(self.attributes.own("typ"), HOLE)
        style = _Scalars.VERSION_1_2 if kind in (None, "rt", "safe", "unsafe") else None
        return _load(rt, stream, None if self.is_lost else style)

    @method("dump")
    def write(self, rt: Runtime, data: Value, stream: Value = NONE) -> Value | None:
        is_sorted = known(self.attributes.own("typ"), HOLE) in ("safe", "unsafe")
        return dump(rt, data, stream, sort_keys=Const(is_sorted))
