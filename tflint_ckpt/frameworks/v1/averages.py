"""Moving averages, whose shadow variables are saved beside the originals."""

from __future__ import annotations

from functools import partial

from tflint_ckpt.core.events import Train
from tflint_ckpt.core.inventory import Role
from tflint_ckpt.frameworks.base.collections import AVERAGED, GLOBAL, TRAINABLE, get_collection
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.scopes import current_scope, enter_scope
from tflint_ckpt.frameworks.base.tensors import Tensor
from tflint_ckpt.frameworks.base.variables import (
    VariableSpec,
    VariableValue,
    variables_in,
    writing_op,
)
from tflint_ckpt.frameworks.v1.get_variable import shared_variable
from tflint_ckpt.frameworks.v1.optimizers import create_slot
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Bindings
from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import FALSE, NONE, TRUE, Const, Unknown, Value, is_none, opaque

models = Models("tf")

_DEFAULT_NAME = Const("ExponentialMovingAverage")


@models.cls("train.ExponentialMovingAverage")
class MovingAverage(Native):
    types = ("tf.train.ExponentialMovingAverage",)

    def __init__(self) -> None:
        super().__init__()
        self.shadows = Bindings()
        self.name = Name(_DEFAULT_NAME.value)
        self.zero_debias: Value = FALSE

    @method("__init__")
    def configure(
        self,
        rt: Runtime,
        decay: Value,
        num_updates: Value = NONE,
        zero_debias: Value = FALSE,
        name: Value = _DEFAULT_NAME,
    ) -> None:
        self.name, self.zero_debias = Name.of(rt, name), zero_debias
        self.set_attribute(rt, "name", name)

    @method()
    def apply(self, rt: Runtime, var_list: Value = NONE) -> Value:
        followed = get_collection(rt, TRAINABLE) if is_none(var_list) else var_list
        elements = followed.elements(rt)
        made = [item for item in elements.items if isinstance(item, Tensor)]
        unsure = [item for item in elements.all if not isinstance(item, Tensor)]
        fresh = [item for item in made if item.key() not in self.shadows]
        for item in fresh:
            if isinstance(item, VariableValue) and not (item.record and item.record.certain):
                unsure.append(item)
            else:
                self._shadow(rt, item)
        for value in unsure:
            if not (candidates := variables_in(value)):
                rt.gap("it is not known what the moving average follows")
            for candidate in candidates:
                rt.paths.maybe(partial(self._shadow, rt, candidate))
        shadows = [self.shadows[item.key()] for item in made if item.key() in self.shadows]
        with default_graph(rt).naming(rt, self.name):
            for item in made:
                if not isinstance(item, VariableValue):
                    rt.when(self.zero_debias, partial(_debias, rt, self.shadows[item.key()]))
        return writing_op(rt, Train, shadows, [followed])

    def _shadow(self, rt: Runtime, item: Tensor) -> None:
        if item.key() in self.shadows:
            return
        # The average of a tensor is a statistic, as in a hand-written batch norm.
        is_variable = isinstance(item, VariableValue)
        role = Role.SHADOW if is_variable else Role.STATISTIC if item.shape else Role.OTHER
        rt.heap.write(self.shadows, item.key(), create_slot(rt, item, self.name, role))
        if is_variable:
            default_graph(rt).collect(rt, [AVERAGED], item)

    @method()
    def average(self, rt: Runtime, var: Value) -> Value:
        return self.shadows.own(var.key()) or NONE

    @method()
    def average_name(self, rt: Runtime, var: Value) -> Value:
        if isinstance(shadow := self.shadows.own(var.key()), VariableValue):
            return shadow.shown_name.value()
        if not isinstance(var, Tensor) or var.name is None or var.shown_name != var.name:
            return Unknown(exists=True)
        return default_graph(rt).unique(rt, var.name.child(self.name), claim=False).value()

    @method()
    def variables_to_restore(self, rt: Runtime, moving_avg_variables: Value = NONE) -> Value:
        """Averaged variables are read from their shadows' keys, and the rest from their own."""
        graph = default_graph(rt)
        if is_none(moving_avg_variables):
            averaged = (*graph.collection(TRAINABLE), *graph.collection(AVERAGED))
        else:
            averaged, rest, _ = moving_avg_variables.elements(rt)
            if rest is not None:
                return opaque(*graph.collection(GLOBAL))
        mapping = Dict()
        for variable in averaged:
            mapping.set_item(rt, self.average_name(rt, variable), variable)
        taken = {variable.key() for variable in averaged}
        for other in variables_in(get_collection(rt, GLOBAL)):
            if other.key() not in taken and other.name.text not in mapping.entries:
                mapping.set_item(rt, other.name.value(), other)
        return mapping


def _debias(rt: Runtime, average: Value) -> None:
    """Zero-debiasing keeps two more variables, in a scope named after the average."""
    if not isinstance(average, VariableValue):
        rt.gap("it is not known which average is debiased")
        return
    with enter_scope(rt, average.name):
        scope, shared = current_scope(rt), default_graph(rt).shared
        for base, shape in (("biased", average.shape), ("local_step", ())):
            name, number = base, 0
            while f"{scope.name.text}/{name}" in shared and not scope.reuse.truth(rt):
                number += 1
                name = f"{base}_{number}"
            spec = VariableSpec(shape=shape, dtype=average.dtype, trainable=False, role=Role.SHADOW)
            shared_variable(rt, name, spec)


@models.function("train.assign_moving_average")
def assign_moving_average(
    rt: Runtime,
    variable: Value,
    value: Value,
    decay: Value,
    zero_debias: Value = TRUE,
    name: Value = NONE,
) -> Value:
    rt.when(zero_debias, lambda: _debias(rt, variable))
    update = writing_op(rt, Train, [variable], [value])
    if isinstance(variable, Tensor):
        update.shape, update.dtype = variable.shape, variable.dtype
    return update
