"""The state of one run, and the services that the evaluator and the models share."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NoReturn, TypeVar

from tflint_ckpt.core import environment as releases
from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.cancellation import stop_if_cancelled
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.events import Event, Restore, Transfer
from tflint_ckpt.core.files import Files
from tflint_ckpt.core.inventory import Gap, Site, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import NO_ORIGINS, Origins
from tflint_ckpt.core.run import Overrides, Past
from tflint_ckpt.core.target import Target
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import decisions, expressions, foreign, limits, statements
from tflint_ckpt.interpreter.branches import Arm, Handler
from tflint_ckpt.interpreter.containers import lift
from tflint_ckpt.interpreter.dialect import Dialect
from tflint_ckpt.interpreter.frames import Frame
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.heap import Cell, Heap
from tflint_ckpt.interpreter.imports import Importer
from tflint_ckpt.interpreter.record import Record
from tflint_ckpt.interpreter.registry import External, Library
from tflint_ckpt.interpreter.settings import Settings
from tflint_ckpt.interpreter.signals import Halt, Raised, TooNew, exception_names
from tflint_ckpt.interpreter.third_party import ThirdParty
from tflint_ckpt.interpreter.values import Args, Kwargs, Unknown, Value, contents, opaque
from tflint_ckpt.syntax import ParsedFile

T = TypeVar("T")
E = TypeVar("E", bound=Event)

_CONTAINER_METHODS = frozenset(
    name for kind in (list, dict, set, str) for name in dir(kind) if not name.startswith("_")
)


@dataclass(frozen=True)
class Environment:
    """What all runs of a project share."""

    files: Files
    parse: Callable[[str], ParsedFile | None]
    library: Library
    target: Target
    import_paths: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    committed: frozenset[str] = frozenset()
    """The files that are not ignored. Discovered runs see only the checkpoints among them."""
    override: Callable[[Command], Checkpoint | None] = lambda command: None
    """The checkpoint that the user wants a run's main restore to read."""
    third_party: ThirdParty = field(default_factory=ThirdParty)
    python: Callable[[Command], int | None] = lambda command: 3
    """The major version that a run is written for; None when it may be either."""
    glances: dict[Hashable, decisions.Effect | None] = field(default_factory=dict)
    """What the earlier runs of the same script saw."""
    allowance: int = limits.RUN_EFFORT
    """The effort that a discovered run may take."""
    spend: Callable[[int], None] = lambda effort: None
    """Hears the effort of a run when it ends."""


class Runtime:
    def __init__(
        self,
        environment: Environment,
        command: Command,
        overrides: Overrides,
        past: Past | None = None,
    ) -> None:
        self.environment = environment
        self.files = environment.files
        self.library = environment.library
        self.env = releases.Environment(
            environment.target,
            releases.asks_for_legacy_keras(dict(command.env).get(releases.LEGACY_KERAS)),
            partial(environment.python, command),
        )
        self.command = command
        self.past = past or Past()
        self.record = Record()
        self.cwd = Cell(command.cwd, lambda a, b: a if a == b else HOLE)
        self.heap = Heap()
        self.settings = Settings(overrides)
        self.importer = Importer(self)
        self.dialect = Dialect(self)
        self.frames: list[Frame] = []
        self.frame: Frame
        """The last of them."""
        self.handlers: list[list[Handler]] = []
        self.steps = self._all_steps = 0
        self.step_limit = limits.RUN_STEPS
        self.open_forks = 0
        self.control: Origins = NO_ORIGINS
        """The settings that steered the run to this point."""
        self.glancing: Origins | None = None
        self.doubts: list[Gap] = []
        """Reasons why a variable made now may not be what it seems."""
        self.speculative = False
        self._credited: tuple[Site, ...] = ()
        self._states: dict[type, Any] = {}

    # Where the run is

    @property
    def location(self) -> Location:
        """The user's own line, which may be a call into a third-party library."""
        for frame in reversed(self.frames):
            if not frame.scope.module.is_third_party:
                return frame.location
        return self.frame.location

    @property
    def stack(self) -> tuple[Site, ...]:
        return tuple([f.site for f in reversed(self.frames) if not f.scope.module.is_third_party])

    @contextmanager
    def running(self, frame: Frame) -> Iterator[None]:
        frames = self.frames
        frames.append(frame)
        self.frame = frame
        try:
            yield
        finally:
            frames.pop()
            self.frame = frames[-1] if frames else frame

    def switch_to(self, frames: list[Frame]) -> None:
        self.frames, self.frame = frames, frames[-1]

    @property
    def effort(self) -> int:
        """A measure of the time taken that is the same on every machine."""
        variables = limits.VARIABLE_EFFORT * len(self.record.variables)
        return self._all_steps + variables + self.heap.merges // limits.MERGES_PER_EFFORT

    def step(self) -> None:
        self.steps += 1
        self._all_steps += 1
        if not self._all_steps % 256:
            stop_if_cancelled()
            if self.command.discovered and self.effort > self.environment.allowance:
                self.give_up("the budget is spent; a named run has a larger one")
        if self.steps > self.step_limit:
            self.give_up("the budget of steps is spent")

    def give_up(self, message: str) -> NoReturn:
        """Stop for a limit of ours, as opposed to something that the program does."""
        self.record.spent = Gap(self.location, message)
        raise Halt(self.record.spent)

    def state(self, kind: type[T]) -> T:
        """A model's own state for this run. What paths may change in it belongs in tables."""
        if kind not in self._states:
            with self.heap.preexisting():
                self._states[kind] = kind()
        state: T = self._states[kind]
        return state

    # Releases

    def has(self, behaviour: Behaviour) -> bool:
        """Whether the environment behaves so. Where that is open, it is assumed to.

        The project is then analysed without it too, and only what both share is an error.
        """
        if not self.env.may_have(behaviour):
            return False
        if not self.env.must_have(behaviour):
            self.record.assumed.add(behaviour)
        return True

    def is_implied(self, behaviour: Behaviour) -> bool:
        """Whether it follows from the environment and from what has been assumed so far."""
        assumed = (each.implies(behaviour) for each in self.record.assumed)
        return self.env.must_have(behaviour) or any(assumed)

    def require(self, behaviour: Behaviour, api: str) -> None:
        """The program uses an API that only the releases with this behaviour have."""
        self.env = self.env.having(behaviour, f"{api} in {self.location.path}")

    def rule_out(self, behaviour: Behaviour, api: str) -> None:
        """The program uses an API that the releases with this behaviour lack."""
        self.env = self.env.lacking(behaviour, f"{api} in {self.location.path}")
        if not all(map(self.env.may_have, self.record.assumed)):
            raise TooNew(self.env.tensorflow)

    # Evaluation

    def evaluate(self, node: ast.expr) -> Value:
        return expressions.EVALUATORS[type(node)](self, node)

    def execute(self, body: Sequence[ast.stmt]) -> None:
        statements.execute(self, body)

    def getattr(self, value: Value, name: str) -> Value:
        return value.attribute(self, name) or self.fail("AttributeError")

    def call(self, callee: Value, /, *args: object, **kwargs: object) -> Value:
        """Call a value. Concrete arguments are lifted."""
        self.step()
        named = {name: lift(value) for name, value in kwargs.items()}
        return callee.call(self, [lift(value) for value in args], named)

    def invoke(self, receiver: Value, name: str, /, *args: object, **kwargs: object) -> Value:
        return self.call(self.getattr(receiver, name), *args, **kwargs)

    def call_each(self, callees: Args, origins: Origins, args: Args, kwargs: Kwargs) -> Value:
        """Call one of several values."""
        arms = [partial(callee.call, self, args, kwargs) for callee in callees]
        return decisions.choose(self, origins, arms)

    def call_unknown(self, callee: Unknown, args: Args, kwargs: Kwargs) -> Value:
        """Call what has no model. Where that may create variables, it leaves a gap."""
        self.record.unknown_calls += 1
        self.may_raise()
        inputs = (*args, *kwargs.values())
        result = opaque(callee, *inputs)
        name = callee.name if isinstance(callee, External) else callee.member
        if callee.library is not None and foreign.restores(callee.library, name):
            foreign.restore(self, callee.library)
        elif callee.library is not None:
            self.gap(f"`{name}` is not modelled" if "." in name else _unmodelled(callee.library))
        elif callee.user_code:
            self.gap("it is not known which function is called here")
        elif "." not in name and name not in _CONTAINER_METHODS and opaque(*inputs).symbolic:
            self.gap("a function that is not known is called on tensors")
        self.follow_callbacks(name, inputs)
        return result

    def follow_callbacks(self, name: str, arguments: Args) -> None:
        """JumpKind a gap when code without a model is handed a function that matters."""
        for callback in contents(arguments):
            blind_call = partial(callback.call, self, (), {"**": Unknown()})
            if isinstance(callback, Function | Bound) and self.matters(blind_call):
                self.gap(f"a function that `{name or 'a call'}` may call is not followed")

    def matters(self, arm: Arm) -> bool:
        """Whether running it would create variables, save or restore."""
        effect = decisions.glance(self, arm, NO_ORIGINS)
        return effect is not None and any(effect)

    def when(self, test: Value, then: Arm, otherwise: Arm = lambda: None) -> Value:
        """An `if` inside a model. Both arms run when `test` is not known."""
        return decisions.decide(self, test, then, otherwise, self.location)

    # Exceptions

    def handler_for(self, ancestry: Iterable[str]) -> Handler | None:
        names = tuple(ancestry)
        clauses = (handler for statement in reversed(self.handlers) for handler in statement)
        return next((handler for handler in clauses if handler.catches(names)), None)

    def fail(self, exception: str, gap: str | None = None) -> Value:
        """An operation raises, as far as we can tell.

        That is believed only where the program expects it. Elsewhere a flaw in our picture is
        likelier than a program that cannot run, so the result is unknown.
        """
        handler = self.handler_for(exception_names(exception))
        if handler is not None and exception in handler.names:
            raise Raised(exception_names(exception), self.location)
        if handler is not None:
            handler.entries[exception] = self.heap.snapshot()
        if gap is not None:
            self.gap(gap)
        return Unknown()

    def may_raise(self) -> None:
        """Something happens that may raise anything, except for a failed import."""
        if self.handlers:
            state = self.heap.snapshot()
            for statement in self.handlers:
                for handler in statement:
                    if not handler.names <= {"ImportError", "ModuleNotFoundError"}:
                        handler.entries[None] = state

    # Findings

    def gap(self, message: str, location: Location | None = None) -> None:
        if self.frames and (module := self.frame.scope.module).is_third_party:
            message = f"{message}, in `{module.name}`"
        gap = Gap(location or self.location, message)
        self.record.gaps.append(gap)
        gaps = self.record.path_gaps
        if gap not in gaps.get():
            gaps.set(self.heap, (*gaps.get(), gap))

    @contextmanager
    def doubting(self, message: str) -> Iterator[None]:
        """Make the variables that are created meanwhile uncertain, and each of them a gap."""
        self.doubts.append(Gap(self.location, message))
        try:
            yield
        finally:
            self.doubts.pop()

    @contextmanager
    def speculating(self) -> Iterator[None]:
        before, self.speculative = self.speculative, True
        try:
            yield
        finally:
            self.speculative = before

    @contextmanager
    def attributing(self, stack: tuple[Site, ...], control: Origins = NO_ORIGINS) -> Iterator[None]:
        """Credit the variables that are created meanwhile to other calls than the present ones."""
        before = self._credited, self.control
        self._credited, self.control = stack, self.control | control
        try:
            yield
        finally:
            self._credited, self.control = before

    def declare(self, variable: Variable) -> Variable:
        """Record a new variable, completed with how the run came to it."""
        doubts = [*self.doubts, *self.dialect.doubts_about(variable)]
        for location, message in doubts:
            self.gap(message, location)
        certain = variable.certain and not doubts
        variable = replace(
            variable,
            stack=self._credited or self.stack,
            control_origins=self.control,
            certain=certain,
        )
        self.record.variables.append(variable)
        self.record.made.append(variable)
        self.record.requests += 1
        return variable

    def emit(self, kind: type[E], **fields: Any) -> E:
        """Record an event at the present location."""
        record = self.record
        event = kind(location=self.location, after=record.last_events.get(), **fields)
        if isinstance(event, Transfer):
            record.transfers.append(type(event))
        if isinstance(event, Restore):
            record.last_restore = event.location
        if self.glancing is None:
            record.events.append(event)
            record.last_events.set(self.heap, (event,))
        elif isinstance(event, Transfer):
            raise Halt(Gap(self.location, "the arm saves or restores"))
        return event


def _unmodelled(library: str) -> str:
    return f"an object from `{library}` is not modelled"
