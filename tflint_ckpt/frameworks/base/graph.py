"""Graphs, the default graph, and name scopes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from tflint_ckpt.core.identity import Identity
from tflint_ckpt.core.immutable import replace
from tflint_ckpt.core.inventory import Hides, Naming, Variable
from tflint_ckpt.core.shape import join_shapes, labelled_dims
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.eager import in_graph, is_eager
from tflint_ckpt.frameworks.base.names import Count, Counts, Name, ScopeCounts
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.heap import Cell, Table
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Bindings
from tflint_ckpt.interpreter.native import Builtin, Context, Native, harmless, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import NONE, TRUE, Const, Value, is_none, opaque

models = Models("tf")

T = TypeVar("T")


class Variables(Table[int, Variable]):
    """The variables that exist on the present path, by serial."""

    __slots__ = ()

    def merge(self, a: Variable | None, b: Variable | None) -> Variable | None:
        if a is None or b is None:
            only = a or b
            is_changed = only and (only.certain or only.guard)
            return only.in_doubt() if only and is_changed else only
        return replace(
            a,
            shape=join_shapes(a.shape, b.shape),
            dtype=a.dtype if a.dtype == b.dtype else None,
            certain=a.certain and b.certain,
            guard=a.guard if a.guard == b.guard else None,
            course=a.course if a.course == b.course else None,
            shape_identity=a.shape_identity if a.shape_identity == b.shape_identity else None,
        )

    def lacks_identity(self, entry: Variable | None) -> bool:
        if entry is None:
            return False
        is_vague = any(dim.measure is None for dim in entry.shape or ())
        return is_vague or entry.course is None or (not entry.certain and entry.guard is None)

    def essence(self, entry: Variable | None) -> tuple[object, ...]:
        if entry is None:
            return ("absent",)
        sizes = (dim.measure for dim in entry.shape or ())
        return entry.key, "certain" if entry.certain else entry.guard, entry.course, *sizes

    def labelled(self, entry: Variable, identity: Identity) -> Variable:
        return replace(
            entry,
            shape=entry.shape and labelled_dims(entry.shape, identity),
            guard=None if entry.certain else entry.guard or identity,
            course=entry.course or identity,
        )


Members = tuple[Value, ...]


class _Growth(NamedTuple):
    """A collection. It shares its earlier members with its own past, which the heap may keep."""

    earlier: _Growth | None
    added: Members
    depth: int


def _grown(chain: _Growth | None, added: Members) -> _Growth:
    return _Growth(chain, added, chain.depth + 1 if chain else 0)


def _shared_past(a: _Growth | None, b: _Growth | None) -> _Growth | None:
    while a and b and a is not b:
        a, b = (a.earlier, b) if a.depth > b.depth else (a, b.earlier)
    return a and b


def _members(chain: _Growth | None, since: _Growth | None = None) -> Members:
    links = []
    while chain is not None and chain is not since:
        chain, added, _ = chain
        links.append(added)
    return tuple([member for added in reversed(links) for member in added])


class Collections(Table[str, _Growth]):
    """Joins to the union. `Variables` knows which of the members are certain."""

    __slots__ = ()

    def merge(self, a: _Growth | None, b: _Growth | None) -> _Growth | None:
        past = _shared_past(a, b)
        distinct = {_identity(each): each for each in (*_members(a, past), *_members(b, past))}
        return _grown(past, tuple(distinct.values()))


def _identity(value: Value) -> Hashable:
    try:
        return value.key()
    except NotKnown:
        return id(value)


@models.cls("Graph")
class Graph(Native):
    types = ("tf.Graph",)
    unjournalled = ("name_scope", "control_inputs", "layer_counts", "has_imports")

    def __init__(self) -> None:
        super().__init__()
        self.variables = Variables()
        self.collections = Collections()
        self.names = Counts()
        self.eager_name_counts = Counts()
        """How many eager variables have each name."""
        self.scope_counts = ScopeCounts()
        self.layer_counts = Counts()
        """Keras's automatic layer names."""
        self.shared = Bindings()
        """What `get_variable` has made, by full name."""
        self.tensors = Bindings()
        """Variables and explicitly named tensors, by the name of their op."""
        self.preloaded: Table[int, bool] = Table()
        """The variables whose initializer has been replaced by a read from a checkpoint."""
        self.statistics_read: Table[int, bool] = Table()
        """Whether a layer's statistic is ever read, which it is not in training mode."""
        self.has_imports = False
        self.is_final: Cell[bool | None] = Cell(False, lambda a, b: a if a == b else None)
        # A `with` statement changes the following and changes them back, on every path alike.
        self.name_scope = Name()
        self.variable_scopes: list[Value] = []
        self.control_inputs: Members = ()

    @property
    def number(self) -> int:
        """Tells it from the other graphs of its run. A later one has a higher number."""
        return self.variables.born

    def unique(self, rt: Runtime, name: Name, *, claim: bool = True) -> Name:
        """The name of a new op or name scope. Names that differ only in case collide."""
        if name.text.endswith("/"):
            return name._replace(text=name.text[:-1])
        full = self.name_scope.child(name)
        if is_eager(rt):
            return full
        key = full.text.lower()
        before = self.names.increment(rt, key) if claim else self.names[key]
        # Two names with unknown parts most likely differ in those, and are uncertain anyway.
        if not before.times or HOLE in name.text:
            return full.numbered(0, certain=before.certain)
        free = self.names.first_free(key, before.times)
        if claim:
            rt.heap.write(self.names, f"{key}_{free.times}", Count(1, before.certain, before.guard))
        return full.numbered(free.times, certain=before.certain and free.certain)

    def is_taken(self, name: Name) -> bool:
        """Whether every path has used the name in the present name scope."""
        count = self.names[self.name_scope.child(name).text.lower()]
        return count.times > (0 if count.certain else 1)

    @contextmanager
    def naming(self, rt: Runtime, name: Name) -> Iterator[Name]:
        """Enter a name scope. An empty name resets it, and one that ends in `/` is absolute."""
        outer = self.name_scope
        scope = self.unique(rt, name) if name.text else Name()
        if HOLE in name.text and not name.text.endswith("/"):
            # This is another scope than the last one that looked like it.
            for key in [key for key in self.names if key.startswith(f"{scope.text.lower()}/")]:
                rt.heap.write(self.names, key, None)
        numbered = not scope.text.endswith(name.text.removesuffix("/"))
        self.name_scope = scope.as_automatic(rt, Naming.LAYER, "") if numbered else scope
        try:
            yield self.name_scope
        finally:
            self.name_scope = outer

    def collection(self, key: str) -> Members:
        return _members(self.collections.get(key))

    def collect(self, rt: Runtime, keys: Iterable[str], member: Value) -> None:
        for key in dict.fromkeys(keys):
            rt.heap.write(self.collections, key, _grown(self.collections.get(key), (member,)))

    def set_collection(self, rt: Runtime, key: str, members: Members) -> None:
        rt.heap.write(self.collections, key, _grown(None, members))

    @contextmanager
    def current(self, rt: Runtime) -> Iterator[Value]:
        with pushed(rt.state(Graphs).stack, self), in_graph(rt):
            yield self

    ignore = harmless("__init__", "prevent_feeding", "prevent_fetching", ignores="*args")

    @method()
    def finalize(self, rt: Runtime) -> None:
        self.is_final.set(rt.heap, True)

    @method("_unsafe_unfinalize")
    def reopen(self, rt: Runtime) -> None:
        self.is_final.set(rt.heap, False)

    def check_open(self, rt: Runtime) -> None:
        """Something is added to it."""
        if self.is_final.get() is not False and not is_eager(rt):
            rt.gap("this raises if the graph is finalized by now", hides=Hides.FAILURE)

    @method()
    def as_default(self, rt: Runtime) -> Value:
        return Context(lambda: self.current(rt))

    @method("name_scope")
    def open_name_scope(self, rt: Runtime, name: Value) -> Value:
        return name_scope(rt, name, graph=self)

    @method()
    def get_name_scope(self, rt: Runtime) -> Value:
        return self.name_scope.value()

    @method()
    def unique_name(self, rt: Runtime, name: Value, mark_as_used: Value = TRUE) -> Value:
        return self.unique(rt, Name.of(rt, name), claim=bool(mark_as_used.truth(rt))).value()

    @method("get_tensor_by_name", "get_operation_by_name")
    def by_name(self, rt: Runtime, name: Value) -> Value:
        return self.tensors.own(name.text(rt).partition(":")[0]) or opaque(name)

    @method()
    def clear_collection(self, rt: Runtime, name: Value) -> None:
        if HOLE in name.text(rt):
            rt.gap("it is not known which collection is cleared")
        self.set_collection(rt, name.text(rt), ())

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name not in _FORWARDED:
            return super().attribute(rt, name)

        def forward(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
            with self.current(rt):
                return rt.library.resolve(rt, f"tf.{name}").call(rt, args, kwargs)

        return Builtin(f"tf.Graph.{name}", forward)


_FORWARDED = frozenset(
    """
    get_collection get_collection_ref add_to_collection add_to_collections control_dependencies
    device colocate_with container
    """.split()  # noqa: SIM905
)


@dataclass
class Graphs:
    """The graphs of one run."""

    fallback: Cell[Graph] = field(default_factory=lambda: Cell(Graph(), _either))
    stack: list[Graph] = field(default_factory=list)
    arg_scopes: list[Dict] = field(default_factory=lambda: [Dict()])
    """Each maps a function to a dict of its defaults."""
    serials: dict[tuple[int, str], int] = field(default_factory=dict)
    """By graph and name, so that a variable that both arms of a condition make is one."""


def _either(a: Graph, b: Graph) -> Graph:
    return max(a, b, key=lambda graph: graph.number)


@contextmanager
def pushed(stack: list[T], item: T) -> Iterator[T]:
    stack.append(item)
    try:
        yield item
    finally:
        stack.pop()


@models.function("get_default_graph")
def default_graph(rt: Runtime) -> Graph:
    graphs = rt.state(Graphs)
    return graphs.stack[-1] if graphs.stack else graphs.fallback.get()


def graph_or_default(rt: Runtime, graph: Value) -> Graph:
    return graph if isinstance(graph, Graph) else default_graph(rt)


@models.function()
def reset_default_graph(rt: Runtime) -> None:
    rt.state(Graphs).fallback.set(rt.heap, Graph())


@models.function("name_scope", "keras.backend.name_scope")
def name_scope(
    rt: Runtime, name: Value, default_name: Value = NONE, values: Value = NONE, graph: Value = NONE
) -> Value:
    chosen = default_name if is_none(name) else name
    text = Name() if is_none(chosen) else Name.of(rt, chosen)

    @contextmanager
    def enter() -> Iterator[Value]:
        with graph_or_default(rt, graph).naming(rt, text) as scope:
            yield scope.value("/") if scope.text else Const("")

    return Context(enter)


@models.function()
def op_scope(rt: Runtime, values: Value, name: Value, default_name: Value = NONE) -> Value:
    return name_scope(rt, name, default_name)


@models.function("contrib.framework.get_name_scope", "get_current_name_scope")
def get_name_scope(rt: Runtime) -> Value:
    return default_graph(rt).name_scope.value()


@models.function()
def init_scope(rt: Runtime) -> Value:
    return control_dependencies(rt, NONE)


@models.function()
def control_dependencies(rt: Runtime, control_inputs: Value) -> Value:
    graph = default_graph(rt)

    @contextmanager
    def enter() -> Iterator[None]:
        outer = graph.control_inputs
        added = List(control_inputs.elements(rt)) if not is_none(control_inputs) else None
        graph.control_inputs = (*outer, added) if added else ()
        try:
            yield
        finally:
            graph.control_inputs = outer

    return Context(enter)


@models.function("device", "colocate_with", "container", ignores="*args **kwargs")
def placement(rt: Runtime) -> Value:
    return Context(nullcontext)
