"""What a trace found, read from the probe's lines of JSON."""

import base64
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tflint_ckpt.checkpoints.object_graph import with_paths
from tflint_ckpt.checkpoints.tensors import role_of
from tflint_ckpt.core.events import (
    Assertion,
    Matching,
    Purpose,
    Restore,
    Save,
    StatusCheck,
    Transfer,
)
from tflint_ckpt.core.inventory import Gap, Inventory, Role, Site, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.shape import shape_of
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.trace.probe.saved_index import PRETENDED

Record = Mapping[str, Any]

_STEP = re.compile(r"(?<=-)\d+$")
_UNBUILT = "the trace ended before the model had created all its variables"
_ROLES = {
    "global_step": Role.COUNTER,
    "moving_mean": Role.STATISTIC,
    "moving_variance": Role.STATISTIC,
    "ExponentialMovingAverage": Role.SHADOW,
    "beta1_power": Role.SLOT,
    "beta2_power": Role.SLOT,
}


@dataclass(frozen=True)
class TracedTransfer:
    """A save or restore that the trace saw."""

    transfer: Transfer
    stack: tuple[Location, ...]
    """The user's calls that led to it, innermost first."""
    partial: bool = False
    """The trace ended before all the variables that it restores were created."""


@dataclass(frozen=True)
class Trace:
    variables: tuple[Variable, ...] = ()
    transfers: tuple[TracedTransfer, ...] = ()
    trained: bool = False
    complete: bool = False
    """The program would have created no other variables."""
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
    transfers: dict[int, Record] = {}
    checks: dict[int, list[StatusCheck]] = defaultdict(list)
    gaps, trained = [], False
    for record in records:
        stack = tuple(Location.point(path, line) for path, line in record.get("stack", ()))
        location = stack[0] if stack else Location(script)
        match record["record"]:
            case "variable":
                variables[record["serial"]] = _variable(record, stack, names)
                names.add(record["name"])
            case "gap":
                gaps.append(Gap(location, record["message"]))
            case "save" | "restore":
                known = {"stack": stack, "location": location, "gaps": tuple(dict.fromkeys(gaps))}
                transfers[record["number"]] = {**record, **known}
                gaps.clear()
            case "amendment":
                earlier = transfers[record["number"]]
                transfers[record["number"]] = {**earlier, **record, "record": "restore"}
            case "check":
                existing = frozenset(entry["serial"] for entry in record["variables"]) - {None}
                check = StatusCheck(Assertion[record["assertion"]], location, existing)
                checks[record["number"]].append(check)
            case "trained":
                trained = True
    traced = tuple(
        TracedTransfer(
            _transfer(record, _inventory(record, variables), checks[number], root),
            record["stack"],
            record.get("partial", False),
        )
        for number, record in transfers.items()
    )
    return Trace(tuple(variables.values()), traced, trained)


def _variable(record: Record, stack: Iterable[Location], earlier: set[str]) -> Variable:
    owner, _, leaf = record["name"].rpartition("/")
    role = Role.WEIGHT if record["trainable"] else Role.SLOT if owner in earlier else Role.OTHER
    return Variable(
        record["name"],
        None if record["shape"] is None else shape_of(record["shape"]),
        record["dtype"],
        role=_ROLES.get(leaf, role),
        serial=record["serial"],
        name=record["name"],
        stack=tuple(map(Site, stack)),
        local=record["local"],
    )


def _inventory(record: Record, variables: Mapping[int, Variable]) -> Inventory:
    entries = [_entry(entry, variables) for entry in record["variables"]]
    if Matching(record["matching"]) is not Matching.NAME:
        entries = [replace(v, role=role_of(v.key, v.shape, v.dtype)) for v in entries]
    if "graph" in record:
        entries = with_paths(entries, base64.b64decode(record["graph"]))
    unbuilt = [Gap(record["location"], _UNBUILT)] if record.get("partial") else []
    return Inventory(tuple(entries), (*record["gaps"], *unbuilt))


def _entry(entry: Record, variables: Mapping[int, Variable]) -> Variable:
    key, dtype = entry["key"], entry["dtype"]
    shape = None if entry["shape"] is None else shape_of(entry["shape"])
    variable = variables.get(entry["serial"]) or Variable(key, shape, dtype, name=key)
    return replace(variable, key=key, shape=shape, dtype=dtype, layer=entry["layer"])


def _transfer(
    record: Record, inventory: Inventory, checks: Iterable[StatusCheck], root: Path
) -> Transfer:
    path = HOLE
    if record["path"] is not None:
        path = os.path.relpath(record["path"], root).replace(os.sep, "/").replace(PRETENDED, HOLE)
    location, matching = record["location"], Matching(record["matching"])
    if record["record"] == "save":
        # The real run would go on to other steps.
        path = _STEP.sub(HOLE, path)
        return Save(location=location, inventory=inventory, matching=matching, path=path)
    return Restore(
        location=location,
        inventory=inventory,
        matching=matching,
        path=path,
        purpose=Purpose(record["purpose"]),
        skip_mismatch=record.get("skip_mismatch", False),
        refuses_legacy=record.get("refuses_legacy", False),
        checks=tuple(dict.fromkeys(checks)),
    )
