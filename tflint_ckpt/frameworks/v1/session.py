"""Sessions. Running a node becomes events on the variables behind it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tflint_ckpt.core.events import Assign, Initialize, Overwrite, Train, Use
from tflint_ckpt.frameworks.base.graph import Graph, graph_or_default, pushed
from tflint_ckpt.frameworks.base.tensors import Tensor, snapshot
from tflint_ckpt.frameworks.base.variables import VariableValue, WritingOp
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Context, Native, attribute, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Body, Const, Unknown, Value, contents, is_none

models = Models("tf")


@dataclass
class Sessions:
    unjournalled = ("count",)

    defaults: list[Session] = field(default_factory=list)
    count: int = 0


@models.cls("Session")
class Session(Native):
    types: tuple[str, ...] = ("tf.Session",)
    graph: Graph | None = None
    number: int | None = None

    @method("__init__", ignores="*args **kwargs")
    def open(self, rt: Runtime, target: Value = NONE, graph: Value = NONE) -> None:
        sessions = rt.state(Sessions)
        sessions.count += 1
        self.graph, self.number = graph_or_default(rt, graph), sessions.count

    @contextmanager
    def current(self, rt: Runtime) -> Iterator[Value]:
        with pushed(rt.state(Sessions).defaults, self):
            yield self.owner

    def enter(self, rt: Runtime, body: Body) -> None:
        with (self.graph or graph_or_default(rt, NONE)).current(rt), self.current(rt):
            body(self.owner)

    @method("__enter__")
    def make_default(self, rt: Runtime) -> Value:
        rt.state(Sessions).defaults.insert(0, self)
        return self.owner

    @method()
    def as_default(self, rt: Runtime) -> Value:
        return Context(lambda: self.current(rt))

    @attribute("graph")
    def own_graph(self, rt: Runtime) -> Value:
        return self.graph or Unknown()

    @method("run", ignores="*args **kwargs")
    def run_fetches(self, rt: Runtime, fetches: Value, feed_dict: Value = NONE) -> Value:
        return run(rt, self, fetches, feed_dict)

    @method("close", "__exit__", ignores="*args")
    def close(self, rt: Runtime) -> None:
        pass


@models.cls("InteractiveSession")
class InteractiveSession(Session):
    @method("__init__", ignores="*args **kwargs")
    def open(self, rt: Runtime, target: Value = NONE, graph: Value = NONE) -> None:
        super().open(rt, target, graph)
        self.make_default(rt)


@models.function()
def get_default_session(rt: Runtime) -> Value:
    defaults = rt.state(Sessions).defaults
    return defaults[-1].owner if defaults else NONE


@models.function("python.debug.LocalCLIDebugWrapperSession", ignores="*args **kwargs")
def debug_wrapper(rt: Runtime, sess: Value) -> Value:
    return sess


@models.function("Tensor._eval")
def evaluate(rt: Runtime, tensor: Value, /, session: Value, feed_dict: Value = NONE) -> Value:
    return run(rt, session, tensor, feed_dict)


def number_of(rt: Runtime, session: Value) -> int | None:
    """Which session a value is, where None stands for the default one."""
    found = (get_default_session(rt) if is_none(session) else session).unwrap()
    return found.number if isinstance(found, Session) else None


_Behind = tuple[list[VariableValue], list[WritingOp]]


class _Fetches(dict[Hashable, _Behind]):
    """A node's inputs never change, so a training loop needs only one walk of the graph."""

    def behind(self, roots: list[Value], fed: list[Value]) -> _Behind:
        key = tuple(r for r in roots if r.symbolic), tuple(f for f in fed if f.symbolic)
        if key not in self:
            nodes = list(upstream(*key))
            variables = [node for node in nodes if isinstance(node, VariableValue)]
            self[key] = variables, [node for node in nodes if isinstance(node, WritingOp)]
        return self[key]


def run(rt: Runtime, session: Value, fetches: Value, feed_dict: Value = NONE) -> Value:
    keys = feed_dict.elements(rt).items if isinstance(feed_dict, Dict) else ()
    fed = [_named(rt, session, key) for key in keys]
    roots = [_named(rt, session, root) for root in contents([fetches])]
    variables, operations = rt.state(_Fetches).behind(roots, fed)
    number = number_of(rt, session)
    read = frozenset(v.serial for v in variables if v.graph.statistics_read.get(v.serial, True))
    replaced = {key.copy_of for key in fed if isinstance(key, Tensor)} - {None}
    if read or replaced:
        rt.emit(Use, variables=read, fed=frozenset(replaced), session=number)
    if any(isinstance(root, Unknown) and not root.symbolic for root in roots):
        rt.emit(Use, variables=None, session=number)
    for effect in (Initialize, Assign, Train):
        targets = [op.targets for op in operations if op.effect is effect]
        if known := frozenset().union(*filter(None, targets)):
            event = rt.emit(effect, variables=known, session=number)
            if effect is Assign:
                written = (each for op in operations for each in _overwrites(op, feed_dict))
                event.amend(overwrites=tuple(written))
        if None in targets:
            rt.emit(effect, variables=None, session=number)
    # A loop that copies values into or out of variables has to be followed to its end.
    if not all(isinstance(r, VariableValue | WritingOp) for r in roots if r.symbolic) or any(
        op.effect is Train for op in operations
    ):
        rt.findings.note_work()
    rt.may_raise()
    return snapshot(rt, fetches)


def _overwrites(op: WritingOp, feed_dict: Value) -> Iterable[Overwrite]:
    """With nothing fed, a value that no variable goes into is blank."""
    sources = upstream(op.needs, ())
    if op.overwrites and is_none(feed_dict) and all(type(node) is Tensor for node in sources):
        return (each._replace(is_blank=each.source is None) for each in op.overwrites)
    return op.overwrites


def _named(rt: Runtime, session: Value, fetch: Value) -> Value:
    """A fetch may be the name of a tensor."""
    if not (isinstance(fetch, Const) and isinstance(fetch.value, str) and ":" in fetch.value):
        return fetch
    own = session.unwrap()
    graph = own.graph if isinstance(own, Session) else None
    return (graph or graph_or_default(rt, NONE)).by_name(rt, fetch)


def upstream(roots: Iterable[Value], fed: Iterable[Value]) -> Iterator[Value]:
    seen = {id(value) for value in fed}
    pending = [root for root in roots if root.symbolic]
    while pending:
        node = pending.pop()
        if id(node) not in seen:
            seen.add(id(node))
            yield node
            pending += (*node.inputs, *node.needs) if isinstance(node, Tensor) else node.parts()
