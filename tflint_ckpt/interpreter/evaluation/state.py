"""The state of one run: where it is, what it may still spend, and what it has found."""

import ast
import itertools
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from typing import Any, NoReturn

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.cancellation import stop_if_cancelled
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.events import Rejection, Restore, Save, Transfer
from tflint_ckpt.core.identity import Identity
from tflint_ckpt.core.immutable import replace
from tflint_ckpt.core.inventory import Gap, Hides, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origins, Source
from tflint_ckpt.core.run import Overrides, Past
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.context import RunContext
from tflint_ckpt.interpreter.evaluation import schedules
from tflint_ckpt.interpreter.evaluation.frames import Frame, Handler
from tflint_ckpt.interpreter.evaluation.record import Record, Step
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.journal import Journal, journalled
from tflint_ckpt.interpreter.runtime import DiskState, E, Runtime, T
from tflint_ckpt.interpreter.scopes import Imports, Scope
from tflint_ckpt.interpreter.settings import SettingsLog
from tflint_ckpt.interpreter.signals import Halt, Raised, TooNew, exception_names
from tflint_ckpt.interpreter.values import Essence, Unknown, Value


class RunState(Runtime):
    """What the parts of the evaluator share. `Evaluator` adds what needs those parts."""

    def __init__(
        self, context: RunContext, command: Command, overrides: Overrides, past: Past | None = None
    ) -> None:
        self.context = context
        self.files = context.files
        self.library = context.library
        self.parse = cache(context.parse)
        self.command = command
        self.env = context.env
        self._python_of_run = cache(partial(context.python, command))
        cwd = Cell(command.cwd, lambda a, b: a if a == b else HOLE)
        override = partial(context.override, command)
        self.disk = DiskState(cwd, context.file_list, override, past or Past())
        self.findings = self.record = Record()
        self.heap = self.record.heap
        self.journal = Journal(self.heap, self._note_conflict)
        self.settings = SettingsLog(overrides)
        self.frames: list[Frame] = []
        self.frame: Frame
        """The last of them."""
        self.namespaces: list[Scope] = []
        """Those of all modules and classes, on whichever path."""
        self.handlers: list[list[Handler]] = []
        self.steps = self._all_steps = 0
        self._exerted = 0.0
        self.step_limit = limits.RUN_STEPS
        self.open_forks = 0
        self.choices: tuple[Identity | None, ...] = ()
        """For each of those, the identity of the arm that is running."""
        self.calling: tuple[Frame | None, Essence] = None, ()
        """The innermost call of a library, by its caller and the parts of its identity."""
        self.next_number = itertools.count().__next__
        self.speculating_on: Origins | None = None
        """In an arm that is not taken, the settings of its condition."""
        self.repeating = False
        self._states: dict[type, Any] = {}

    @abstractmethod
    def evaluate(self, node: ast.expr) -> Value: ...

    @abstractmethod
    def execute(self, body: Sequence[ast.stmt]) -> None: ...

    @abstractmethod
    def apart(self, context: RunContext, command: Command) -> "RunState":
        """A run that shares no state with this one."""

    def state(self, kind: type[T]) -> T:
        state: T | None = self._states.get(kind)
        if state is None:
            with self.heap.preexisting():
                state = self._states[kind] = journalled(kind)()
        return state

    def close(self) -> None:
        """Break the main cycles of a run that is over, so that most of it is freed at once."""
        for scope in self.namespaces:
            scope.names.clear()
        self.journal.release()

    def _note_conflict(self, what: str) -> None:
        gap = Gap(self.location, f"{what} depends on a condition that is not known")
        self.heap.after_join.append(partial(self.record.add_conflict, gap))

    @contextmanager
    def undone(self) -> Iterator[None]:
        """Put back the heap afterwards, and with it what adds up all paths that are taken."""
        start, env = self.heap.snapshot(), self.env
        kept = [(each, each.copy()) for each in self._collections()]
        known = set(self._states)
        try:
            yield
        finally:
            self.heap.goto(start)
            self.env = env
            for kind in self._states.keys() - known:
                kept += zip(_collections(self._states[kind]), _collections(kind()), strict=False)
            for each, before in kept:
                each.clear()
                (each.update if isinstance(each, set) else each.extend)(before)

    def _collections(self) -> Iterator[set[Any] | list[Any]]:
        yield self.record.assumed
        for state in self._states.values():
            yield from _collections(state)

    # Where the run is

    @property
    def location(self) -> Location:
        for frame in reversed(self.frames):
            if not frame.scope.module.is_third_party:
                return frame.location
        return self.frame.location

    def running(self, frame: Frame) -> AbstractContextManager[None]:
        return _Running(self, frame)

    # Budgets

    @property
    def effort(self) -> int:
        """A measure of the time taken that is the same on every machine."""
        variables = limits.VARIABLE_EFFORT * len(self.record.variables)
        merges = self.heap.merges // limits.MERGES_PER_EFFORT
        return self._all_steps + variables + merges + int(self._exerted)

    def exert(self, effort: float) -> None:
        self._exerted += effort

    def step(self) -> None:
        self.steps += 1
        self._all_steps += 1
        if not self._all_steps % 256:
            stop_if_cancelled()
            if self.command.discovered and self.effort > self.context.allowance:
                self.give_up("the budget is spent; a named run has a larger one")
        if self.steps > self.step_limit:
            self.give_up("the budget of steps is spent")

    def give_up(self, message: str) -> NoReturn:
        """Stop for a limit of ours, as opposed to something that the program does."""
        raise Halt(self.cut_off(Gap(self.location, message)))

    def cut_off(self, gap: Gap) -> Gap:
        """Note that a limit keeps some of the program from being followed."""
        self.record.cutoff = self.record.cutoff or gap
        return gap

    # The environment

    def has(self, behaviour: Behaviour) -> bool:
        if not self.env.may_have(behaviour):
            return False
        if not self.env.must_have(behaviour):
            self.record.assumed.add(behaviour)
        return True

    def is_implied(self, behaviour: Behaviour) -> bool:
        assumed = (each.implies(behaviour) for each in self.record.assumed)
        return self.env.must_have(behaviour) or any(assumed)

    def require(self, behaviour: Behaviour, api: str) -> None:
        self.env = self.env.having(behaviour, f"{api} in {self.location.path}")

    def rule_out(self, behaviour: Behaviour, api: str, refusal: Rejection | None = None) -> None:
        old = self.env
        self.env = old.lacking(behaviour, f"{api} in {self.location.path}")
        if refusal and (old.refusals or self.env is not old):
            refusals = dict.fromkeys((*old.refusals, (self.location, refusal)))
            self.env = replace(self.env, refusals=tuple(refusals))
        elif old.refusals:
            self.env = replace(self.env, refusals=())
        if not all(map(self.env.may_have, self.record.assumed)):
            raise TooNew(self.env)

    @property
    def python(self) -> int | None:
        """The major version of the running code; None when it may be either."""
        if self._needs_python2(self.frame.scope.module.path):
            return 2
        if of_run := self._python_of_run():
            return of_run
        if any(self._needs_python2(module.path) for module in self.state(Imports).modules.values()):
            return 2
        return 3 if self.env.must_have(Behaviour.NEEDS_PYTHON_3) else None

    def python_for(self, feature: str) -> int | None:
        """The version whose behaviour applies, given the module's `__future__` imports."""
        source = self.parse(self.frame.scope.module.path)
        return 3 if source and feature in source.futures else self.python

    def _needs_python2(self, path: str) -> bool:
        source = self.parse(path)
        return source is not None and source.needs_python2

    # Exceptions

    def handler_for(self, names: Iterable[str]) -> Handler | None:
        names = tuple(names)
        clauses = (handler for statement in reversed(self.handlers) for handler in statement)
        return next((handler for handler in clauses if handler.catches(names)), None)

    def fail(self, exception: str, gap: str | None = None) -> Value:
        handler = self.handler_for(exception_names(exception))
        if handler is not None and exception in handler.names:
            raise Raised(exception_names(exception), self.location)
        if handler is not None:
            handler.entries[exception] = self.heap.snapshot()
        if gap is not None:
            self.gap(gap)
        elif handler is None:
            self.record.presume(f"{self.location} raises no {exception}")
        return Unknown()

    def may_raise(self) -> None:
        if self.handlers:
            state = self.heap.snapshot()
            for statement in self.handlers:
                for handler in statement:
                    if not handler.names <= {"ImportError", "ModuleNotFoundError"}:
                        handler.entries[None] = state

    # Findings

    def call_identity(self) -> Identity | None:
        frame, parts = self.calling
        if frame is not self.frame:
            return None
        return identify(self, *parts, *self.library.configuration(self))

    @property
    def parked_paths(self) -> int:
        return sum(len(frame.parked) for frame in self.frames)

    def note_step(self, *parts: object, is_name: bool = False) -> None:
        if self.record.trace is not None and self.speculating_on is None:
            step = Step(identify(self, *parts), self.choices, self.parked_paths, is_name)
            self.record.trace.append(step)

    def gap(
        self,
        message: str,
        location: Location | None = None,
        *,
        hides: Hides = Hides.ANYTHING,
        identity: Identity | None = None,
        reach: Iterable[Value] | None = None,
    ) -> None:
        if self.frames and (module := self.frame.scope.module).is_third_party:
            message = f"{message}, in `{module.name}`"
        around = self.library.surroundings(self) if identity else ()
        self.note_step(identity, hides.value, *(part for part in around if part is not None))
        if identity:
            identity = identify(self, identity, *around)
        graph = self.library.current_graph(self) if hides.only_adds else None
        self.record.add_gap(Gap(location or self.location, message), hides, identity, reach, graph)

    @contextmanager
    def uncertain(self, message: str, *, is_local: bool = False) -> Iterator[None]:
        self.record.uncertainties.append(gap := Gap(self.location, message))
        if is_local:
            self.record.local_uncertainties.add(gap)
        try:
            yield
        finally:
            self.record.uncertainties.pop()

    def declare(self, variable: Variable) -> Variable:
        record = self.record
        gaps = [*record.uncertainties, *record.conflicts.get(), *self._dict_order_gaps(variable)]
        for gap in gaps:
            self.gap(
                gap.message, gap.location, reach=() if gap in record.local_uncertainties else None
            )
        variable = replace(
            variable,
            stack=record.credited or self.code.sites,
            control_origins=record.control,
            certain=variable.certain and not gaps,
            guard=None if gaps else variable.guard,
            course=record.course,
        )
        shape = variable.shape
        sizes = [variable.shape_identity] if shape is None else [dim.measure for dim in shape]
        place = variable.certain or HOLE in variable.key or variable.guard
        self.note_step(variable.key, place, variable.dtype or "", variable.local, *sizes)
        record.variables.append(variable)
        record.made.append(variable)
        record.requests += 1
        return variable

    def _dict_order_gaps(self, variable: Variable) -> list[Gap]:
        """In a loop over a dict, only a variable that is named after its entry is certain."""
        places = sorted(each.location for each in self.record.control if each.source is Source.HASH)
        naming = (frame.item and frame.item in variable.key for frame in self.frames)
        if not places or (any(naming) and not variable.auto_names):
            return []
        return [Gap(places[0], "the order of a dict in Python 2 is not known")]

    def emit(self, kind: type[E], **fields: Any) -> E:
        record = self.record
        if issubclass(kind, Save) and self.speculating_on is None:
            discovered = self.command.discovered
            fields |= schedules.save_fields(record, fields["path"], discovered=discovered)
        if issubclass(kind, Transfer):
            fields["premises"] = record.premises.get()
        event = kind(location=self.location, after=record.last_events, **fields)
        if isinstance(event, Transfer):
            record.transfers.append(type(event))
        if isinstance(event, Restore):
            record.last_restore = event.location
        if self.speculating_on is None:
            record.add_event(event)
        elif isinstance(event, Transfer):
            raise Halt(Gap(self.location, "the arm saves or restores"))
        return event


class _Running:
    """Each call comes this way, and a generator would take several times as long."""

    __slots__ = ("frame", "frames", "rt")

    def __init__(self, rt: RunState, frame: Frame) -> None:
        self.rt, self.frame = rt, frame

    def __enter__(self) -> None:
        self.frames = self.rt.frames
        self.frames.append(self.frame)
        self.rt.frame = self.frame

    def __exit__(self, *raised: object) -> None:
        self.frames.pop()
        self.rt.frame = self.frames[-1] if self.frames else self.frame


def _collections(state: object) -> list[set[Any] | list[Any]]:
    """The plain sets and lists in a model's state."""
    parts = (state, *getattr(state, "__dict__", {}).values())
    return [part for part in parts if isinstance(part, (set, list))]
