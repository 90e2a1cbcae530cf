"""`tomllib`, and the packages that came before it."""

import re
from functools import lru_cache

import tomli

from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Value
from tflint_ckpt.libraries.settings import documents
from tflint_ckpt.libraries.settings.documents import ParsedConfig, Route
from tflint_ckpt.libraries.stdlib.file_objects import File

models = Models("tomllib")
models.alias("tomllib", "tomli", "tomli_w", "toml")

_PART = re.compile(r"""[\w-]+|"[^"\n]*"|'[^'\n]*'""")
_KEY = rf"(?:{_PART.pattern})(?:\s*\.\s*(?:{_PART.pattern}))*"
_LINE = re.compile(
    rf"\s*(?:(?P<open>\[\[?)\s*(?P<table>{_KEY})\s*\]+\s*(?:#|$)|(?P<key>{_KEY})\s*=)"
)


def _key_positions(text: str) -> dict[Route, tuple[int, int]]:
    """The parser keeps no positions, so they come from the lines that begin with a key."""
    positions: dict[Route, tuple[int, int]] = {}
    last_items: dict[Route, int] = {}
    table: Route = ()
    for number, line in enumerate(text.split("\n"), 1):
        if match := _LINE.match(line):
            group = "key" if match["key"] else "table"
            route = table if match["key"] else ()
            for part in _PART.findall(match[group]):
                if route in last_items:
                    route = (*route, last_items[route])
                route = (*route, part.strip("\"'"))
            positions.setdefault(route, (number, match.start(group) + 1))
            if match["open"] == "[[":
                last_items[route] = last_items.get(route, -1) + 1
            if match["table"]:
                table = route
    return positions


def _depth(data: object) -> int:
    if isinstance(data, dict):
        data = list(data.values())
    return 1 + max(map(_depth, data), default=0) if isinstance(data, list) else 0


@lru_cache(maxsize=16)
def _parse(text: str) -> ParsedConfig | None:
    try:
        data = tomli.loads(text)
        is_shallow = _depth(data) <= documents.MAX_DEPTH
        return ParsedConfig(data, _key_positions(text)) if is_shallow else None
    except (ValueError, RecursionError):
        return None


@models.function(ignores="*args")
def loads(rt: Runtime, text: Value, /, **options: Value) -> Value:
    return documents.load(rt, text, _parse)


@models.function(ignores="*args")
def load(rt: Runtime, f: Value, **options: Value) -> Value:
    """The `toml` package also takes a path."""
    return loads(
        rt, f if isinstance(f, File) else rt.call(rt.library.resolve(rt, "builtins.open"), f)
    )


@models.function("dump", "dumps", ignores="**kwargs")
def dump(rt: Runtime, obj: Value, f: Value = NONE) -> Value | None:
    return documents.dump(rt, obj, f)
