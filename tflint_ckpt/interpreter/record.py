"""What a run has found so far."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TypeVar

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import Event, Transfer
from tflint_ckpt.core.inventory import Gap, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin
from tflint_ckpt.core.run import Decision
from tflint_ckpt.interpreter.heap import Cell

T = TypeVar("T")


def union(a: tuple[T, ...], b: tuple[T, ...]) -> tuple[T, ...]:
    return tuple(dict.fromkeys((*a, *b)))


def _empty() -> Cell[tuple[T, ...]]:
    return Cell(tuple[T, ...](), union)


@dataclass
class Record:
    """Only the cells follow the present path. The rest adds up all paths."""

    events: list[Event] = field(default_factory=list)
    last_events: Cell[tuple[Event, ...]] = field(default_factory=_empty)
    gaps: list[Gap] = field(default_factory=list)
    path_gaps: Cell[tuple[Gap, ...]] = field(default_factory=_empty)
    variables: list[Variable] = field(default_factory=list)
    made: list[Variable] = field(default_factory=list)
    """The same, less those of glances that are over."""
    requests: int = 0
    """Counts the variables that were created or reused."""
    decisions: list[Decision] = field(default_factory=list)
    importing: set[Origin] = field(default_factory=set)
    assumed: set[Behaviour] = field(default_factory=set)
    inputs: set[str] = field(default_factory=set)
    sought: set[str] = field(default_factory=set)
    copies: set[str] = field(default_factory=set)
    entered: set[Location] = field(default_factory=set)
    glanced: set[Hashable] = field(default_factory=set)
    glance_steps: int = 0
    deep_calls: int = 0
    spent: Gap | None = None
    """The latest place where a budget ran out."""
    transfers: list[type[Transfer]] = field(default_factory=list)
    last_restore: Location | None = None
    passed_over: set[Location] = field(default_factory=set)
    documents: dict[str, dict[str, object]] = field(default_factory=dict)
    work: int = 0
    """Counts what a training loop does, such as running a graph."""
    work_before: list[int] = field(default_factory=list)
    """For each loop that is running, outermost first, `work` at the start of its iteration."""
    unknown_calls: int = 0
    closing: dict[Hashable, Callable[[], None]] = field(default_factory=dict)
    """What the models do when the program has ended."""
