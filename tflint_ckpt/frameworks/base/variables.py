"""Variables, and `tf.Variable`, which names them after the name scope."""

from __future__ import annotations

import copy
import re
from collections.abc import Hashable, Iterable

from tflint_ckpt.core.events import Access, Assign, Initialize, Overwrite, Train
from tflint_ckpt.core.identity import derive
from tflint_ckpt.core.immutable import immutable, replace
from tflint_ckpt.core.inventory import Naming, Role, Variable
from tflint_ckpt.core.shape import Shape, join_shapes, labelled_dims
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base import eager
from tflint_ckpt.frameworks.base.collections import GLOBAL, LOCAL, TRAINABLE, keys_of
from tflint_ckpt.frameworks.base.copies import overwrite
from tflint_ckpt.frameworks.base.dtypes import as_dtype
from tflint_ckpt.frameworks.base.graph import Graph, Graphs, default_graph
from tflint_ckpt.frameworks.base.names import Name, guard_of
from tflint_ckpt.frameworks.base.scopes import current_scope
from tflint_ckpt.frameworks.base.tensors import Tensor, as_tensor, tensor
from tflint_ckpt.interpreter.containers import Container
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.native import Builtin, attribute, method
from tflint_ckpt.interpreter.registry import External, Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Essence, Value, boolean, contents, is_none
from tflint_ckpt.libraries.numpy.array_info import as_shape

models = Models("tf")

HINTS = "aggregation constraint"
"""The arguments of a variable that say only how it is updated."""
_STATISTIC = re.compile(r"((moving|running|pop|population)_?(mean|var|variance|std))(_\d+)?$", re.I)


@immutable
class VariableSpec:
    """Everything about a new variable but its name."""

    shape: Shape
    dtype: str | None = "float32"
    trainable: bool | None = True
    collections: tuple[str, ...] = (GLOBAL,)
    role: Role | None = None
    """None leaves it to be told from the rest."""
    resource: bool = False
    random: bool = False
    of_metric: bool = False
    forget_bias: float | None = None
    partitioned: bool = False
    """Its parts and their slots are saved whole, so one variable stands for them all."""
    shaped_like: Value | None = None
    """The tensor whose shape it takes, where that is not known."""


class WritingOp(Tensor):
    """A node that changes variables when it runs. `targets` is None when they are not known."""

    types = ("tf.Operation", "tf.Tensor")
    effect: type[Access]
    targets: frozenset[int] | None
    overwrites: tuple[Overwrite, ...] = ()


def writing_op(
    rt: Runtime,
    effect: type[Access],
    targets: Iterable[Value],
    needs: Iterable[Value] = (),
    overwrites: tuple[Overwrite, ...] = (),
) -> WritingOp:
    result = WritingOp(None, None)
    result.overwrites = overwrites
    result.needs = tensor(rt, None, None, needs=needs).needs
    result.effect, result.targets = effect, serials(targets)
    if eager.is_eager(rt):
        if effect is Train:
            eager.train(rt, result.targets)
        elif effect is Assign:
            eager.change(rt, Assign, result.targets, overwrites=overwrites)
    elif effect is Initialize and result.targets:
        # The initializer of a warm-started variable assigns the checkpoint's value.
        load = WritingOp(None, None)
        load.effect, load.targets = Assign, result.targets.intersection(default_graph(rt).preloaded)
        result.targets -= load.targets
        result.needs = (*result.needs, load)
    return result


def internal_variable(
    rt: Runtime, key: str, shape: Shape, dtype: str | None, role: Role
) -> Variable:
    """A record of state that the library keeps for itself, outside the run's variables."""
    known = rt.state(Graphs).serials
    serial = known.setdefault((-1, str(len(known))), len(known))
    return Variable(key, shape, dtype, role=role, serial=serial, stack=rt.code.sites)


def variables_in(value: Value) -> list[VariableValue]:
    """The variables that a value is, holds, or may be."""
    found: dict[int, VariableValue] = {}
    seen: set[int] = set()
    pending = [value]
    while pending:
        if id(item := pending.pop()) not in seen:
            seen.add(id(item))
            if isinstance(item, VariableValue):
                found[item.serial] = item
            elif not isinstance(item, Tensor):
                pending += reversed(list(item.parts()))
    return list(found.values())


def serials(values: Iterable[Value]) -> frozenset[int] | None:
    """The variables in nested containers; None when something else is among them."""
    found = [value for value in contents(values) if not isinstance(value, Container)]
    variables = [value.serial for value in found if isinstance(value, VariableValue)]
    return frozenset(variables) if len(variables) == len(found) else None


class VariableValue(Tensor):
    """The program's handle on a variable. Its graph knows whether it surely exists."""

    types: tuple[str, ...] = ("tf.Variable", "tf.VariableV1")
    name: Name
    graph: Graph
    spec: VariableSpec

    def __init__(self, graph: Graph, serial: int, name: Name, spec: VariableSpec) -> None:
        super().__init__(spec.shape, spec.dtype)
        vars(self).update(graph=graph, serial=serial, name=name, spec=spec)
        vars(self)["variable_bits"] = 1 << serial

    def __repr__(self) -> str:
        return f"VariableValue({self.name.text})"

    @property
    def record(self) -> Variable | None:
        """None when the present path never made it."""
        return self.graph.variables.get(self.serial)

    def key(self) -> Hashable:
        return ("variable", self.serial)

    def essence(self, rt: Runtime) -> Essence:
        sizes = (self._rank_identity,) if self.shape is None else (d.measure for d in self.shape)
        return self.name.text if self.name.certain else None, self.dtype or "", *sizes

    def join(self, other: Value) -> Value | None:
        if not isinstance(other, VariableValue) or other.serial != self.serial:
            return None
        twin = copy.copy(self)
        twin.shape = join_shapes(self.shape, other.shape)
        return twin

    @property
    def shown_name(self) -> Name:
        """The name that the program sees, which for a partitioned variable is any part's."""
        return self.name.child(Name(f"part_{HOLE}")) if self.spec.partitioned else self.name

    def item(self, rt: Runtime, key: Value) -> Value:
        part = super().item(rt, key)
        if isinstance(part, Tensor):
            part.attributes.update(assign=Bound(Builtin("tf.Variable.assign", modify), self))
        return part

    @attribute("graph")
    def own_graph(self, rt: Runtime) -> Value:
        return self.graph

    @attribute("trainable", "_trainable")
    def is_trainable(self, rt: Runtime) -> Value:
        return boolean(self.spec.trainable)

    @attribute("_shared_name")
    def shared_name(self, rt: Runtime) -> Value:
        return self.shown_name.value()

    @attribute()
    def initializer(self, rt: Runtime) -> Value:
        return writing_op(rt, Initialize, [self])

    @method("value", "read_value", "initialized_value")
    def read(self, rt: Runtime) -> Value:
        result = tensor(rt, self.shape, self.dtype, [self])
        result.reads = self.serial
        return result

    @method("ref", "experimental_ref", "deref")
    def reference(self, rt: Runtime) -> Value:
        return self

    @method("assign_add", "assign_sub", "scatter_add", "scatter_sub", "scatter_nd_add")
    def update(self, rt: Runtime, *args: Value, **kwargs: Value) -> Value:
        is_weight = self.record and self.record.role is Role.WEIGHT
        if not (eager.is_eager(rt) and is_weight) or any(map(_is_noise, args)):
            return modify(rt, self, *args, **kwargs)
        # A step by hand. The loop around it is over the weights, and so is no training loop.
        eager.change(rt, Train, [self.serial])
        return self.read(rt)

    @method("scatter_update", "scatter_nd_update")
    def modify(self, rt: Runtime, *args: Value, **kwargs: Value) -> Value:
        return modify(rt, self, *args, **kwargs)

    @method()
    def assign(self, rt: Runtime, *args: Value, **kwargs: Value) -> Value:
        return assign(rt, self, *args, **kwargs)

    @method()
    def load(self, rt: Runtime, value: Value, session: Value = NONE) -> None:
        rt.invoke(assign(rt, self, value), "eval", session=session)


def _is_noise(value: Value) -> bool:
    return isinstance(value, Tensor) and value.is_random and not value.variable_bits


@models.function()
def assign(rt: Runtime, ref: Value, *args: Value, **kwargs: Value) -> Value:
    value = args[0] if args else kwargs.get("value", NONE)
    return _assignment(rt, ref, (*args, *kwargs.values()), overwrite(rt, ref, value))


@models.function("assign_add", "assign_sub", "scatter_update", "scatter_add", "scatter_sub")
def modify(rt: Runtime, ref: Value, *args: Value, **kwargs: Value) -> Value:
    return _assignment(rt, ref, (*args, *kwargs.values()), ())


def _assignment(
    rt: Runtime, ref: Value, operands: Iterable[Value], overwrites: tuple[Overwrite, ...]
) -> Value:
    result = writing_op(rt, Assign, [ref], operands, overwrites)
    if isinstance(ref, Tensor):
        result.shape, result.dtype = ref.shape, ref.dtype
    return result


def create(rt: Runtime, name: Name, spec: VariableSpec) -> VariableValue:
    """Add a variable to the default graph, under a name that is already unique.

    Eager variables may share a name. Their keys are numbered only to tell them apart.
    """
    graph, known = default_graph(rt), rt.state(Graphs).serials
    graph.check_open(rt)
    is_eager = eager.is_eager(rt)
    repeats = graph.eager_name_counts.increment(rt, name.text).times if is_eager else 0
    key = name.numbered(repeats, certain=True).text
    label = f"{key}{len(known)}" if HOLE in key else f"{name.text}:{repeats}" if is_eager else key
    serial = known.setdefault((graph.number, label), len(known))
    is_vague = spec.shape is None or any(dim.measure is None for dim in spec.shape)
    call = None
    if is_vague:
        source = identify(rt, spec.shaped_like) if spec.shaped_like else rt.call_identity()
        call = derive(source, name.text.rpartition("/")[2])
    if call and spec.shape:
        spec = replace(spec, shape=labelled_dims(spec.shape, call))
    variable = VariableValue(graph, serial, name, spec)
    if call and spec.shape is None:
        variable.labelled(call)
    record = Variable(
        key=key,
        shape=spec.shape,
        dtype=spec.dtype,
        certain=is_eager or (name.certain and spec.trainable is not None),
        role=_role(rt, name, spec),
        serial=serial,
        name=name.text,
        auto_names=name.automatic,
        name_origins=name.origins,
        resource=spec.resource or is_eager,
        random=spec.random,
        of_metric=spec.of_metric,
        forget_bias=spec.forget_bias,
        local=GLOBAL not in spec.collections,
        guard=None if name.certain or spec.trainable is None else guard_of(rt, name),
        shape_identity=call if spec.shape is None else None,
    )
    is_new = serial not in graph.variables
    rt.heap.write(graph.variables, serial, rt.declare(record))
    rt.heap.write(graph.tensors, name.text, variable)
    if is_new:
        trainable = (TRAINABLE,) if spec.trainable is not False else ()
        graph.collect(rt, (*spec.collections, *trainable), variable)
    return variable


def mark_certain(rt: Runtime, variable: Value | None) -> None:
    """What is made unless it exists is there afterwards, whichever path led here."""
    if isinstance(variable, VariableValue) and variable.record and eager.is_eager(rt):
        sure = replace(
            variable.record, certain=variable.record.certain or not rt.findings.uncertainty
        )
        rt.heap.write(variable.graph.variables, variable.serial, sure)


def _role(rt: Runtime, name: Name, spec: VariableSpec) -> Role:
    if spec.role is not None:
        return spec.role
    for caller in rt.code.callers:
        if caller.receiver and "tf.train.Optimizer" in (caller.receiver.types or ()):
            return Role.SLOT
    if LOCAL in spec.collections:
        return Role.OTHER
    if spec.shape == () and "int" in (spec.dtype or ""):
        return Role.COUNTER
    if spec.trainable is not False:
        return Role.WEIGHT
    return Role.STATISTIC if _STATISTIC.search(name.text) else Role.OTHER


def new_variable(rt: Runtime, name: Name | None, spec: VariableSpec) -> VariableValue:
    """A variable under the name scope. A name that is taken, or missing, gets a number."""
    graph = default_graph(rt)
    if eager.is_eager(rt):
        return create(rt, graph.unique(rt, name or Name("Variable")), spec)
    # A name that only some paths have taken may come from an arm that excludes this one.
    surely_taken = name is not None and graph.is_taken(name)
    unique = graph.unique(rt, name or Name("Variable"))
    if name is None:
        unique = unique.as_automatic(rt, Naming.UNNAMED)
    elif surely_taken and not unique.text.endswith(name.text.removesuffix("/")):
        unique = unique.as_automatic(rt, Naming.REPEATED)
    return create(rt, unique, spec)


def is_trainable(rt: Runtime, trainable: Value, synchronization: Value) -> bool | None:
    """A variable that is synchronized on reading is not, unless the call says so."""
    if not is_none(trainable):
        return trainable.truth(rt)
    mode = synchronization.name if isinstance(synchronization, External) else ""
    return not mode.endswith(".ON_READ") if mode or is_none(synchronization) else None


def initial_tensor(rt: Runtime, initial_value: Value) -> Tensor:
    if isinstance(initial_value, Function | Bound | Builtin):
        initial_value = rt.call(initial_value)
    return as_tensor(rt, initial_value)


@models.function("Variable", "VariableV1", "RefVariable", ignores=f"{HINTS} exp*")
def variable(
    rt: Runtime,
    initial_value: Value = NONE,
    trainable: Value = NONE,
    collections: Value = NONE,
    validate_shape: Value = NONE,
    caching_device: Value = NONE,
    name: Value = NONE,
    *,
    dtype: Value = NONE,
    use_resource: Value = NONE,
    synchronization: Value = NONE,
    shape: Value = NONE,
) -> Value:
    initial = initial_tensor(rt, initial_value)
    spec = VariableSpec(
        shape=initial.shape if is_none(shape) else as_shape(rt, shape),
        dtype=initial.dtype if is_none(dtype) else as_dtype(dtype),
        trainable=is_trainable(rt, trainable, synchronization),
        collections=(GLOBAL,) if is_none(collections) else keys_of(rt, collections),
        resource=bool(use_resource.truth(rt)) or current_scope(rt).defaults.resource,
        random=initial.is_random,
    )
    return new_variable(rt, None if name.truth(rt) is False else Name.of(rt, name), spec)


@models.function("variables_initializer", "initialize_variables")
def variables_initializer(rt: Runtime, var_list: Value, name: Value = NONE) -> Value:
    return writing_op(rt, Initialize, [var_list])


@models.function("global_variables_initializer", "initialize_all_variables")
def global_variables_initializer(rt: Runtime) -> Value:
    return writing_op(rt, Initialize, default_graph(rt).collection(GLOBAL))


@models.function("local_variables_initializer", "initialize_local_variables")
def local_variables_initializer(rt: Runtime) -> Value:
    return writing_op(rt, Initialize, default_graph(rt).collection(LOCAL))
