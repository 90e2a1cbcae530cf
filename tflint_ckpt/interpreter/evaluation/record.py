"""What a run has found so far."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.detour import Assumptions
from tflint_ckpt.core.events import Event, FileChange, Restore, Transfer
from tflint_ckpt.core.identity import Identity, derive, untraced
from tflint_ckpt.core.inventory import Block, Gap, Hides, Site, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import NO_ORIGINS, Origin, Origins
from tflint_ckpt.core.run import Decision
from tflint_ckpt.core.schedule import Formula, LoopCounter
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.context import Effect
from tflint_ckpt.interpreter.evaluation.assignments import Assignments
from tflint_ckpt.interpreter.evaluation.blocks import Blocks
from tflint_ckpt.interpreter.heap import Cell, Heap, Snapshot, union
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Stamp, Value

T = TypeVar("T")


def _empty() -> Cell[tuple[T, ...]]:
    return Cell(tuple[T, ...](), union)


class Step(NamedTuple):
    """A variable, a gap or a name with holes, and the conditions under which it came about."""

    identity: Identity | None
    choices: tuple[Identity | None, ...]
    parked: int
    is_name: bool


class Bet(NamedTuple):
    """What had been found when haste first cut a loop short."""

    variables: int
    events: int
    gaps: int
    stored: tuple[object, ...]
    fork: int | None = None
    """How many events there were at the first unknown condition since, which may be its doing."""


@dataclass
class Record:
    """Only the cells follow the present path. The rest adds up all paths."""

    events: list[Event] = field(default_factory=list)
    _last_events: Cell[tuple[Event, ...]] = field(default_factory=_empty)
    _sure_events: Cell[frozenset[Event]] = field(
        default_factory=lambda: Cell(frozenset[Event](), frozenset.intersection)
    )
    gaps: list[Gap] = field(default_factory=list)
    _path_gaps: Cell[tuple[Gap, ...]] = field(default_factory=_empty)
    _reaches: dict[Gap, dict[int, Value] | None] = field(default_factory=dict)
    _set_reaches: list[tuple[Value, ...] | None] = field(default_factory=list)
    applied: Cell[tuple[tuple[Cell[Stamp], Identity | None], ...]] = field(default_factory=_empty)
    """The unknown objects that were called on tensors, by their histories, and with what else."""
    selections: dict[Value, set[Identity | None]] = field(default_factory=dict)
    local_uncertainties: set[Gap] = field(default_factory=set)
    _blocks: Blocks = field(default_factory=Blocks)
    _course: Cell[Stamp] = field(default_factory=lambda: Cell(Stamp(), Stamp.join))
    conflicts: Cell[tuple[Gap, ...]] = field(default_factory=_empty)
    """The state of models that paths have left different. It makes later variables uncertain."""
    variables: list[Variable] = field(default_factory=list)
    made: list[Variable] = field(default_factory=list)
    """The same, less those of speculations that are over."""
    metrics: dict[Value, int] = field(default_factory=dict)
    """Those that belong to eager metrics, each with its serial."""
    trace: list[Step] | None = None
    """What the present iteration has built, in a loop of unknown length."""
    requests: int = 0
    """Counts the variables that were created or reused."""
    uncertainties: list[Gap] = field(default_factory=list)
    """Reasons why a variable made now may not be what it seems."""
    control: Origins = NO_ORIGINS
    """The settings that steered the run to this point."""
    credited: tuple[Site, ...] = ()
    """The calls that new variables are credited to, if not to the present ones."""
    decisions: list[Decision] = field(default_factory=list)
    importing: set[Origin] = field(default_factory=set)
    assumed: set[Behaviour] = field(default_factory=set)
    entered: set[Location] = field(default_factory=set)
    speculated: set[Hashable] = field(default_factory=set)
    callbacks: dict[Hashable, tuple[Value, Effect | None]] = field(default_factory=dict)
    """What each function that was handed to unknown code would do."""
    speculation_steps: int = 0
    made_before_speculation: int = 0
    may_speculate: bool = True
    may_hurry: bool = False
    bet: Bet | None = None
    model_loops: set[Hashable] = field(default_factory=set)
    """The statements with a loop that was seen to be able to get at a framework."""
    idle_loops: set[Hashable] = field(default_factory=set)
    """Those in which a further iteration was seen to do nothing to variables."""
    computations: set[Hashable] = field(default_factory=set)
    """The functions that were seen to take long over making tensors of tensors."""
    deep_calls: int = 0
    cutoff: Gap | None = None
    """The first place where a limit was met."""
    unexplored: set[Origin] = field(default_factory=set)
    transfers: list[type[Transfer]] = field(default_factory=list)
    last_restore: Location | None = None
    passed_over: set[Location] = field(default_factory=set)
    visited: set[tuple[str, int, bool]] = field(default_factory=set)
    assumptions: dict[Location, Assumptions] = field(default_factory=dict)
    work: int = 0
    """Counts what a training loop does, such as running a graph."""
    work_before: list[int] = field(default_factory=list)
    """For each loop that is running, outermost first, `work` at the start of its iteration."""
    summaries: int = 0
    """How many of the running loops are at an iteration that stands for many."""
    long_loops: dict[Hashable, list[str]] = field(default_factory=dict)
    """The loops that were summarized at some cost, each with the keys that it created last."""
    counters: list[LoopCounter] = field(default_factory=list)
    """The counters of those that go over a range, outermost first."""
    conditions: Cell[frozenset[Formula]] = field(
        default_factory=lambda: Cell(frozenset[Formula](), frozenset.intersection)
    )
    """The unknown tests in those loops that hold on this path."""
    premises: Cell[tuple[str, ...]] = field(default_factory=_empty)
    """What this path has taken for granted."""
    unknown_calls: int = 0
    assignments: Assignments = field(default_factory=Assignments)
    exit_actions: dict[Callable[[Runtime], None], None] = field(default_factory=dict)
    heap: Heap = field(default_factory=Heap)
    """It comes last, since it does not journal the cells that are made after it."""

    @property
    def path_gaps(self) -> tuple[Gap, ...]:
        return self._path_gaps.get()

    @property
    def last_events(self) -> tuple[Event, ...]:
        return self._last_events.get()

    @property
    def uncertainty(self) -> str | None:
        return self.uncertainties[-1].message if self.uncertainties else None

    @property
    def blocks(self) -> tuple[Block, ...]:
        return tuple(self._blocks.values())

    @property
    def course(self) -> Identity | None:
        return self._course.get().identity

    def logs(self, *, roughly: bool) -> set[int]:
        """The ids of the tables that hold events or passages, and no state of the program."""
        cells: list[Cell[Any]] = [self._last_events, self._course]
        if roughly:
            cells += self._path_gaps, self._sure_events, self.applied
            cells += self.premises, self.conditions
        return {id(self._blocks), *(cell.table_id for cell in cells)}

    def pass_again(self, gaps: Sequence[Gap], blocks: Iterable[Block]) -> None:
        """Repeat gaps that the path has. The blocks have no identity, and number among those."""
        for block in blocks:
            if len(self._blocks) < limits.BLOCKS:
                number = len(self.gaps) + block.number
                self.heap.write(self._blocks, number, block._replace(number=number))
        self.gaps += gaps

    def add_gap(
        self,
        gap: Gap,
        hides: Hides = Hides.ANYTHING,
        identity: Identity | None = None,
        reach: Iterable[Value] | None = None,
        graph: int | None = None,
    ) -> None:
        self.gaps.append(gap)
        reach = self._set_reaches[-1] if self._set_reaches else reach
        if reach is None:
            self._reaches[gap] = None
        elif (known := self._reaches.setdefault(gap, {})) is not None:
            known.update((id(value), value) for value in reach)
        if is_new := gap not in self.path_gaps:
            self._path_gaps.set(self.heap, (*self.path_gaps, gap))
        block = Block(gap, len(self.gaps), hides, graph=graph)
        if block.is_sealable:
            is_full = len(self._blocks) >= limits.BLOCKS
            block = block._replace(identity=None if is_full else derive(self.course, identity))
            # After one without an identity, no other has one.
            is_new |= self.course is not None or not is_full
            self._course.set(self.heap, Stamp(block.identity))
        if is_new:
            self.heap.write(self._blocks, block.number, block)

    def reach(self, gap: Gap) -> Collection[Value] | None:
        known = self._reaches.get(gap)
        return None if known is None else known.values()

    @contextmanager
    def reaching(self, reach: Iterable[Value] | None) -> Iterator[None]:
        self._set_reaches.append(None if reach is None else tuple(reach))
        try:
            yield
        finally:
            self._set_reaches.pop()

    def was_applied(self, value: Value) -> bool:
        return any(history is value.history for history, _ in self.applied.get())

    def add_conflict(self, gap: Gap) -> None:
        self.add_gap(gap)
        self.conflicts.set(self.heap, union(self.conflicts.get(), (gap,)))

    def add_event(self, event: Event) -> None:
        self.events.append(event)
        self._last_events.set(self.heap, (event,))
        if isinstance(event, Transfer | FileChange):
            self._sure_events.set(self.heap, self._sure_events.get() | {event})

    def presume(self, clause: str) -> None:
        if clause not in self.premises.get():
            self.premises.set(self.heap, (*self.premises.get(), clause))

    @contextmanager
    def presuming(self) -> Iterator[list[str]]:
        before, clauses = self.premises.get(), list[str]()
        self.premises.set(self.heap, ())
        try:
            yield clauses
        finally:
            clauses += self.premises.get()
            self.premises.set(self.heap, tuple(dict.fromkeys((*before, *clauses))))

    def note_early_result(self, weights: int, *, is_printed: bool) -> None:
        """The program reads a value with these `early_weights`."""
        serials = {i for i in range(weights.bit_length()) if weights >> i & 1}
        for event in self.events:
            if isinstance(event, Restore) and is_printed:
                event.amend(printed=event.printed | serials)
            elif isinstance(event, Restore):
                event.amend(outdated=event.outdated | serials)

    def widen(self, earlier: Snapshot) -> None:
        """Join the state with an earlier one of this path. What has happened since stays sure."""
        happened = self._sure_events.get()
        self.heap.join([earlier, self.heap.snapshot()])
        self._sure_events.set(self.heap, happened)

    def note_fork(self) -> None:
        if self.bet and self.bet.fork is None:
            self.bet = self.bet._replace(fork=len(self.events))

    def mark_sure_events(self) -> None:
        for event in self._sure_events.get():
            event.amend(is_sure=True)

    @contextmanager
    def without_gaps(self) -> Iterator[None]:
        on_path, count, course = self.path_gaps, len(self.gaps), self._course.get()
        try:
            yield
        finally:
            self._path_gaps.set(self.heap, on_path)
            self._course.set(self.heap, course)
            for number in range(count + 1, len(self.gaps) + 1):
                self.heap.write(self._blocks, number, None)
            del self.gaps[count:]

    @contextmanager
    def in_own_graph(self) -> Iterator[None]:
        gaps, blocks, course = self.path_gaps, self.blocks, self._course.get()
        self._drop_added_variables(gap for gap in gaps if self.reach(gap) is not None)
        # Whatever the others did, they did it to each graph that comes after them.
        for block in self.blocks:
            if self._blocks.lacks_identity(block):
                pinned = block._replace(identity=untraced("block", block.number))
                self.heap.write(self._blocks, block.number, pinned)
        if self.course is None:
            self._course.set(self.heap, Stamp(untraced("course", *self._blocks)))
        start = self.path_gaps, self.blocks
        try:
            yield
        finally:
            self._drop_added_variables(gap for gap in self.path_gaps if gap not in start[0])
            is_unchanged = start == (self.path_gaps, self.blocks)
            self._course.set(self.heap, course if is_unchanged else Stamp(None))
            self._path_gaps.set(self.heap, union(gaps, self.path_gaps))
            for block in blocks:
                self.heap.write(self._blocks, block.number, block)

    def _drop_added_variables(self, gaps: Iterable[Gap]) -> None:
        """Take off the path those of the gaps that hide nothing else."""
        adding = (Hides.VARIABLES, Hides.REPETITIONS, Hides.NOTHING)
        passing = {block.gap for block in self.blocks if block.hides in adding}.intersection(gaps)
        passing -= {block.gap for block in self.blocks if block.hides not in adding}
        self._path_gaps.set(self.heap, tuple(gap for gap in self.path_gaps if gap not in passing))
        for block in self.blocks:
            if block.gap in passing:
                self.heap.write(self._blocks, block.number, None)
        if not any(block.is_sealable for block in self.blocks):
            self._course.set(self.heap, Stamp())

    @contextmanager
    def attributing(self, sites: tuple[Site, ...], control: Origins) -> Iterator[None]:
        before = self.credited, self.control
        self.credited, self.control = sites, self.control | control
        try:
            yield
        finally:
            self.credited, self.control = before

    def note_work(self) -> None:
        self.work += 1

    def note_reuse(self) -> None:
        self.requests += 1

    def note_metric(self, serial: int, variable: Value) -> None:
        self.metrics[variable] = serial

    def note_graph_import(self) -> None:
        self.importing |= self.control

    def at_exit(self, action: Callable[[Runtime], None]) -> None:
        self.exit_actions[action] = None
