"""What the caller gives the interpreter."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.environment import Environment
from tflint_ckpt.core.events import Transfer
from tflint_ckpt.core.file_list import FileList
from tflint_ckpt.core.files import Files
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.third_party import ThirdParty
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.registry import Library
from tflint_ckpt.syntax import ParsedFile


class Effect(NamedTuple):
    """What an arm of a condition does."""

    variables: tuple[Variable, ...] = ()
    transfers: frozenset[type[Transfer]] = frozenset()
    restore: Location | None = None
    """Where a speculation ended, if that is at a restore."""
    is_cut_off: bool = False
    """A speculation met a limit before it came to a save, a restore or its end."""


class ComputedTable(NamedTuple):
    """A list of constants that a function makes from nothing."""

    items: tuple[object, ...]
    rest: str | None
    """The pattern of any further items, where its loop was summarized."""
    effort: int
    visited: frozenset[tuple[str, int, bool]]


@dataclass(frozen=True)
class RunContext:
    """What all runs of a project share."""

    files: Files
    parse: Callable[[str], ParsedFile | None]
    library: Library
    env: Environment
    import_paths: tuple[str, ...] = ()
    file_list: FileList = field(default_factory=FileList)
    override: Callable[[Command], Checkpoint | None] = lambda command: None
    """The checkpoint that the user wants a run's main restore to read."""
    third_party: ThirdParty = field(default_factory=ThirdParty)
    admitted: dict[str, bool] = field(default_factory=dict)
    """Whether each installed package is interpreted. The runs of an analysis share it."""
    tables: dict[Hashable, ComputedTable | None] = field(default_factory=dict)
    """The same for what functions without inputs give."""
    python: Callable[[Command], int | None] = lambda command: 3
    """The major version that a run is written for; None when it may be either."""
    speculations: dict[tuple[object, Hashable], Effect | None] = field(default_factory=dict)
    """What the earlier runs of the same script saw in the arms that they did not take.

    A key is the newest releases, and the place of the arm.
    """
    allowance: int = limits.RUN_EFFORT
    """The effort that a discovered run may take."""
    spend: Callable[[int], None] = lambda effort: None
    """Is told the effort of a run when it ends."""
