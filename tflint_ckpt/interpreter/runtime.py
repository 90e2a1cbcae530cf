"""What values and models may ask of the run that they are part of."""

import ast
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.environment import Environment
from tflint_ckpt.core.events import Event, Rejection, Transfer
from tflint_ckpt.core.file_list import FileList
from tflint_ckpt.core.files import Files
from tflint_ckpt.core.identity import Identity
from tflint_ckpt.core.inventory import Block, Gap, Hides, Site, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Origins
from tflint_ckpt.core.run import Lookup, Overrides, Past, Setting, Typed
from tflint_ckpt.core.schedule import LoopCounter
from tflint_ckpt.core.sketch import Sketch
from tflint_ckpt.interpreter.heap import Cell, Heap, Snapshot
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.values import Args, Body, Elements, Essence, Kwargs, Unknown, Value

if TYPE_CHECKING:
    from tflint_ckpt.interpreter.scopes import Module
    from tflint_ckpt.interpreter.surface import Surface

T = TypeVar("T")
E = TypeVar("E", bound=Event)
Arm = Callable[[], Value | None]
"""One of the ways in which a run may go on."""


class Runtime(Protocol):
    """The first argument of every model. What few models need is in the groups below it."""

    # Calling

    library: "ModelLookup"

    def call(self, callee: Value, /, *args: object, **kwargs: object) -> Value:
        """Call a value. Concrete arguments are lifted."""

    def apply(self, callee: Value, /, *args: Value) -> Value:
        """Call a value as the program does, which gives an identity to the result."""

    def getattr(self, value: Value, name: str) -> Value: ...

    def invoke(self, receiver: Value, name: str, /, *args: object, **kwargs: object) -> Value:
        """Call a method."""

    def call_unknown(self, callee: Unknown, args: Args, kwargs: Kwargs) -> Value:
        """Call what has no model. Where that may create variables, it leaves a gap."""

    # State

    heap: Heap

    next_number: Callable[[], int]
    """Gives another number each time, on whichever path."""

    def state(self, kind: type[T]) -> T:
        """A model's own state for this run. Its attributes are `Journalled`."""

    # Budgets

    @property
    def effort(self) -> int:
        """A measure of the time taken that is the same on every machine."""

    def exert(self, effort: float) -> None:
        """Count work that takes time, and is no step of the program."""

    # Conditions and exceptions

    paths: "Paths"

    def when(self, test: Value, then: Arm, otherwise: Arm = ...) -> Value:
        """An `if` inside a model. Both arms run when `test` is not known."""

    def fail(self, exception: str, gap: str | None = None) -> Value:
        """An operation raises, as far as we can tell.

        That is believed only where the program expects it. Elsewhere a flaw in our picture is
        likelier than a program that cannot run, so the result is unknown.
        """

    def may_raise(self) -> None:
        """Something happens that may raise anything, except for a failed import."""

    # Gaps, variables and events

    findings: "Findings"

    @property
    def location(self) -> Location:
        """The user's own line, which may be a call into a third-party library."""

    def gap(
        self,
        message: str,
        location: Location | None = None,
        *,
        hides: Hides = Hides.ANYTHING,
        identity: Identity | None = None,
        reach: Iterable[Value] | None = None,
    ) -> None:
        """Note that something is not followed, so that nothing after it is proved.

        With the `identity` of all that decides its effect, it fits an equal gap of another run.
        With a `reach`, it changes no object but those, and leaves its results unknown.
        """

    def note_step(self, *parts: object, is_name: bool = False) -> None:
        """Tell a loop of unknown length of something that decides what its iteration builds."""

    def call_identity(self) -> Identity | None:
        """That of the library call which the program is making, if all its operands have one."""

    def uncertain(self, message: str, *, is_local: bool = False) -> AbstractContextManager[None]:
        """Make the variables that are created meanwhile uncertain, and each of them a gap.

        A local one reaches no object: those that hold the variables know of it themselves.
        """

    def declare(self, variable: Variable) -> Variable:
        """Record a new variable, completed with how the run came to it."""

    def emit(self, kind: type[E], **fields: Any) -> E:
        """Record an event at the present location."""

    # What the program is given

    command: Command
    settings: "SettingsReader"
    files: Files
    disk: "DiskState"
    code: "Code"

    # The environment

    env: Environment

    def has(self, behaviour: Behaviour) -> bool:
        """Whether the environment behaves so. Where that is open, it is assumed to.

        The project is then analysed without it too, and only what both share is an error.
        """

    def is_implied(self, behaviour: Behaviour) -> bool:
        """Whether it follows from the environment and from what has been assumed so far."""

    def require(self, behaviour: Behaviour, api: str) -> None:
        """The program uses an API that only the releases with this behaviour have."""

    def rule_out(self, behaviour: Behaviour, api: str, refusal: Rejection | None = None) -> None:
        """The program uses an API that the releases with this behaviour lack.

        With a `refusal` they have the API and refuse this save, which a fresh install will meet.
        """


class Meddling(Enum):
    """What a decorator, base class or metaclass without a model may do to the program's code."""

    NONE = auto()
    DEFAULTS = auto()
    ANYTHING = auto()


class ModelLookup(Protocol):
    """Other models, by their resolved names."""

    frameworks: tuple[str, ...]
    """The packages whose users may build a model."""
    surface: "Surface"

    @property
    def identity(self) -> Callable[[str], Identity | None]: ...

    @property
    def guess_method(self) -> Callable[[Runtime, Unknown, str], Value | None]: ...

    @property
    def configuration(self) -> Callable[[Runtime], Essence]:
        """The global settings that decide the shapes and dtypes of a layer without a model."""

    @property
    def may_hold_layers(self) -> Callable[[str], bool]: ...

    def find(self, rt: Runtime, name: str) -> Value | None: ...

    def resolve(self, rt: Runtime, name: str) -> Value:
        """The model, or an unknown value that goes by the name."""

    def call(self, rt: Runtime, name: str, /, *args: object, **kwargs: object) -> Value:
        """Resolve a name, and call it."""

    def method(self, receiver: Value, name: str) -> Value | None:
        """A method of a built-in type."""

    def meddling(self, wrapper: Unknown) -> Meddling: ...

    def call_unmodelled(self, rt: Runtime, name: str, args: Args, kwargs: Kwargs) -> Value: ...


class Observation(Protocol):
    """Code that has run, and has changed nothing that existed before it."""

    @property
    def began(self) -> int:
        """What is born later was made by it."""

    def has_read(self, value: Value) -> bool:
        """Whether it found the value in a variable or an attribute."""

    def repeat(self, *, has_same_operands: bool = True) -> bool:
        """If it would do the same here and now, account for that without running it."""


class Paths(Protocol):
    """Control flow, for a model that branches, loops or catches."""

    @property
    def control(self) -> Origins:
        """The settings that steered the run to this point."""

    @property
    def speculating(self) -> bool:
        """Whether this arm is not taken, and will be undone."""

    @property
    def forked(self) -> bool:
        """Whether this is one arm of a condition that is not known."""

    @property
    def choice(self) -> Identity | None:
        """The identity of the innermost such arm."""

    @property
    def repeating(self) -> bool:
        """Whether this is a second iteration of a loop that may have only one."""

    def fork(self, arms: Iterable[Arm]) -> Value:
        """Run each arm from the present state, and go on from all of them."""

    def maybe(self, arm: Arm) -> Value | None:
        """Run something that may not happen. The result is the arm's, if it ever gives one."""

    def only_if(self, test: Value, arm: Arm) -> None:
        """A comprehension's `if`. Unlike `when`, it never speculates."""

    def choose(self, origins: Origins, arms: Sequence[Arm]) -> Value:
        """`fork`, for arms that settings choose between."""

    def depending(self, origins: Origins) -> AbstractContextManager[None]:
        """Note that what is created, saved or restored meanwhile depends on these settings."""

    def call_matters(self, callback: Value, call: Arm) -> bool:
        """Whether `call`, which calls `callback` with unknown arguments, `matters`."""

    def call_saves(self, callback: Value, call: Arm) -> bool:
        """Whether the first save or restore that such a call would come to is a save."""

    def observe(
        self, code: Callable[[], Value], *, roughly: bool = False
    ) -> tuple[Value, Observation | None]:
        """Run code. It can be repeated if it only computes: the caller sees to its `Use` events.

        `roughly` lets it count and leave gaps too, at the price of their identities.
        """

    def matters(self, arm: Arm) -> bool:
        """Whether running it would create variables, save or restore, or is too long to tell."""

    def for_each(self, elements: Elements, body: Body) -> None:
        """A `for` loop, within the same budgets as the program's own."""

    @property
    def counters(self) -> Sequence[LoopCounter]:
        """Those of the running loops whose steps are not followed one by one."""

    def at_any_step(self, steps: range, origins: Origins, body: Body, *, is_exact: bool) -> None:
        """Run `body` once for all steps of a model's own loop, with a counter that is not known."""

    def step(self) -> None:
        """Count an iteration of a loop that the model runs by itself. It may end the run."""

    def charge(self, steps: int) -> None:
        """Count an operation that costs as much as many steps."""

    def catches(self, names: Iterable[str]) -> bool:
        """Whether the program would catch one of the named exceptions here."""

    def may_have_raised(self, at: Snapshot, names: Iterable[str], cause: object, then: Arm) -> None:
        """Let the clause that catches `names` start from an earlier state, once for each cause.

        `then` runs on the way into the clause.
        """

    def unless_raised(self, name: str, callee: Value, *args: Value) -> Value | None:
        """The result of a call, or None when it surely raises the named exception."""

    def suppress(self, names: frozenset[str], body: Arm) -> None: ...

    def try_finally(self, body: Arm, cleanup: Arm) -> None: ...

    def enclose(self, body: Body, generator: Callable[[Body], None]) -> None:
        """Run a generator, whose argument resumes `body` as the present function's `with` block."""


class Findings(Protocol):
    """What the run has found so far, on all paths unless it says otherwise."""

    @property
    def variables(self) -> Sequence[Variable]: ...

    @property
    def events(self) -> Sequence[Event]: ...

    @property
    def transfers(self) -> Sequence[type[Transfer]]: ...

    @property
    def gaps(self) -> Sequence[Gap]: ...

    @property
    def selections(self) -> Mapping[Value, Collection[Identity | None]]:
        """For an object that stands for many in a container, what has chosen among those."""

    @property
    def path_gaps(self) -> tuple[Gap, ...]:
        """The gaps on the present path."""

    @property
    def blocks(self) -> tuple[Block, ...]:
        """The passages through them."""

    @property
    def last_events(self) -> tuple[Event, ...]:
        """The events that may be the latest on the present path."""

    @property
    def uncertainty(self) -> str | None:
        """The message of the innermost `uncertain` block."""

    def reach(self, gap: Gap) -> Collection[Value] | None:
        """The objects that its code may have changed; None for any."""

    def reaching(self, reach: Iterable[Value] | None) -> AbstractContextManager[None]:
        """Set the reach of the gaps that arise meanwhile."""

    def was_applied(self, value: Value) -> bool:
        """Whether an unknown object has been called on tensors."""

    def without_gaps(self) -> AbstractContextManager[None]:
        """Drop the gaps of code that surely creates no variable."""

    def presuming(self) -> AbstractContextManager[list[str]]:
        """Afterwards, the list has what the code inside was assumed to do, or not to raise."""

    def in_own_graph(self) -> AbstractContextManager[None]:
        """Keep the variables that gaps hide in a short-lived graph apart from those outside it."""

    def attributing(
        self, sites: tuple[Site, ...], control: Origins
    ) -> AbstractContextManager[None]:
        """Credit the variables that are created meanwhile to other calls than the present ones."""

    def note_work(self) -> None:
        """The program does what a training loop does, such as running a graph."""

    def note_reuse(self) -> None:
        """The program asks for a variable that exists."""

    def note_metric(self, serial: int, variable: Value) -> None:
        """That variable only adds up results, and no checkpoint finds it by its name."""

    def note_graph_import(self) -> None: ...

    def at_exit(self, action: Callable[[Runtime], None]) -> None:
        """Have it called, once, when the program has ended."""


class SettingsReader(Protocol):
    """The flags, environment variables and config entries that the run reads."""

    overrides: Overrides
    seen: dict[Origin, Setting]
    lists: set[Origin]
    reads_arguments: bool
    refuses_words: bool

    def read(
        self,
        origin: Origin,
        value: Value,
        *,
        given: bool = False,
        default: object = ...,
        choices: Iterable[object] = (),
        required: bool = False,
        switch: bool | None = None,
        typed: Iterable[Typed] = (),
        keyed: bool = False,
    ) -> Value:
        """The value that the program gets for a setting: `value`, unless this run overrides it."""

    def stored(self, origins: Origins, path: str) -> None:
        """Note that settings are written to a file, from which another run may read them back."""

    def compared(self, value: Value, literals: Iterable[Value]) -> None:
        """Note the literals that a setting is tested against, as other values that it may take."""


@dataclass(frozen=True)
class DiskState:
    """What a run knows of the disk, and has done to it. `disk.py` has the operations."""

    cwd: Cell[str]
    file_list: FileList
    override: Callable[[], Checkpoint | None]
    """The checkpoint that the user wants the main restore to read."""
    past: Past
    inputs: set[str] = field(default_factory=set)
    sought: set[str] = field(default_factory=set)
    """Paths that it looked for, and that another run may write."""
    lookups: set[Lookup] = field(default_factory=set)
    documents: dict[str, dict[str, object]] = field(default_factory=dict)
    """The settings that it has written, by path."""
    sketches: dict[str, Sketch | None] = field(default_factory=dict)
    """None for a file that it also reads, or that may hold one of several values."""


class Caller(Protocol):
    """A function, class body or module of the program that is running."""

    receiver: Value | None
    """The function's first argument."""

    @property
    def definition(self) -> ast.AST | None: ...

    @property
    def statement(self) -> ast.stmt | None: ...

    @property
    def node(self) -> ast.AST | None:
        """The call that it is at."""

    @property
    def location(self) -> Location: ...

    @property
    def site(self) -> Site: ...

    @property
    def locals(self) -> Entries: ...

    @property
    def globals(self) -> Entries: ...

    @property
    def module(self) -> Value: ...

    @property
    def cls(self) -> Value | None:
        """The class that it is defined in."""


class Code(Protocol):
    """The program's own code, for the models of reflection and imports."""

    @property
    def python(self) -> int | None:
        """The major version of the running code; None when it may be either."""

    @property
    def callers(self) -> Sequence[Caller]:
        """Innermost first."""

    @property
    def sites(self) -> tuple[Site, ...]:
        """The calls in progress in the user's own code, innermost first."""

    @property
    def is_third_party(self) -> bool:
        """Whether the running code is an installed package's."""

    def here(self) -> Callable[[], AbstractContextManager[None]]:
        """A way to act later as if from the present line."""

    def evaluate(self, expression: ast.expr, names: Mapping[str, Value]) -> Value:
        """Evaluate it in the caller's scope, with more names."""

    def statements(self, path: str) -> Sequence[ast.stmt]: ...

    def has_module(self, name: str) -> bool:
        """Whether the project has a file for this dotted name, imported or not."""

    def import_module(self, name: str) -> Value: ...

    def reload(self, module: "Module") -> None:
        """Run its top level again."""

    def import_file(self, name: str, path: str) -> Value: ...

    def import_from(self, folder: str, name: str, full_name: str) -> Value | None: ...
