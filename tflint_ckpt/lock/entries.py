"""What the lock holds."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.guard import GuardedCall
from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.core.text import display, flag_name, without_credentials
from tflint_ckpt.lock.unknowns import Unknowns

LOCK_FILE = "tflint-ckpt.lock"

_MACHINE_PATH = re.compile(r"[/~\\]|[A-Za-z]:[/\\]")
_UNRECOGNISED = re.compile(r"(?<=^the program does not recognise `).*(?=`$)", re.S)


class Basis(Enum):
    """Where an entry comes from."""

    RUN = "run"
    """A run that the settings name, or that is discovered."""
    COMMAND = "command"
    """A run from the command line, which a later check has to make up from `settings`."""
    FILE = "file"
    GUARD = "guard"
    """A call of a public function or class."""


class Traits(NamedTuple):
    """What tells a variable from others of its shape, most telling first. Empty where shared."""

    name: str = ""
    bound_to: str = ""
    call: str = ""
    """A digest of the calls that create it."""


@dataclass(frozen=True, kw_only=True)
class LockEntry:
    basis: Basis
    runs: tuple[str, ...]
    """The name or script of the run that saves it. For a file, those of the runs that read it."""
    checkpoint: str
    """Its name, without the folder."""
    matching: Matching
    inventory: Inventory
    """Its gaps are located at the lock."""
    guard: GuardedCall | None = None
    restored: bool = False
    """No run saves it, so the inventory is what its run's restore asks for."""
    traits: Mapping[str, Traits] = field(default_factory=dict)
    settings: Mapping[str, object] = field(default_factory=dict)
    """The flags and environment variables that the command set, and that its variables need."""
    skipped: frozenset[str] = frozenset()
    """For a file, the keys that its readers did without when it was locked, as in fine-tuning."""
    classes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """In a lock without `contract`, the config keys of each custom layer, by its stored name."""
    contract: str = ""
    """For a Keras model that is saved with its config, the JSON of what that needs of the code."""
    refused_by: frozenset[str] = frozenset()
    """The files whose loads could not build that model even when it was locked."""
    traced: Inventory | None = None
    """What real TensorFlow saved, where the source tells less."""
    unknowns: Unknowns = field(default_factory=Unknowns)
    size_names: Mapping[str, tuple[str, ...]] = field(default_factory=dict, compare=False)
    """By key, the Python name of each unknown size. It is empty for the other axes."""
    revision: str = ""
    """The git revision that it was recorded from, as typed. Empty for one of the lock file."""
    outdated: bool = False
    """Of one from a revision, whether a command of its script has given way to another."""

    @property
    def label(self) -> str:
        if self.basis is Basis.FILE:
            return self.checkpoint
        return f"{self.checkpoint} of {self.runs[0]}"


def contents(inventory: Inventory) -> frozenset[object]:
    """Equal for two inventories that a checkpoint does not tell apart."""
    return frozenset((v.key, v.dtype, sizes_of(v.shape)) for v in inventory.variables)


def stored_gap(message: str) -> str:
    """Its message without secrets. An older lock quotes whole arguments there."""

    def names(words: re.Match[str]) -> str:
        return display(" ".join(map(flag_name, words[0].split(" "))))

    return without_credentials(_UNRECOGNISED.sub(names, message))


def is_storable(setting: object) -> bool:
    if isinstance(setting, list | tuple):
        return all(map(is_storable, setting))
    if isinstance(setting, str):
        return not _MACHINE_PATH.match(setting)
    return isinstance(setting, int) or (isinstance(setting, float) and math.isfinite(setting))
