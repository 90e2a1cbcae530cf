"""Eager execution, where computing with a variable is what uses it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import Access, Train, Use
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.interpreter.heap import Cell, union
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime

models = Models("tf")
models.alias("tf", "tf.contrib.eager")


class Deferred(NamedTuple):
    """A restore that waits for variables."""

    fill: Callable[[object], None]
    """Reaches those that are new by now. Calls with equal arguments may share an inventory."""
    notice: Callable[[Sequence[Variable]], None] = lambda new: None
    """Is told at once of those that a layer's call makes, while `fill` waits for its end."""


@dataclass
class Eager:
    unjournalled = ("graphs", "tracing", "created", "noticed", "likely", "has_v1_keras", "readers")

    enabled: bool | None = None
    """What the program has switched it to."""
    likely: bool = False
    """The program is written in the style of TensorFlow 2."""
    has_v1_keras: bool = False
    """The program reaches for `tf.compat.v1.keras`."""
    graphs: int = 0
    """Above zero inside a TensorFlow 1 graph."""
    tracing: int = 0
    """Above zero while code is called on symbolic inputs, which computes nothing."""
    deferred: Cell[tuple[Deferred, ...]] = field(
        default_factory=lambda: Cell(tuple[Deferred, ...](), union)
    )
    created: int = 0
    """How many variables there were when those were last filled."""
    readers: tuple[set[int], ...] = ()
    """Each collects the variables that a running `tf.function` or layer reads."""
    noticed: int | None = None
    """Inside `filling_afterwards`, how many of the variables they know of."""


def is_eager(rt: Runtime) -> bool:
    """Whether TensorFlow 2's behaviour is in force, as it also is inside a `tf.function`."""
    state = rt.state(Eager)
    if state.graphs or state.enabled is not None:
        return not state.graphs and bool(state.enabled)
    if not rt.env.may_have(Behaviour.IS_EAGER):
        return False
    return state.likely or rt.is_implied(Behaviour.IS_EAGER)


def computes(rt: Runtime) -> bool:
    """Whether an op gives its result at once."""
    return not rt.state(Eager).tracing and is_eager(rt)


def need_eager(rt: Runtime, api: str) -> None:
    """The program does what makes no sense in a graph, so it is eager by default or by choice."""
    state = rt.state(Eager)
    if state.enabled is None and not state.graphs and not rt.paths.speculating:
        rt.require(Behaviour.IS_EAGER, api)


def need_graph(rt: Runtime, api: str) -> None:
    """The program does what raises in eager execution."""
    state = rt.state(Eager)
    if state.enabled is None and not state.graphs and not rt.paths.speculating:
        if is_eager(rt):
            rt.rule_out(Behaviour.IS_EAGER, api)
        state.enabled = False


@contextmanager
def in_graph(rt: Runtime) -> Iterator[None]:
    rt.state(Eager).graphs += 1
    try:
        yield
    finally:
        rt.state(Eager).graphs -= 1


@contextmanager
def symbolic(rt: Runtime) -> Iterator[None]:
    rt.state(Eager).tracing += 1
    try:
        yield
    finally:
        rt.state(Eager).tracing -= 1


@models.function("enable_eager_execution", "enable_v2_behavior", ignores="*args **kwargs")
def enable(rt: Runtime) -> None:
    rt.state(Eager).enabled = True


@models.function("disable_eager_execution", "disable_v2_behavior")
def disable(rt: Runtime) -> None:
    rt.state(Eager).enabled = False


models.function("executing_eagerly", "executing_eagerly_outside_functions")(is_eager)


def defer(rt: Runtime, restore: Deferred) -> None:
    state = rt.state(Eager)
    rt.findings.at_exit(fill_deferred)
    state.deferred.set(rt.heap, (*state.deferred.get(), restore))


def fill_deferred(rt: Runtime, occasion: object = None) -> None:
    """Let deferred restores fill the variables that have appeared since."""
    if not rt.paths.speculating:
        state = rt.state(Eager)
        state.created = len(rt.findings.variables)
        occasion = occasion or object()
        for restore in state.deferred.get():
            restore.fill(occasion)


def fill_deferred_if_grown(rt: Runtime) -> None:
    """The same for what happens often. Without a new gap, an unchanged object has nothing new."""
    found = rt.findings
    if rt.state(Eager).created != len(found.variables):
        fill_deferred(rt, (len(found.gaps), found.path_gaps))


@contextmanager
def reading(rt: Runtime) -> Iterator[set[int]]:
    """Gives the set of the variables that are read meanwhile."""
    state, found = rt.state(Eager), set[int]()
    state.readers = (*state.readers, found)
    try:
        yield found
    finally:
        state.readers = state.readers[:-1]


@contextmanager
def filling_afterwards(rt: Runtime) -> Iterator[None]:
    """Fill once for a model that builds itself in a call, and not once for each of its layers."""
    state = rt.state(Eager)
    if state.noticed is not None:
        yield
        return
    state.noticed = 0
    try:
        yield
    finally:
        is_due, state.noticed = state.noticed, None
        if is_due:
            fill_deferred_if_grown(rt)


def _reach_new_variables(rt: Runtime, state: Eager) -> None:
    if state.noticed is None:
        fill_deferred_if_grown(rt)
    elif not rt.paths.speculating:
        variables = rt.findings.variables
        if new := variables[max(state.created, state.noticed) :]:
            state.noticed = len(variables)
            for restore in state.deferred.get():
                restore.notice(new)


def read(rt: Runtime, serials: Iterable[int]) -> None:
    """Note that variables are used. That matters only once something has been restored."""
    state = rt.state(Eager)
    if state.readers and not rt.paths.speculating:
        serials = list(serials)
        for reader in state.readers:
            reader.update(serials)
    if not rt.findings.transfers or state.tracing or not is_eager(rt):
        return
    if not (used := frozenset(serials)):
        return
    _reach_new_variables(rt, state)
    match rt.findings.last_events:
        case (Use(variables=frozenset() as before, session=None) as last,) if (
            not rt.paths.speculating and last is rt.findings.events[-1]
        ):
            last.amend(variables=before if used <= before else before | used, latest=used)
        case _:
            rt.emit(Use, variables=used)


def change(
    rt: Runtime, effect: type[Access], serials: Iterable[int] | None, **fields: object
) -> None:
    """Note that variables change at once."""
    if not rt.state(Eager).tracing:
        rt.emit(effect, variables=None if serials is None else frozenset(serials), **fields)


def train(rt: Runtime, serials: Iterable[int] | None) -> None:
    """A step of training, which makes the loop around it a training loop."""
    change(rt, Train, serials)
    rt.findings.note_work()
