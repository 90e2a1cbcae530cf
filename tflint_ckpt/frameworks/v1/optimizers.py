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
from tflint_ckpt.interpreter.namespaces import Bindings
from tflint_ckpt.interpreter.native import Native, NativeClass, method
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.operators import identical
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import Signature, bind
from tflint_ckpt.interpreter.values import NONE, Const, Elements, Value, is_none, opaque

models = Models("tf")


class OptimizerKind(NamedTuple):
    name: str
    """The default of `name=`. A variable's slots are `name`, `name_1` and so on below it."""
    signature: str
    slots: tuple[str, ...] = ()
    scalars: tuple[str, ...] = ()


_ADAM = OptimizerKind(
    "Adam",
    "learning_rate beta1 beta2 epsilon use_locking name",
    ("m", "v"),
    ("beta1_power", "beta2_power"),
)
_L1_L2 = "l1_regularization_strength l2_regularization_strength use_locking name"
_KINDS = {
    "train.Optimizer": OptimizerKind("", "use_locking name"),
    "train.GradientDescentOptimizer": OptimizerKind(
        "GradientDescent", "learning_rate use_locking name"
    ),
    "train.ProximalGradientDescentOptimizer": OptimizerKind("ProximalGradientDescent", ""),
    "train.AdamOptimizer": _ADAM,
    "contrib.opt.LazyAdamOptimizer": _ADAM,
    "contrib.opt.NadamOptimizer": _ADAM,
    "contrib.opt.AdamWOptimizer": _ADAM._replace(
        name="AdamW", signature=f"weight_decay {_ADAM.signature}"
    ),
    "train.MomentumOptimizer": OptimizerKind(
        "Momentum", "learning_rate momentum use_locking name", ("momentum",)
    ),
    "contrib.opt.MomentumWOptimizer": OptimizerKind(
        "MomentumW", "weight_decay learning_rate momentum use_locking name", ("momentum",)
    ),
    "contrib.opt.AdaMaxOptimizer": _ADAM._replace(name="AdaMax", scalars=("beta1_power",)),
    "contrib.opt.LARSOptimizer": OptimizerKind(
        "LARSOptimizer", "learning_rate momentum weight_decay eeta epsilon name", ("momentum",)
    ),
    "train.RMSPropOptimizer": OptimizerKind(
        "RMSProp",
        "learning_rate decay momentum epsilon use_locking centered name",
        ("rms", "momentum"),
    ),
    "train.AdagradOptimizer": OptimizerKind(
        "Adagrad", "learning_rate initial_accumulator_value use_locking name", ("accumulator",)
    ),
    "train.AdadeltaOptimizer": OptimizerKind(
        "Adadelta", "learning_rate rho epsilon use_locking name", ("accum", "accum_update")
    ),
    "train.FtrlOptimizer": OptimizerKind(
        "Ftrl",
        f"learning_rate learning_rate_power initial_accumulator_value {_L1_L2}",
        ("accum", "linear"),
    ),
    "train.ProximalAdagradOptimizer": OptimizerKind(
        "ProximalAdagrad", f"learning_rate initial_accumulator_value {_L1_L2}", ("accumulator",)
    ),
    "train.AdagradDAOptimizer": OptimizerKind(
        "AdagradDA",
        f"learning_rate global_step initial_gradient_squared_accumulator_value {_L1_L2}",
        ("gradient_accumulator", "gradient_squared_accumulator"),
    ),
}


def create_slot(rt: Runtime, primary: Tensor, name: Name, role: Role) -> Value:
    """A variable named after another. It lands in the present variable scope, not the other's."""
    spec = VariableSpec(shape=primary.shape, dtype=primary.dtype, trainable=False, role=role)
    if isinstance(primary, VariableValue):
        spec = replace(spec, resource=primary.spec.resource, partitioned=primary.spec.partitioned)
    prefix = (primary.name or Name(HOLE, certain=False))._replace(automatic=())
    with enter_scope(rt, NONE, prefix.child(name)):
        return shared_variable(rt, "", spec)


class V1Optimizer(Native):
    def __init__(self, class_name: str, kind: OptimizerKind) -> None:
        super().__init__()
        self.types = (class_name, "tf.train.Optimizer")
        self.kind = kind
        self.state = Bindings()
        """Slots by their name and their variable's identity, and scalars by their name."""
        self.primaries: dict[int, VariableValue] = {}

    @method("__init__")
    def configure(self, rt: Runtime, *args: Value, **kwargs: Value) -> None:
        given = Signature.parse(self.kind.signature).given(args, kwargs)
        self.set_attribute(rt, "_name", given.get("name", Const(self.kind.name)))
        self.set_attribute(rt, "_centered", given.get("centered", NONE))
        if {"accum_name", "linear_name"} & kwargs.keys():
            self.set_attribute(rt, "_name", opaque())

    @method()
    def get_name(self, rt: Runtime) -> Value:
        return self.attributes.own("_name") or Const(self.kind.name)

    @method(ignores="*args **kwargs")
    def minimize(
        self, rt: Runtime, loss: Value, global_step: Value = NONE, var_list: Value = NONE
    ) -> Value:
        pairs = rt.invoke(self.owner, "compute_gradients", loss, var_list=var_list)
        return rt.invoke(self.owner, "apply_gradients", pairs, global_step=global_step)

    @method(ignores="*args **kwargs")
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
        keys = [(slot, variable.identity) for variable in sure for slot in self.kind.slots]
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
                    self.slot(rt, variable, Const(slot), name)

        create(*self.kind.slots)
        rt.when(self.attributes.own("_centered") or NONE, lambda: create("mg"))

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
        key = (slot_name.text(rt), var.identity)
        self.primaries[var.identity] = var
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
        return self.state.own((name.plain(), var.identity)) or NONE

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

    @method("__init__")
    def configure(self, rt: Runtime, *args: Value, **kwargs: Value) -> None:
        self.set_attribute(rt, "_opt", bind("opt", args[:1], kwargs)["opt"])

    @method()
    def apply_gradients(
        self, rt: Runtime, grads_and_vars: Value, global_step: Value = NONE, name: Value = NONE
    ) -> Value:
        return rt.invoke(self.attributes["_opt"], "apply_gradients", grads_and_vars, global_step)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name in ("compute_gradients", "get_slot", "get_slot_names", "variables"):
            return self.attributes["_opt"].attribute(rt, name)
        return super().attribute(rt, name)


models.cls("train.SyncReplicasOptimizer")(
    partial(OptimizerWrapper, NONE, "tf.train.SyncReplicasOptimizer")
)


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
    ignores="*args **kwargs",
)
def wrapper(rt: Runtime, optimizer: Value) -> Value:
    """These wrappers change gradients, and no names."""
    return optimizer
