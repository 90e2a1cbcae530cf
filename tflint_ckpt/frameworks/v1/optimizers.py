"""The optimizers of `tf.train`, and the slots that they add to a checkpoint."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from tflint_ckpt.core.events import Train
from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.collections import TRAINABLE, get_collection
from tflint_ckpt.frameworks.base.gradients import gradients, variables_behind
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.scopes import enter_scope
from tflint_ckpt.frameworks.base.surface.arguments import given_arguments
from tflint_ckpt.frameworks.base.tensors import Tensor, as_tensor
from tflint_ckpt.frameworks.base.variables import (
    VariableSpec,
    VariableValue,
    new_variable,
    variables_in,
    writing_op,
)
from tflint_ckpt.frameworks.v1.get_variable import shared_variable
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.heap import Table
from tflint_ckpt.interpreter.namespaces import Bindings
from tflint_ckpt.interpreter.native import Native, NativeClass, method
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.operators import identical
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import Signature
from tflint_ckpt.interpreter.values import NONE, Const, Elements, Value, is_none, opaque

models = Models("tf")


class OptimizerKind(NamedTuple):
    name: str
    """The default of `name=`. A variable's slots are `name`, `name_1` and so on below it."""
    slots: tuple[str, ...] = ()
    scalars: tuple[str, ...] = ()
    options: str = ""
    """The parameters besides `name` that decide on the slots or their names."""


_ADAM = OptimizerKind("Adam", ("m", "v"), ("beta1_power", "beta2_power"))
_KINDS = {
    "train.Optimizer": OptimizerKind(""),
    "train.GradientDescentOptimizer": OptimizerKind("GradientDescent"),
    "train.ProximalGradientDescentOptimizer": OptimizerKind("ProximalGradientDescent"),
    "train.AdamOptimizer": _ADAM,
    "contrib.opt.LazyAdamOptimizer": _ADAM,
    "contrib.opt.NadamOptimizer": _ADAM,
    "contrib.opt.AdamWOptimizer": _ADAM._replace(name="AdamW"),
    "train.MomentumOptimizer": OptimizerKind("Momentum", ("momentum",)),
    "contrib.opt.MomentumWOptimizer": OptimizerKind("MomentumW", ("momentum",)),
    "contrib.opt.AdaMaxOptimizer": _ADAM._replace(name="AdaMax", scalars=("beta1_power",)),
    "contrib.opt.LARSOptimizer": OptimizerKind("LARSOptimizer", ("momentum",)),
    "train.RMSPropOptimizer": OptimizerKind("RMSProp", ("rms", "momentum"), options="centered"),
    "train.AdagradOptimizer": OptimizerKind("Adagrad", ("accumulator",)),
    "train.AdadeltaOptimizer": OptimizerKind("Adadelta", ("accum", "accum_update")),
    "train.FtrlOptimizer": OptimizerKind(
        "Ftrl", ("accum", "linear"), options="accum_name linear_name"
    ),
    "train.ProximalAdagradOptimizer": OptimizerKind("ProximalAdagrad", ("accumulator",)),
    "train.AdagradDAOptimizer": OptimizerKind(
        "AdagradDA",
        ("gradient_accumulator", "gradient_squared_accumulator"),
        options="global_step",
    ),
}


def create_slot(rt: Runtime, primary: Tensor, name: Name, role: Role) -> Value:
    """A variable named after another. It lands in the present variable scope, not the other's."""
    spec = VariableSpec(shape=primary.shape, dtype=primary.dtype, trainable=False, role=role)
    if isinstance(primary, VariableValue):
        own = primary.spec
        spec = replace(
            spec, resource=own.resource, partitioned=own.partitioned, shaped_like=primary
        )
    prefix = (primary.name or Name(HOLE, certain=False))._replace(automatic=())
    with enter_scope(rt, NONE, prefix.child(name)):
        return shared_variable(rt, "", spec)


class V1Optimizer(Native):
    def __init__(self, class_name: str, kind: OptimizerKind) -> None:
        super().__init__()
        self.types = (class_name, "tf.train.Optimizer")
        self.kind = kind
        self.state = Bindings()
        """Slots by their name and their variable's serial, and scalars by their name."""
        self.primaries: Table[int, VariableValue] = Table()
        self.real_name = class_name
        self.signature = Signature.parse(f"* name {kind.options}")

    @method("__init__")
    def configure(self, rt: Runtime, *args: Value, **kwargs: Value) -> None:
        given = given_arguments(rt, self.real_name, self.signature, args, kwargs)
        self.set_attribute(rt, "_name", given.get("name", Const(self.kind.name)))
        for option in self.kind.options.split():
            self.set_attribute(rt, f"_{option}", given.get(option, NONE))

    def _option(self, name: str) -> Value:
        return self.attributes.own(f"_{name}") or NONE

    @method()
    def get_name(self, rt: Runtime) -> Value:
        return self.attributes.own("_name") or Const(self.kind.name)

    @method(ignores="name")
    def minimize(
        self, rt: Runtime, loss: Value, global_step: Value = NONE, var_list: Value = NONE
    ) -> Value:
        pairs = rt.invoke(self.owner, "compute_gradients", loss, var_list=var_list)
        return rt.invoke(self.owner, "apply_gradients", pairs, global_step=global_step)

    @method()
    def compute_gradients(self, rt: Runtime, loss: Value, var_list: Value = NONE) -> Value:
        if loss.user_code:
            loss = rt.call(loss)
            var_list = List(variables_behind(loss)) if is_none(var_list) else var_list
        variables = _flat(rt, get_collection(rt, TRAINABLE) if is_none(var_list) else var_list)
        found = gradients(rt, loss, List(variables)).content
        pairs = [Tuple(pair) for pair in zip(found.all, variables.all, strict=True)]
        return List(Elements(tuple(pairs[: len(found.items)]), found.rest and pairs[-1]))

    @method()
    def apply_gradients(
        self, rt: Runtime, grads_and_vars: Value, global_step: Value = NONE, name: Value = NONE
    ) -> Value:
        items, rest, _ = grads_and_vars.elements(rt)
        sure: list[VariableValue] = []
        unsure = self._candidates(rt, rest) if rest else []
        for pair in items:
            absent = identical(pair.item(rt, Const(0)), NONE)
            variable = pair.item(rt, Const(1))
            if absent is False and isinstance(variable, VariableValue) and _exists(variable):
                sure.append(variable)
            elif not absent:
                unsure += self._candidates(rt, pair)
        with rt.paths.depending(self.origins):
            if sure:
                rt.invoke(self.owner, "_create_slots", sure)
            if unsure:
                rt.paths.maybe(lambda: rt.invoke(self.owner, "_create_slots", unsure))
        default_graph(rt).unique(rt, Name.of(rt, self.get_name(rt) if is_none(name) else name))
        steps = [] if is_none(global_step) else variables_in(global_step)
        needs = [pair.item(rt, Const(0)) for pair in grads_and_vars.elements(rt).all]
        keys = [(slot, variable.serial) for variable in sure for slot in self.kind.slots]
        slots = [self.state[key] for key in keys if key in self.state]
        return writing_op(rt, Train, [*sure, *unsure, *steps], [*needs, *slots])

    def _candidates(self, rt: Runtime, pair: Value) -> list[VariableValue]:
        found = variables_in(pair.item(rt, Const(1)))
        if not found and (self.kind.slots or isinstance(self.owner, Instance)):
            rt.gap("it is not known which variables the optimizer updates")
        return found

    @method("_create_slots")
    def create_slots(self, rt: Runtime, var_list: Value) -> None:
        variables, name = var_list.elements(rt).items, self.get_name(rt)
        for scalar in self.kind.scalars:
            self.scalar(rt, Const(0.0), Const(scalar), variables[0])

        def create(*slots: str) -> None:
            for variable in variables:
                for slot in slots:
                    own = self._option(f"{slot}_name")
                    self.slot(rt, variable, Const(slot), name if is_none(own) else own)

        create(*self.kind.slots)
        rt.when(self._option("centered"), lambda: create("mg"))

    @method("_create_non_slot_variable")
    def scalar(self, rt: Runtime, initial_value: Value, name: Value, colocate_with: Value) -> Value:
        key = (name.text(rt), default_graph(rt))
        if key not in self.state:
            dtype = as_tensor(rt, initial_value).dtype
            spec = VariableSpec(shape=(), dtype=dtype, trainable=False, role=Role.SLOT)
            rt.heap.write(self.state, key, new_variable(rt, Name.of(rt, name), spec))
        return self.state[key]

    @method("_zeros_slot")
    def slot(self, rt: Runtime, var: Value, slot_name: Value, op_name: Value) -> Value:
        if not isinstance(var, VariableValue):
            rt.gap("it is not known which variable gets this slot")
            return opaque(var)
        key = (slot_name.text(rt), var.serial)
        rt.heap.write(self.primaries, var.serial, var)
        if key not in self.state:
            rt.heap.write(self.state, key, create_slot(rt, var, Name.of(rt, op_name), Role.SLOT))
        return self.state[key]

    @method("_get_or_make_slot", "_get_or_make_slot_with_initializer")
    def slot_with_value(self, rt: Runtime, var: Value, *args: Value) -> Value:
        return self.slot(rt, var, *args[-2:])

    @method()
    def get_slot(self, rt: Runtime, var: Value, name: Value) -> Value:
        if not isinstance(var, VariableValue):
            return opaque(var)
        return self.state.own((name.plain(), var.serial)) or NONE

    @method()
    def get_slot_names(self, rt: Runtime) -> list[str]:
        keys = [key for key in self.state if isinstance(key, tuple)]
        return sorted({name for name, owner in keys if isinstance(owner, int)})

    @method()
    def variables(self, rt: Runtime) -> Value:
        return List(self.state.values())

    @method("_get_beta_accumulators")
    def scalars(self, rt: Runtime) -> Value:
        graph = default_graph(rt)
        return Tuple(self.state.own((name, graph)) or NONE for name in self.kind.scalars)


class OptimizerWrapper(V1Optimizer):
    """It leaves the slots to the optimizer inside it."""

    def __init__(self, inner: Value = NONE, class_name: str = "tf.train.Optimizer") -> None:
        super().__init__(class_name, _KINDS["train.Optimizer"])
        self.attributes["_opt"] = inner

    @method()
    def apply_gradients(
        self, rt: Runtime, grads_and_vars: Value, global_step: Value = NONE, name: Value = NONE
    ) -> Value:
        return rt.invoke(self.attributes["_opt"], "apply_gradients", grads_and_vars, global_step)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name in ("compute_gradients", "get_slot", "get_slot_names", "variables"):
            return self.attributes["_opt"].attribute(rt, name)
        return super().attribute(rt, name)


@models.cls("train.SyncReplicasOptimizer")
class SyncReplicas(OptimizerWrapper):
    def __init__(self) -> None:
        super().__init__(NONE, "tf.train.SyncReplicasOptimizer")
        self.signature = Signature.parse("* opt variable_averages variables_to_average name")

    @method("__init__")
    def configure(self, rt: Runtime, *args: Value, **kwargs: Value) -> None:
        given = given_arguments(rt, self.real_name, self.signature, args, kwargs)
        for name, value in given.items():
            self.set_attribute(rt, f"_{name}", value)

    @method()
    def apply_gradients(
        self, rt: Runtime, grads_and_vars: Value, global_step: Value = NONE, name: Value = NONE
    ) -> Value:
        averages, followed = self._option("variable_averages"), self._option("variables_to_average")
        with default_graph(rt).naming(rt, Name()):
            update = super().apply_gradients(rt, grads_and_vars, global_step)
            if is_none(averages):
                return update
            return writing_op(rt, Train, [], [update, rt.invoke(averages, "apply", followed)])


def _exists(variable: VariableValue) -> bool:
    return variable.record is not None and variable.record.certain


def _flat(rt: Runtime, nested: Value) -> Elements:
    if isinstance(nested, Tensor):
        return Elements((nested,))
    items, rest, _ = nested.elements(rt)
    if all(isinstance(item, Tensor) for item in items):
        return Elements(items, rest)
    flat = Elements()
    for item in items:
        flat = flat.concat(_flat(rt, item) if isinstance(item, List | Tuple) else Elements((item,)))
    return flat.concat(Elements((), rest))


for _name, _kind in _KINDS.items():
    models.define(NativeClass(f"tf.{_name}", partial(V1Optimizer, f"tf.{_name}", _kind)), _name)


@models.function(
    "contrib.estimator.clip_gradients_by_norm",
    "estimator.tpu.CrossShardOptimizer",
    ignores="*args clip_norm reduction name group_assignment",
)
def wrapper(rt: Runtime, optimizer: Value) -> Value:
    """These wrappers change gradients, and no names."""
    return optimizer
