"""`tf.function`, gradient tapes and strategies. None of them changes a key."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterable, Sequence
from contextlib import nullcontext, suppress

from tflint_ckpt.core.events import Access, Event, StaleTrace, Train, Use
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.frameworks.base import eager, nest
from tflint_ckpt.frameworks.base.dtypes import as_dtype, dtype_value
from tflint_ckpt.frameworks.base.gradients import gradients
from tflint_ckpt.frameworks.base.tensor_shapes import TensorShape
from tflint_ckpt.frameworks.base.tensors import Tensor
from tflint_ckpt.frameworks.ops.structures import derived_from
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.containers import Container, Tuple
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Bindings
from tflint_ckpt.interpreter.native import Builtin, Context, Native, attribute, harmless, method
from tflint_ckpt.interpreter.objects import Descriptor, Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    NONE,
    SPREAD,
    TRUE,
    Args,
    Const,
    Kwargs,
    Unknown,
    Value,
    contents,
    is_none,
)
from tflint_ckpt.libraries.numpy.array_info import Shaped, as_shape

models = Models("tf")

_FLOAT = Const("float32")
_CALLS_KEPT = 4


@models.cls("TensorSpec")
class TensorSpec(Native):
    types = ("tf.TensorSpec",)
    example = Tensor(None, None)

    @method("__init__")
    def describe(
        self, rt: Runtime, shape: Value, dtype: Value = _FLOAT, name: Value = NONE
    ) -> None:
        self.example = Tensor(as_shape(rt, shape), as_dtype(dtype))
        self.attributes.update(
            shape=TensorShape(self.example.shape), dtype=dtype_value(self.example.dtype), name=name
        )


def _examples(structure: Value) -> Value:
    def example(leaf: Value) -> Value:
        if not isinstance(leaf, TensorSpec):
            return leaf
        return Tensor(leaf.example.shape, leaf.example.dtype)

    return nest.mapped(example, structure)


def _trace_key(argument: Value) -> Hashable:
    """What in an argument surely makes TensorFlow trace again."""
    is_variable = isinstance(argument, Tensor) and argument.serial >= 0
    is_data = isinstance(argument, Shaped | Unknown | Container) and not is_variable
    return None if is_data else argument.key()


def _is_discarded(rt: Runtime) -> bool:
    """Whether the present call is a statement of its own."""
    caller = rt.code.callers[0]
    return isinstance(caller.statement, ast.Expr) and caller.statement.value is caller.node


class _Step(Value):
    """A call that created nothing. TensorFlow repeats it without running Python."""

    def __init__(self, events: Sequence[Event], result: Value) -> None:
        self.events, self.result = events, result

    def repeat(self, rt: Runtime) -> Value:
        rt.findings.note_work()
        for event in self.events:
            if isinstance(event, Use):
                eager.read(rt, event.variables or ())
            else:
                own = vars(event).keys() - {"location", "after"}
                rt.emit(type(event), **{name: vars(event)[name] for name in own})
        return self.result


class TracedCall(Value):
    """A call for which TensorFlow keeps a graph."""

    def __init__(self, args: Args, kwargs: Kwargs, result: Value) -> None:
        self.args, self.kwargs, self.result = args, kwargs, result


class TracedFunction(Descriptor):
    """Its body is run at each call but for a `_Step`. Only the first creates variables."""

    concrete: TracedCall | None = None
    """For the result of `get_concrete_function`, its one call."""

    def __init__(
        self,
        function: Value,
        signature: Value,
        traces: Bindings | None = None,
        seen: dict[Hashable, list[TracedCall]] | None = None,
    ) -> None:
        self.function, self.signature = function, signature
        self._seen = {} if seen is None else seen
        """The first calls for each receiver. Outside the heap, so that a call changes nothing."""
        self.traces = Bindings() if traces is None else traces
        """The variables that the first call read, for each kind of arguments."""
        self.user_code = function.user_code

    def get(self, rt: Runtime, instance: Value | None, owner: Class) -> Value:
        if not isinstance(instance, Instance):
            return self
        bound = instance.bind(rt, self.function)
        return TracedFunction(bound, self.signature, self.traces, self._seen)

    @property
    def calls(self) -> list[TracedCall]:
        receiver = self.function.receiver if isinstance(self.function, Bound) else None
        return self._seen.setdefault(receiver, [])

    @property
    def only_call(self) -> TracedCall | None:
        """The one that all others must fit, if it has such a one."""
        return self.concrete if is_none(self.signature) else next(iter(self.calls), None)

    def _note(self, rt: Runtime, call: TracedCall) -> None:
        if not rt.paths.speculating and len(self.calls) < _CALLS_KEPT:
            self.calls.append(call)

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        given, found = contents((*args, *kwargs.values())), rt.findings
        try:
            shapes = (sizes_of(each.shape) for each in given if isinstance(each, Shaped))
            key = ("step", self.function.key(), *kwargs, *map(_trace_key, given), *shapes)
        except NotKnown:
            return self._run(rt, args, kwargs)
        made, start = len(found.variables), len(found.events)
        # Where no result is needed, a costly run also repeats a step that is not seen to train.
        is_spare = rt.effort >= limits.EXACT_EFFORT and _is_discarded(rt)
        spare_key = key, rt.location, made
        step = self.traces.own(key) or (self.traces.own(spare_key) if is_spare else None)
        if isinstance(step, _Step):
            return step.repeat(rt)
        result = self._run(rt, args, kwargs)
        if is_none(self.signature) and not rt.paths.forked:
            self._note(rt, TracedCall(args, kwargs, result))
        events = found.events[start:]
        if len(found.variables) == made and all(isinstance(event, Access) for event in events):
            if any(isinstance(event, Train) for event in events):
                rt.heap.write(self.traces, key, _Step(events, result))
            elif is_spare:
                rt.heap.write(self.traces, spare_key, _Step(events, result))
        return result

    def _run(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        with eager.reading(rt) as read:
            result = self.function.call(rt, args, kwargs)
        with suppress(NotKnown):
            kind = (self.function.key(), *map(_trace_key, contents((*args, *kwargs.values()))))
            first = self.traces.own(kind)
            if first is None:
                rt.heap.write(self.traces, kind, Const(frozenset(read)))
            elif isinstance(first, Const) and first.value - read and read - first.value:
                rt.emit(StaleTrace, variables=frozenset(read - first.value))
        return result

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name == "get_concrete_function":
            return Builtin(f"tf.function.{name}", self.trace)
        if name in ("python_function", "__wrapped__"):
            return self.function
        return self.function.attribute(rt, name) or Unknown()

    def trace(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        if not is_none(self.signature):
            args, rest, _ = self.signature.elements(rt)
            kwargs = {SPREAD: rest} if rest else {}
        named = {name: _examples(value) for name, value in kwargs.items()}
        with eager.symbolic(rt):
            result = self._run(rt, [_examples(value) for value in args], named)
        concrete = TracedFunction(self.function, NONE, self.traces)
        concrete.concrete = TracedCall(args, kwargs, result)
        self._note(rt, concrete.concrete)
        return concrete


@models.function("function", "defun", ignores="*args **kwargs")
def function(rt: Runtime, func: Value = NONE, input_signature: Value = NONE) -> Value:
    def decorate(rt: Runtime, func: Value) -> Value:
        return TracedFunction(func, input_signature)

    return Builtin("tf.function", decorate) if is_none(func) else decorate(rt, func)


def trace_signatures(rt: Runtime, objects: Iterable[Value]) -> None:
    """Exporting traces each function that has an input signature, which may build variables."""
    for value in objects:
        if isinstance(value, Instance | Native):
            members = [member for _, member, _ in value.attributes.listing()]
            if isinstance(value, Instance):
                names = {name for cls in value.cls.mro for name in cls.attributes}
                found = (value.cls.lookup(str(name)) for name in sorted(names, key=str))
                members += (value.bind(rt, f) for f in found if isinstance(f, TracedFunction))
            trace_each(rt, members)


def trace_each(rt: Runtime, functions: Iterable[Value]) -> None:
    for traced in functions:
        if isinstance(traced, TracedFunction) and not is_none(traced.signature):
            traced.trace(rt)


@models.function("autograph.experimental.do_not_convert", "recompute_grad")
def same_function(rt: Runtime, f: Value = NONE) -> Value:
    return Builtin("tf.recompute_grad", same_function) if is_none(f) else f


@models.cls("GradientTape")
class GradientTape(Native):
    types = ("tf.GradientTape",)

    watches_all: bool | None = True
    watched: frozenset[object] = frozenset()

    @method("__init__", ignores="persistent")
    def begin(self, rt: Runtime, *, watch_accessed_variables: Value = TRUE) -> None:
        eager.need_eager(rt, "tf.GradientTape")
        self.watches_all = watch_accessed_variables.truth(rt)

    @method()
    def watch(self, rt: Runtime, tensor: Value) -> None:
        if not self.watches_all:
            self.watched |= {leaf.key() for leaf in nest.leaves(tensor).all}

    ignore = harmless("reset", "__exit__")

    @method()
    def stop_recording(self, rt: Runtime) -> Value:
        return Context(nullcontext)

    @method(ignores="output_gradients")
    def gradient(
        self, rt: Runtime, target: Value, sources: Value, *, unconnected_gradients: Value = NONE
    ) -> Value:
        rt.findings.note_work()
        leaves = nest.leaves(sources)
        found = gradients(
            rt, target, Tuple(leaves), unconnected_gradients=unconnected_gradients
        ).content
        remaining = iter(found.items)

        def gradient(source: Value) -> Value:
            result = next(remaining, found.rest or Unknown())
            if not self.watches_all and source.key() not in self.watched:
                rt.gap("the gradient of what a tape may not watch is not modelled")
            return result

        return nest.mapped(gradient, sources)


_STRATEGIES = (
    *("Strategy", "MirroredStrategy", "OneDeviceStrategy", "MultiWorkerMirroredStrategy"),
    *("TPUStrategy", "get_strategy", "experimental.MultiWorkerMirroredStrategy"),
    *("experimental.TPUStrategy", "experimental.CentralStorageStrategy"),
)


@models.cls(*(f"distribute.{name}" for name in _STRATEGIES))
class Strategy(Native):
    """A mirrored variable is saved as one, so a single replica stands for all."""

    types = ("tf.distribute.Strategy",)

    configure = harmless("__init__")

    def join(self, other: Value) -> Value | None:
        return self if type(other) is Strategy else None

    @attribute()
    def num_replicas_in_sync(self, rt: Runtime) -> Value:
        return Unknown(exists=True)

    @method()
    def scope(self, rt: Runtime) -> Value:
        return Context(nullcontext)

    @method("run", "experimental_run_v2")
    def run(
        self,
        rt: Runtime,
        fn: Value,
        args: Value = NONE,
        kwargs: Value = NONE,
        options: Value = NONE,
    ) -> Value:
        items, rest, _ = (Tuple() if is_none(args) else args).elements(rt)
        named = {SPREAD: rest} if rest else {}
        if isinstance(kwargs, Dict) and kwargs.pairs()[1] is None:
            named |= {key.text(rt): value for key, value in kwargs.pairs()[0]}
        elif not is_none(kwargs):
            named[SPREAD] = Unknown()
        return fn.call(rt, items, named)

    @method("experimental_distribute_dataset")
    def distribute(self, rt: Runtime, dataset: Value, options: Value = NONE) -> Value:
        return dataset

    @method("distribute_datasets_from_function", "experimental_distribute_datasets_from_function")
    def distribute_from(self, rt: Runtime, dataset_fn: Value, options: Value = NONE) -> Value:
        return rt.call(dataset_fn, Unknown(exists=True))

    @method()
    def reduce(self, rt: Runtime, reduce_op: Value, value: Value, axis: Value = NONE) -> Value:
        return derived_from(rt, value, lambda shape: shape if is_none(axis) else None)


class ReplicaContext(Native):
    @attribute("num_replicas_in_sync", "replica_id_in_sync_group")
    def number(self, rt: Runtime) -> Value:
        return Unknown(exists=True)

    @method(ignores="options")
    def all_reduce(self, rt: Runtime, reduce_op: Value, value: Value) -> Value:
        return nest.mapped(lambda each: derived_from(rt, each, lambda shape: shape), value)


@models.function("distribute.get_replica_context")
def get_replica_context(rt: Runtime) -> Value:
    """It is None in a strategy's scope, outside `run`."""
    return Unknown(options=(ReplicaContext(), NONE))
