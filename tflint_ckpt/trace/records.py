"""What a trace found, read from the probe's lines of JSON."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tflint_ckpt.core.events import Matching, Purpose, Restore, Save, Transfer
from tflint_ckpt.core.inventory import Gap, Inventory, Role, Site, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.shape import shape_of
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.trace.probe.shelf import PRETENDED

Record = Mapping[str, Any]

_ROLES = {
    "global_step": Role.COUNTER,
    "moving_mean": Role.STATISTIC,
    "moving_variance": Role.STATISTIC,
    "ExponentialMovingAverage": Role.SHADOW,
    "beta1_power": Role.SLOT,
    "beta2_power": Role.SLOT,
}


@dataclass(frozen=True)
class Sighting:
    """A save or restore that the trace saw."""

    transfer: Transfer
    stack: tuple[Location, ...]
    """The user's calls that led to it, innermost first."""


@dataclass(frozen=True)
class Trace:
    variables: tuple[Variable, ...] = ()
    sightings: tuple[Sighting, ...] = ()
    finished: bool = False
    """The program ran to its end."""
    problem: str | None = None
    """What went wrong, as the end of a sentence about the program."""
    output: str = ""
    """The end of what it printed."""


def parse(data: bytes) -> Iterator[Record]:
    """A killed process may leave its last line unfinished."""
    return map(json.loads, data.split(b"\n")[:-1])


def read(records: Iterable[Record], root: Path, script: str) -> Trace:
    variables: dict[int, Variable] = {}
    names: set[str] = set()
    sightings, gaps = [], []
    for record in records:
        stack = tuple(Location.point(path, line) for path, line in record.get("stack", ()))
        location = stack[0] if stack else Location(script)
        match record["record"]:
            case "variable":
                variables[record["identity"]] = _variable(record, stack, names)
                names.add(record["name"])
            case "gap":
                gaps.append(Gap(location, record["message"]))
            case "save" | "restore":
                entries = tuple(_entry(entry, variables) for entry in record["variables"])
                inventory = Inventory(entries, tuple(dict.fromkeys(gaps)))
                sightings.append(Sighting(_transfer(record, inventory, location, root), stack))
                gaps.clear()
    return Trace(tuple(variables.values()), tuple(sightings))


def _variable(record: Record, stack: Iterable[Location], earlier: set[str]) -> Variable:
    owner, _, leaf = record["name"].rpartition("/")
    role = Role.WEIGHT if record["trainable"] else Role.SLOT if owner in earlier else Role.OTHER
    return Variable(
        record["name"],
        None if record["shape"] is None else shape_of(record["shape"]),
        record["dtype"],
        role=_ROLES.get(leaf, role),
        identity=record["identity"],
        name=record["name"],
        stack=tuple(map(Site, stack)),
        local=record["local"],
    )


def _entry(entry: Record, variables: Mapping[int, Variable]) -> Variable:
    key, dtype = entry["key"], entry["dtype"]
    shape = None if entry["shape"] is None else shape_of(entry["shape"])
    variable = variables.get(entry["identity"]) or Variable(key, shape, dtype, name=key)
    return replace(variable, key=key, shape=shape, dtype=dtype)


def _transfer(record: Record, inventory: Inventory, location: Location, root: Path) -> Transfer:
    path = HOLE
    if record["path"] is not None:
        path = os.path.relpath(record["path"], root).replace(os.sep, "/").replace(PRETENDED, HOLE)
    matching = Matching(record["matching"])
    if record["record"] == "save":
        return Save(location=location, inventory=inventory, matching=matching, path=path)
    purpose = Purpose(record["purpose"])
    return Restore(
        location=location, inventory=inventory, matching=matching, path=path, purpose=purpose
    )
