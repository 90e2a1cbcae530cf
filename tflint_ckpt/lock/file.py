"""The lock file: TOML with a line for each variable. docs/lock.md describes the format."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

import tomli

from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.guard import parse_guard
from tflint_ckpt.core.inventory import Gap, Inventory, Role, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.shape import shape_of
from tflint_ckpt.core.text import has_conflict, without_credentials
from tflint_ckpt.core.unmodelled_calls import UnmodelledCall
from tflint_ckpt.lock.entries import LOCK_FILE, Basis, LockEntry, Traits, is_storable, stored_gap
from tflint_ckpt.lock.unknowns import Unknowns

T = TypeVar("T")

VERSION = 2

_HEADER = "# The checkpoints that this project must go on restoring. Written by `tflint-ckpt lock`."
_UNKNOWN_SIZE = -1
_END = "end"
"""The last table. A file that is cut off between two entries is still valid TOML."""


def render_lock(entries: Sequence[LockEntry]) -> bytes:
    version = max(map(_version_for, entries), default=1)
    ordered = sorted((each.basis is Basis.FILE, "\n".join(_lines(each))) for each in entries)
    sections = [f"{_HEADER}\nversion = {version}", *dict.fromkeys(text for _, text in ordered)]
    # A key that is no valid Unicode cannot be spelled in TOML.
    return "\n\n".join([*sections, f"[{_END}]\n"]).encode(errors="replace")


def _version_for(entry: LockEntry) -> int:
    """The lowest whose readers judge it rightly, though they ignore the fields that they lack."""
    return 2 if entry.basis is Basis.GUARD or entry.restored else 1


def _lines(entry: LockEntry) -> Iterator[str]:
    fields = {
        "runs": entry.runs,
        "name": entry.checkpoint,
        "basis": entry.basis.value,
        "guard": entry.guard and str(entry.guard),
        "matching": entry.matching.value,
        "restored": entry.restored,
        "settings": dict(sorted(entry.settings.items())),
        "skipped": sorted(entry.skipped),
        "classes": entry.classes,
        "refused_by": sorted(entry.refused_by),
        "gaps": sorted(stored_gap(gap.message) for gap in entry.inventory.gaps),
        "made_by": entry.unknowns.maker,
    }
    yield "[[checkpoint]]"
    yield from (f"{name} = {_toml(value)}" for name, value in fields.items() if value)
    if entry.contract:
        yield f"contract = '''\n{_laid_out(entry.contract)}'''"
    if entry.traced:
        yield "traced = ["
        yield from (
            f"  {_toml(_row(each, Traits(), Unknowns()))}," for each in entry.traced.variables
        )
        yield "]"
    if entry.unknowns.calls:
        rows = ({"call": each.name, **dict(each.arguments)} for each in entry.unknowns.calls)
        yield from ("unmodelled = [", *(f"  {_toml(row)}," for row in rows), "]")
    yield "variables = ["
    variables = entry.inventory.variables
    if entry.matching in (Matching.NAME, Matching.OBJECT):
        variables = tuple(sorted(variables, key=lambda variable: variable.key))
    for variable in variables:
        traits = entry.traits.get(variable.key, Traits())
        row = _row(variable, traits, entry.unknowns)
        if names := entry.size_names.get(variable.key):
            row["sized_by"] = names
        yield f"  {_toml(row)},"
    yield "]"


def _laid_out(contract: str) -> str:
    """A line for each object in a list, such as a layer."""
    text = contract.replace("'", "\\u0027").replace("\x7f", "\\u007f")
    return re.sub(r'(?:(?<=\[)|(?<=\},) )(?=\{"class_name": "(?!__))', "\n  ", text)


def _contract(table: dict[str, Any]) -> str:
    if not (text := _field(table, "contract", str, "")):
        return ""
    if not isinstance(contract := json.loads(text), dict):
        raise ValueError("`contract` is of the wrong type")
    return json.dumps(contract)


def _row(variable: Variable, traits: Traits, unknowns: Unknowns) -> dict[str, object]:
    row: dict[str, object] = {"key": variable.key}
    if variable.shape is not None:
        row["shape"] = [_UNKNOWN_SIZE if dim.size is None else dim.size for dim in variable.shape]
    optional = {
        "dtype": variable.dtype,
        "role": variable.role.value,
        "uncertain": not variable.certain,
        "layer": variable.layer,
        "aliases": variable.aliases,
        "example": unknowns.sizes.get(variable.key),
        "condition": unknowns.guards.get(variable.key),
        **traits._asdict(),
    }
    return row | {name: value for name, value in optional.items() if value}


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        names = (name if re.fullmatch(r"[a-z_]+", name) else _toml(name) for name in value)
        pairs = map("{} = {}".format, names, map(_toml, value.values()))
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    # TOML spells strings, booleans and finite numbers as JSON does, but for one character.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def says_the_same(a: bytes, b: bytes) -> bool:
    """Whether two sound locks differ only in layout."""
    return tomli.loads(a.decode("utf-8-sig")) == tomli.loads(b.decode("utf-8-sig"))


def parse_lock(data: bytes | None, path: str = LOCK_FILE) -> tuple[LockEntry, ...]:
    if data is None:
        raise UsageError(f"{path} cannot be opened, is too large, or lies outside the project")
    if has_conflict(data):
        raise UsageError(
            f"{path} has unresolved merge conflicts; keep one side, then run `tflint-ckpt lock`"
        )
    try:
        document = tomli.loads(data.decode("utf-8-sig"))
        version = _field(document, "version", int)
        if version > VERSION:
            raise UsageError(
                f"{path} has format version {version}, which is newer than this tflint-ckpt "
                f"reads ({VERSION}); upgrade tflint-ckpt"
            )
        if version < 1:
            raise ValueError(f"there is no format version {version}")
        if _END not in document:
            raise ValueError(f"it is cut off, or has lost its last line, [{_END}]")
        return tuple(_entry(table, path) for table in _items(document, "checkpoint", dict, []))
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"{path} is damaged: {error}; restore it from version control, or delete it and run "
            "`tflint-ckpt lock`"
        ) from error


def _entry(table: dict[str, Any], path: str) -> LockEntry:
    rows = _items(table, "variables", dict)
    gaps = tuple(Gap(Location(path), stored_gap(each)) for each in _items(table, "gaps", str, []))
    if not (runs := _items(table, "runs", str)):
        raise ValueError("`runs` is empty")
    settings = _field(table, "settings", dict, {})
    if not all(map(is_storable, settings.values())):
        raise ValueError("`settings` has a value of the wrong type")
    traced = tuple(map(_variable, _items(table, "traced", dict, [])))
    classes = _field(table, "classes", dict, {})
    variables = tuple(map(_variable, rows))
    by_key = dict(zip((v.key for v in variables), rows, strict=True))
    traits = (Traits(*(_field(row, name, str, "") for name in Traits._fields)) for row in rows)
    return LockEntry(
        basis=Basis(_field(table, "basis", str)),
        runs=tuple(runs),
        checkpoint=without_credentials(_field(table, "name", str)),
        matching=Matching(_field(table, "matching", str)),
        inventory=Inventory(variables, gaps),
        traits={variable.key: each for variable, each in zip(variables, traits, strict=True)},
        guard=parse_guard(_field(table, "guard", str)) if "guard" in table else None,
        restored=_field(table, "restored", bool, False),
        settings=settings,
        classes={name: _items(classes, name, str) for name in classes},
        contract=_contract(table),
        refused_by=frozenset(_items(table, "refused_by", str, [])),
        traced=Inventory(traced) if traced else None,
        skipped=frozenset(_items(table, "skipped", str, [])),
        unknowns=_unknowns(table, by_key),
        size_names={
            key: tuple(_items(row, "sized_by", str))
            for key, row in by_key.items()
            if "sized_by" in row
        },
    )


def _unknowns(table: dict[str, Any], rows: dict[str, dict[str, Any]]) -> Unknowns:
    return Unknowns(
        _field(table, "made_by", str, ""),
        {key: tuple(_items(row, "example", str)) for key, row in rows.items() if "example" in row},
        {key: _field(row, "condition", str) for key, row in rows.items() if "condition" in row},
        tuple(map(_call, _items(table, "unmodelled", dict, []))),
    )


def _call(row: dict[str, Any]) -> UnmodelledCall:
    arguments = ((slot, _field(row, slot, str)) for slot in row if slot != "call")
    return UnmodelledCall(_field(row, "call", str), tuple(arguments))


def _variable(row: dict[str, Any]) -> Variable:
    sizes = _items(row, "shape", int) if "shape" in row else None
    return Variable(
        key=_field(row, "key", str),
        shape=None if sizes is None else shape_of(None if n < 0 else n for n in sizes),
        dtype=_field(row, "dtype", str, "") or None,
        role=Role(_field(row, "role", str)),
        certain=not _field(row, "uncertain", bool, False),
        layer=_field(row, "layer", str, ""),
        aliases=tuple(_items(row, "aliases", str, [])),
    )


def _field(table: dict[str, Any], name: str, kind: type[T], default: T | None = None) -> T:
    value = table.get(name, default)
    if not isinstance(value, kind):
        raise ValueError(f"`{name}` is {'missing' if value is None else 'of the wrong type'}")
    return value


def _items(
    table: dict[str, Any], name: str, kind: type[T], default: list[T] | None = None
) -> list[T]:
    return [_field({name: item}, name, kind) for item in _field(table, name, list, default)]
