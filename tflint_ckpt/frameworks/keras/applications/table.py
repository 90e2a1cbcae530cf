"""The networks that `scripts/record_applications.py` recorded from Keras 2 and Keras 3.

The file has a line for each network: its name, and JSON. That holds a pool of steps and, for each
version, the function's defaults and a variant for each choice of the arguments that change the
graph. A variant lists slices of the pool.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import cramjam

Step = Mapping[str, Any]
"""A layer or an operator: its `kind`, its arguments and its `inputs`, counted back from itself.

Without `inputs`, it takes the step before it. Texts with `$` stand for what the call decides.
"""


@dataclass(frozen=True)
class Variant:
    choice: Mapping[str, object]
    name: str
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class RecordedNetwork:
    defaults: Mapping[str, object]
    """The function's parameters, in order."""
    variants: tuple[Variant, ...]


@cache
def _lines() -> dict[str, str]:
    packed = Path(__file__).with_name("networks.jsonl.br").read_bytes()
    lines = bytes(cramjam.brotli.decompress(packed)).decode().splitlines()
    return dict(line.split(" ", 1) for line in lines)


@cache
def network(name: str, keras: int) -> RecordedNetwork | None:
    """A network as a major version of Keras builds it, if that has it."""
    stored = json.loads(_lines().get(name, '{"versions": {}}'))
    if (version := stored["versions"].get(str(keras))) is None:
        return None

    def expand(variant: Mapping[str, Any]) -> Variant:
        slices = (stored["steps"][start:end] for start, end in variant["steps"])
        return Variant(variant["choice"], variant["name"], tuple(chain.from_iterable(slices)))

    return RecordedNetwork(version["defaults"], tuple(map(expand, version["variants"])))
