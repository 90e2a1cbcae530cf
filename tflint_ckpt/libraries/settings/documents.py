"""Parsed JSON, YAML and TOML: the entries of a config file are settings, and the rest is data."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from typing import NamedTuple

from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import NO_ORIGINS, Origin, Origins, Source
from tflint_ckpt.core.sketch import Sketch
from tflint_ckpt.core.text import HOLE, same_file
from tflint_ckpt.interpreter.containers import List, Sequence, is_too_large
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import Const, Elements, Unknown, Value, is_none
from tflint_ckpt.libraries.settings.sketches import recall, sketch_at, sketch_of
from tflint_ckpt.libraries.stdlib.file_objects import (
    Absent,
    Buffer,
    Dumped,
    File,
    config_text,
    read_config,
    unix_lines,
)

Route = tuple[Hashable, ...]
"""The keys and indices that lead to an entry."""

MAX_DEPTH = 32
_MOST_ENTRIES = 2_000
"""A file with more was not written by hand."""
_LONGEST = 100
"""A list with more items is a table, not a setting."""
_BOM = "\ufeff"


class ParsedConfig(NamedTuple):
    data: object
    positions: Mapping[Route, tuple[int, int]]
    """The line and column of each key."""


class Blueprint(dict[str, object]):
    """A document that describes an object of a library, and holds no settings."""


class Describable(Value):
    """A value that such a document stands for, once it is dumped."""

    blueprint: Blueprint | None = None


Parse = Callable[[str], ParsedConfig | None]


def dump(rt: Runtime, value: Value, stream: Value, original: Value | None = None) -> Value | None:
    """Serialize into `stream`, or give the text without one. `value` may encode an `original`."""
    copy = rebuilt(value)
    blueprint = copy.blueprint if isinstance(copy, Describable) else None
    document = storable(copy) if isinstance(copy, Dict) else blueprint
    text = Dumped(copy, document, sketch_of(rt, original or value))
    if is_none(stream):
        return text
    rt.invoke(stream, "write", text)
    return None


def sorted_by_key(rt: Runtime, table: Dict, sort_keys: Value) -> Dict:
    """The entries in the order in which they are written."""
    pairs, rest = table.pairs()
    if rest is not None or not sort_keys.truth(rt):
        return table
    with suppress(NotKnown, TypeError):
        pairs = sorted(pairs, key=lambda pair: pair[0].plain())
    return Dict(Entries.from_pairs(pairs), table.origins)


def storable(settings: Dict) -> dict[str, object]:
    """What is not known of the values is `...`, and of the keys `HOLE`."""
    pairs, rest = settings.pairs()
    stored: dict[str, object] = {HOLE: ...} if pairs and rest else {}
    for key, value in pairs:
        if isinstance(key, Const):
            stored[str(key.value)] = ...
            with suppress(NotKnown):
                stored[str(key.value)] = value.plain()
    return stored


def stored_at(rt: Runtime, path: str) -> Mapping[str, object] | None:
    """The settings that another run stored at `path`."""
    found = (each for written, each in rt.disk.past.documents.items() if same_file(written, path))
    return next(found, None)


def read_back(rt: Runtime, stored: Mapping[str, object], sketch: Sketch | None) -> Dict:
    where, result = rt.location, Dict()
    parts = dict[str | int, Sketch](sketch.items or sketch.attributes) if sketch else {}
    for name, value in stored.items():
        if name == HOLE:
            result.set_item(rt, Unknown(), Unknown())
        else:
            content = recall(parts[name], NO_ORIGINS) if name in parts else lift(value)
            entry = rt.settings.read(Origin(Source.STORED, name, where), content)
            result.set_item(rt, Const(name), entry)
    return result


def rebuilt(value: Value, finish: Callable[[Dict], Value] | None = None, depth: int = 0) -> Value:
    """A copy of nested dicts and lists. `finish` replaces each dict, the innermost first."""
    inner = value.unwrap()
    if not isinstance(inner, Dict | Sequence):
        return value
    if depth > MAX_DEPTH or (not depth and is_too_large(inner)):
        raise NotKnown
    if isinstance(inner, Sequence):
        items = tuple(rebuilt(item, finish, depth + 1) for item in inner.content.items)
        return List(inner.content._replace(items=items))
    sure, rest = inner.pairs()
    pairs = [(key, rebuilt(item, finish, depth + 1)) for key, item in sure]
    if rest is not None:
        pairs.append((Unknown(), rest[1]))
    copy = Dict(Entries.from_pairs(pairs), inner.origins)
    return finish(copy) if finish else copy


def load(rt: Runtime, source: Value, parse: Parse, *, keeps_types: bool = True) -> Value:
    """Parse a text or an open file. `keeps_types` says that a dumped value comes back the same."""
    content = read_config(rt, source)
    if isinstance(content, Dumped) and keeps_types:
        return rebuilt(content.value)
    if isinstance(source, File | Absent) and (stored := stored_at(rt, source.path)):
        if isinstance(stored, Blueprint):
            return _whole_file(source.path, content.origins)
        if not keeps_types:
            return Unknown(content.origins)
        return read_back(rt, stored, sketch_at(rt, source.path))
    text = content.value if isinstance(content, Const) else None
    if isinstance(text, bytes):
        text = text.decode(errors="replace")
    if isinstance(text, str):
        text = _normalized(text)
        path, whole = _file_behind(rt, text, content.origins)
        if document := parse(whole):
            if path is None or len(document.positions) > _MOST_ENTRIES:
                return lift(document.data, content.origins)
            return _Config(rt, path, document, content.origins).expose()
    rt.may_raise()
    if isinstance(source, File | Absent) and not isinstance(source, Buffer) and text is None:
        if (sketch := sketch_at(rt, source.path)) and sketch.length:
            return recall(sketch, content.origins)
        return _whole_file(source.path, content.origins)
    return Unknown(content.origins)


def _whole_file(path: str, origins: Origins) -> Unknown:
    content = Unknown(origins)
    content.parsed_from, content.intact = path, Cell(True, min)
    return content


def _normalized(text: str) -> str:
    return unix_lines(text).removeprefix(_BOM)


def _file_behind(rt: Runtime, text: str, origins: Origins) -> tuple[str | None, str]:
    """The file whose whole content `text` is, and the text with its lines where they were."""
    for origin in origins:
        stored = config_text(rt, origin.name) if origin.source is Source.DATA else None
        if stored is not None and _normalized(stored).strip() == text.strip():
            return origin.name, _normalized(stored)
    return None, text


class _Config(NamedTuple):
    rt: Runtime
    path: str
    document: ParsedConfig
    file_origins: Origins

    def expose(self) -> Value:
        data = self.document.data
        return self._entry((), data) if isinstance(data, dict) else lift(data, self.file_origins)

    def _entry(self, route: Route, data: object) -> Value:
        if is_table(data):
            return lift(data, self.file_origins)
        if isinstance(data, dict):
            pairs = [(lift(key), self._entry((*route, key), item)) for key, item in data.items()]
            return Dict(Entries.from_pairs(pairs))
        origin = self._origin(route)
        if isinstance(data, list) and any(isinstance(item, dict) for item in data):
            items = tuple(self._entry((*route, i), item) for i, item in enumerate(data))
            return List(Elements(items, None, frozenset({origin})))
        return self.rt.settings.read(origin, lift(data))

    def _origin(self, route: Route) -> Origin:
        positions = self.document.positions
        enclosing = (route[:end] for end in range(len(route), 0, -1))
        line, column = next((positions[r] for r in enclosing if r in positions), (1, 1))
        name = ".".join(map(str, route))
        return Origin(Source.CONFIG, name, Location.point(self.path, line, column))


def is_table(data: object) -> bool:
    """Whether it is a long list, or numbers things as a vocabulary does."""
    if not isinstance(data, dict):
        return isinstance(data, list) and len(data) > _LONGEST
    return _is_numbering(list(data.values())) or _is_numbering([str(key) for key in data])


def _is_numbering(items: list[object]) -> bool:
    if len(items) < 3 or not all(isinstance(item, int | str) for item in items):
        return False
    texts = set(map(str, items))
    # Three settings may well be 1, 2 and 3 by chance.
    starts = (0, 1) if len(items) > 3 else (0,)
    return any(texts == set(map(str, range(start, start + len(items)))) for start in starts)
