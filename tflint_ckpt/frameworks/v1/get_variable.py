"""`get_variable`, which names variables after the variable scope and shares them by name."""

from __future__ import annotations

from typing import NamedTuple

from tflint_ckpt.core.immutable import replace
from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.collections import (
    GLOBAL,
    GLOBAL_STEP,
    LOCAL,
    REGULARIZATION,
    keys_of,
    penalizes,
)
from tflint_ckpt.frameworks.base.dtypes import as_dtype, dtype_value
from tflint_ckpt.frameworks.base.graph import default_graph, graph_or_default
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.scopes import AUTO_REUSE, Getter, current_scope, enter_scope
from tflint_ckpt.frameworks.base.tensor_shapes import TensorShape
from tflint_ckpt.frameworks.base.tensors import tensor
from tflint_ckpt.frameworks.base.variables import (
    HINTS,
    VariableSpec,
    VariableValue,
    create,
    initial_tensor,
    is_trainable,
)
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.native import Builtin, Native, attribute, method
from tflint_ckpt.interpreter.operators import identical
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import Signature
from tflint_ckpt.interpreter.values import FALSE, NONE, TRUE, Unknown, Value, boolean, is_none
from tflint_ckpt.libraries.numpy.array_info import as_shape

models = Models("tf")

_PASSED_ON = """
    initializer caching_device validate_shape use_resource constraint synchronization aggregation
"""
"""What a custom getter also receives, and a request does not keep."""


class VariableRequest(NamedTuple):
    """A call of `get_variable` on its way through the custom getters."""

    name: Name
    spec: VariableSpec
    reuse: Value
    regularized: bool = False


def shared_variable(
    rt: Runtime, name: Name | str, spec: VariableSpec, *, regularized: bool = False
) -> Value:
    """The variable of this name in the present variable scope, made if need be."""
    scope = current_scope(rt)
    if scope.defaults.partitioned and spec.shape != ():
        spec = replace(spec, partitioned=True)
    if scope.defaults.resource:
        spec = replace(spec, resource=True)
    request = VariableRequest(
        scope.name.child(Name.of(rt, name) if isinstance(name, str) else name),
        spec,
        scope.reuse,
        regularized or scope.defaults.regularized,
    )
    with default_graph(rt).naming(rt, Name()):
        return _ask(rt, scope.defaults.getters, request)


def _ask(rt: Runtime, getters: tuple[Getter | Value, ...], request: VariableRequest) -> Value:
    if not getters:
        return _fetch(rt, request)
    *outer, getter = getters
    if not isinstance(getter, Value):
        return getter(rt, request, lambda changed: _ask(rt, tuple(outer), changed))

    def proceed(rt: Runtime, name: Value, *args: Value, **kwargs: Value) -> Value:
        given = Signature.parse(
            "shape dtype initializer regularizer reuse trainable collections"
        ).given(args, kwargs)
        spec = request.spec
        if "shape" in given and not is_none(given["shape"]):
            spec = replace(spec, shape=as_shape(rt, given["shape"]))
        if "dtype" in given:
            spec = replace(spec, dtype=as_dtype(given["dtype"]))
        if not is_none(given.get("trainable", NONE)):
            spec = replace(spec, trainable=given["trainable"].truth(rt))
        if not is_none(given.get("collections", NONE)):
            spec = replace(spec, collections=keys_of(rt, given["collections"]))
        if not is_none(given.get("partitioner", NONE)) and spec.shape != ():
            spec = replace(spec, partitioned=True)
        changed = request._replace(
            name=Name.of(rt, name), spec=spec, reuse=given.get("reuse", request.reuse)
        )
        return _ask(rt, tuple(outer), changed)

    spec = request.spec
    return rt.call(
        getter,
        Builtin("tf.get_variable", proceed),
        name=request.name.value(),
        shape=TensorShape(spec.shape),
        dtype=dtype_value(spec.dtype),
        trainable=boolean(spec.trainable),
        reuse=request.reuse,
        collections=NONE if spec.collections == (GLOBAL,) else lift(list(spec.collections)),
        regularizer=Unknown(exists=True) if request.regularized else NONE,
        partitioner=Unknown(exists=True) if spec.partitioned else NONE,
        **dict.fromkeys(_PASSED_ON.split(), Unknown()),
    )


def _fetch(rt: Runtime, request: VariableRequest) -> Value:
    graph, name = default_graph(rt), request.name
    reuse = None if identical(request.reuse, AUTO_REUSE) else request.reuse.truth(rt)
    existing = None if HOLE in name.text else graph.shared.own(name.text)
    if isinstance(existing, VariableValue) and (record := existing.record):
        if not record.certain and name.certain and not reuse:
            return create(rt, existing.name, existing.spec)
        if reuse is False:
            rt.fail("ValueError")
        rt.findings.note_reuse()
        return existing
    if reuse:
        # TensorFlow would raise, so the variable was made somewhere that was not followed.
        rt.fail("ValueError")
        name = name._replace(certain=False)
    variable = create(rt, graph.unique(rt, name), request.spec)
    rt.heap.write(graph.shared, name.text, variable)
    if request.regularized:
        graph.collect(rt, [REGULARIZATION], tensor(rt, (), variable.dtype, [variable]))
    return variable


@models.function(ignores=HINTS)
def get_variable(
    rt: Runtime,
    name: Value,
    shape: Value = NONE,
    dtype: Value = NONE,
    initializer: Value = NONE,
    regularizer: Value = NONE,
    trainable: Value = NONE,
    collections: Value = NONE,
    caching_device: Value = NONE,
    partitioner: Value = NONE,
    validate_shape: Value = NONE,
    use_resource: Value = NONE,
    custom_getter: Value = NONE,
    *,
    synchronization: Value = NONE,
) -> Value:
    spec = VariableSpec(
        shape=as_shape(rt, shape),
        dtype=current_scope(rt).defaults.dtype if is_none(dtype) else as_dtype(dtype),
        trainable=is_trainable(rt, trainable, synchronization),
        collections=(GLOBAL,) if is_none(collections) else keys_of(rt, collections),
        resource=bool(use_resource.truth(rt)),
    )
    if is_none(shape) and not is_none(initializer):
        initial = initial_tensor(rt, initializer)
        spec = replace(spec, shape=initial.shape, dtype=initial.dtype or as_dtype(dtype))
    if not is_none(partitioner) and spec.shape != ():
        spec = replace(spec, partitioned=True)
    label, regularized = Name.of(rt, name), penalizes(regularizer)
    if is_none(custom_getter):
        return shared_variable(rt, label, spec, regularized=regularized)
    with enter_scope(rt, current_scope(rt), open_name_scope=False, getter=custom_getter):
        return shared_variable(rt, label, spec, regularized=regularized)


@models.function()
def get_local_variable(rt: Runtime, *args: Value, **kwargs: Value) -> Value:
    keys = (*keys_of(rt, kwargs.get("collections", NONE)), LOCAL)
    arguments = kwargs | {"trainable": FALSE, "collections": keys}
    return rt.library.call(rt, "tf.get_variable", *args, **arguments)


@models.function("train.get_global_step", "contrib.framework.get_global_step")
def get_global_step(rt: Runtime, graph: Value = NONE) -> Value:
    """The collected step, or else whichever variable is named `global_step`."""
    home = graph_or_default(rt, graph)
    return next(iter(home.collection(GLOBAL_STEP)), None) or home.tensors.own(GLOBAL_STEP) or NONE


@models.function(
    "train.get_or_create_global_step",
    "train.create_global_step",
    "contrib.framework.get_or_create_global_step",
    "contrib.framework.create_global_step",
)
def global_step(rt: Runtime, graph: Value = NONE) -> Value:
    step = get_global_step(rt, graph)
    if not is_none(step) and not (isinstance(step, VariableValue) and _is_uncertain(step)):
        return step
    spec = VariableSpec(
        shape=(),
        dtype="int64",
        trainable=False,
        collections=(GLOBAL, GLOBAL_STEP),
        role=Role.COUNTER,
    )
    with graph_or_default(rt, graph).current(rt):
        return shared_variable(rt, GLOBAL_STEP, spec)


def _is_uncertain(step: VariableValue) -> bool:
    return step.name.text in step.graph.shared and not (step.record and step.record.certain)


class Template(Native):
    """A function whose variables are made by its first call, and shared by the later ones."""

    types = ("tf.Template",)

    def __init__(self, name: Name, unique_name: Value, function: Value, bound: dict[str, Value]):
        super().__init__()
        self.name, self.unique_name, self.function, self.bound = name, unique_name, function, bound

    @method("__call__")
    def apply(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        scope = self.attributes.own("variable_scope")
        reuse = self.attributes.own("_called") or NONE
        with enter_scope(rt, scope or self.unique_name, self.name, reuse=reuse) as entered:
            self.set_attribute(rt, "variable_scope", scope or entered)
            self.set_attribute(rt, "_called", TRUE)
            return self.function.call(rt, args, self.bound | kwargs)

    @attribute("trainable_variables", "trainable_weights")
    def trainable(self, rt: Runtime) -> Value:
        return rt.invoke(rt.getattr(self, "variable_scope"), "trainable_variables")

    @attribute("global_variables", "variables", "weights")
    def all_variables(self, rt: Runtime) -> Value:
        return rt.invoke(rt.getattr(self, "variable_scope"), "global_variables")


@models.function()
def make_template(
    rt: Runtime,
    name_: Value,
    func_: Value,
    create_scope_now_: Value = FALSE,
    unique_name_: Value = NONE,
    **kwargs: Value,
) -> Value:
    if not is_none(kwargs.pop("custom_getter_", NONE)):
        rt.gap("the custom getter of a template is not modelled")
    template = Template(Name.of(rt, name_), unique_name_, func_, kwargs)
    if create_scope_now_.truth(rt):
        with enter_scope(rt, unique_name_, template.name, open_name_scope=False) as scope:
            template.set_attribute(rt, "variable_scope", scope)
    return template
