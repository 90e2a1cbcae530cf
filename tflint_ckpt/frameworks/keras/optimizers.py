"""Keras's three generations of optimizers, and the variables that they keep."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from enum import Enum
from functools import partial

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import Assign, Train
from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.shape import Shape
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.surface.arguments import given_arguments
from tflint_ckpt.frameworks.base.tensors import fetched
from tflint_ckpt.frameworks.base.variables import (
    VariableSpec,
    VariableValue,
    create,
    mark_certain,
    serials,
    writing_op,
)
from tflint_ckpt.frameworks.keras.holdings import Tracked, entries_of
from tflint_ckpt.frameworks.keras.optimizer_slots import (
    ALGORITHMS,
    AVERAGES,
    Algorithm,
    SlotGroup,
    SlotSpec,
)
from tflint_ckpt.frameworks.keras.schedules import is_schedule
from tflint_ckpt.frameworks.keras.variables import keras_variable
from tflint_ckpt.frameworks.keras.versions import PACKAGES, builds_graph, is_keras_3, need_keras_2
from tflint_ckpt.frameworks.layers.building import as_keywords, unless_built
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.heap import Table
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Builtin, Native, attribute, method
from tflint_ckpt.interpreter.registry import External, Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import Signature
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    SPREAD,
    TRUE,
    Const,
    Elements,
    Essence,
    Unknown,
    Value,
    is_none,
    opaque,
    options_of,
)

models = Models()


class Generation(Enum):
    LEGACY = "legacy"
    NEW = "new"
    KERAS_3 = "Keras 3"


class KerasOptimizer(Native):
    def __init__(
        self,
        package: str,
        class_name: str,
        generation: Generation | None = None,
        algorithm: Algorithm | None = None,
    ) -> None:
        super().__init__()
        self.package, self.class_name = package, class_name
        self.algorithm = algorithm or ALGORITHMS[class_name]
        self.types = (f"{package}.optimizers.{class_name}", f"{package}.optimizers.Optimizer")
        self._chosen = generation
        self.generation = generation or Generation.KERAS_3
        part = "legacy." if generation is Generation.LEGACY else ""
        self.real_name = f"{package}.optimizers.{part}{class_name}"
        self.signature = Signature.parse(f"{self.algorithm.signature} * lr use_ema")
        self.label = Name(class_name)
        self.arguments: dict[str, Value] = {}
        self._variables = List()
        self._slots: Table[tuple[int, str], tuple[VariableValue, VariableValue]] = Table()
        self._listed_for: dict[Value, tuple[VariableValue, str]] = {}
        """The weight and the name of each slot that is kept in a list."""
        self.attributes["built"] = FALSE

    def essence(self, rt: Runtime) -> Essence:
        return self.real_name, self.generation.value, *self.arguments.values()

    def tracked(self) -> Tracked:
        return entries_of(self.attributes)

    def variable_list(self) -> Elements:
        return self._variables.content

    def slots(self) -> list[tuple[VariableValue, str, VariableValue]]:
        return [(weight, name, slot) for (_, name), (weight, slot) in self._slots.items()]

    def all_slots(self) -> list[tuple[VariableValue, str, VariableValue]]:
        """Also those that a checkpoint finds only through a list."""
        listed = (each for each in self._listed_for if isinstance(each, VariableValue))
        return [*self.slots(), *((*self._listed_for[slot], slot) for slot in listed)]

    def is_built(self, rt: Runtime) -> bool | None:
        return rt.getattr(self, "built").truth(rt)

    def _generation(self, rt: Runtime) -> Generation:
        if self._chosen:
            need_keras_2(rt, self.package, "an optimizer of Keras 2")
            return self._chosen
        if is_keras_3(rt, self.package):
            return Generation.KERAS_3
        is_new = not builds_graph(rt, self.package) and rt.has(Behaviour.HAS_NEW_OPTIMIZERS)
        return Generation.NEW if is_new else Generation.LEGACY

    @method("__init__")
    def configure(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
        if "lr" in kwargs:
            need_keras_2(rt, self.package, "an optimizer's `lr`")
        if len(args) == 1:
            # The releases differ in what they call it.
            kwargs = {self.signature.positional[0]: args[0], **kwargs}
            args = ()
        self.generation = self._generation(rt)
        with rt.findings.reaching([self]):
            given = given_arguments(rt, self.real_name, self.signature, args, kwargs)
        self.arguments = self.signature.bind((), given)
        if self.generation is Generation.LEGACY:
            if not is_none(self.arguments["lr"]):
                self.arguments["learning_rate"] = self.arguments["lr"]
            return
        self.set_attribute(rt, "_variables", self._variables)
        if self.generation is Generation.KERAS_3:
            self.set_attribute(rt, "_trainable_variables", List())
        self.set_attribute(rt, "_iterations", self._listed(rt, "iteration", (), "int64"))
        self._keep_rate(rt)

    # Variables

    def _new(self, rt: Runtime, name: str, shape: Shape, dtype: str | None) -> VariableValue:
        spec = VariableSpec(
            shape=shape, dtype=dtype, trainable=False, role=Role.SLOT, resource=True
        )
        full = self.label.child(Name.of(rt, name))
        if self.generation is Generation.KERAS_3:
            return keras_variable(rt, full, spec)
        # In a graph, the scopes around it differ with the release and with how it is driven.
        return create(
            rt, Name.of(rt, HOLE).child(full) if builds_graph(rt, self.package) else full, spec
        )

    def _listed(self, rt: Runtime, name: str, shape: Shape, dtype: str | None) -> VariableValue:
        variable = self._new(rt, name, shape, dtype)
        self._variables.append(rt, variable)
        return variable

    def _keep_rate(self, rt: Runtime) -> None:
        rate, modern = self.arguments["learning_rate"], self.generation is Generation.KERAS_3
        choices = options_of(rate)
        scheduled = set(map(is_schedule, choices))
        make = partial(self._listed if modern else self._new, rt, "learning_rate", (), "float32")
        name = "learning_rate" if self.generation is Generation.LEGACY else "_learning_rate"
        if isinstance(rate, VariableValue) and self.generation is Generation.LEGACY:
            self.set_attribute(rt, name, rate)
        elif scheduled != {True}:
            uncertainty = "it is not known whether the learning rate is a schedule"
            doubt = nullcontext() if scheduled == {False} else rt.uncertain(uncertainty)
            with doubt, rt.findings.reaching([self]):
                self.set_attribute(rt, name, make())
        elif self.generation is Generation.NEW:
            self.set_attribute(rt, "_current_learning_rate", make())

    def _create_hyperparameters(self, rt: Runtime) -> None:
        names = ("decay", *self.algorithm.hyperparameters.split())
        if "decay" not in self.attributes:
            self._keep_rate(rt)
            for name in names:
                given = self.arguments.get(name, NONE)
                if isinstance(given, VariableValue):
                    self.set_attribute(rt, name, given)
                elif not is_schedule(given):
                    self.set_attribute(rt, name, self._new(rt, name, (), "float32"))
        elif not self.attributes.has("decay"):
            # A rate that may be a schedule stays uncertain.
            is_plain = not getattr(self.arguments["learning_rate"], "options", ())
            for name in (*names, "learning_rate") if is_plain else names:
                self._mark_certain(rt, name)

    def _mark_certain(self, rt: Runtime, name: str) -> None:
        """A variable that only some paths have made exists on all from here on."""
        if variable := self.attributes.own(name):
            mark_certain(rt, variable)
            self.set_attribute(rt, name, variable)

    @attribute("iterations")
    def step_count(self, rt: Runtime) -> Value:
        if self.generation is not Generation.LEGACY:
            return rt.getattr(self, "_iterations")
        if "iter" not in self.attributes:
            self.set_attribute(rt, "iter", self._listed(rt, "iter", (), "int64"))
        elif not self.attributes.has("iter"):
            self._mark_certain(rt, "iter")
        return rt.getattr(self, "iter")

    @attribute("learning_rate", "lr")
    def rate(self, rt: Runtime) -> Value:
        if self.generation is Generation.LEGACY:
            self._create_hyperparameters(rt)
        names = ("learning_rate", "_learning_rate", "_current_learning_rate")
        return next(filter(None, map(self.attributes.own, names)), self.arguments["learning_rate"])

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        """Setting the rate assigns to its variable."""
        if name not in ("lr", "learning_rate") or isinstance(value, VariableValue):
            super().set_attribute(rt, name, value)

    @attribute("variables", "weights")
    def listed_variables(self, rt: Runtime) -> Value:
        return _Variables(self.variable_list())

    @method()
    def get_weights(self, rt: Runtime) -> Value:
        return fetched(self._variables)

    @method()
    def set_weights(self, rt: Runtime, weights: Value) -> None:
        rt.emit(Assign, variables=serials([self._variables]))

    # Slots

    def _wanted(self, group: SlotGroup) -> Value:
        # The optimizers of Keras 2.11 give SGD its slots even without momentum.
        always = self.class_name == "SGD" and self.generation is Generation.NEW
        if not group.when or (always and group is not AVERAGES):
            return TRUE
        return self.arguments.get(group.when, NONE)

    def _legacy_slots(self, rt: Runtime, group: SlotGroup, weights: list[VariableValue]) -> None:
        for name in (slot.legacy_name for slot in group.slots):
            for weight in weights:
                if (weight.serial, name) not in self._slots:
                    slot = self._listed(
                        rt, f"{weight.name.text}/{name}", weight.shape, weight.dtype
                    )
                    rt.heap.write(self._slots, (weight.serial, name), (weight, slot))
                elif weight.record and weight.record.certain:
                    mark_certain(rt, self._slots[weight.serial, name][1])

    def _slot(self, rt: Runtime, slot: SlotSpec, weight: VariableValue) -> Value:
        name, shape = f"{slot.attribute.strip('_')}/{weight.name.text}", weight.shape
        if slot.attribute not in ("_r", "_c") or shape is None:
            return self._listed(rt, name, shape, weight.dtype)
        if len(shape) < 2:
            make = self._listed if self.generation is Generation.KERAS_3 else self._new
            return make(rt, name, (), "int32")
        factor = shape[:-1] if slot.attribute == "_r" else (*shape[:-2], shape[-1])
        return self._listed(rt, name, factor, weight.dtype)

    def _listed_slots(self, rt: Runtime, group: SlotGroup, weights: list[VariableValue]) -> None:
        rows = [[self._slot(rt, slot, weight) for slot in group.slots] for weight in weights]
        for index, slot in enumerate(group.slots):
            bare = self.class_name == "Lion" and self.generation is Generation.NEW
            name = "momentums" if bare and group is not AVERAGES else slot.attribute
            self.set_attribute(rt, name, List(row[index] for row in rows))
            for weight, row in zip(weights, rows, strict=True):
                self._listed_for[row[index]] = weight, slot.attribute.strip("_")

    def _add_product(self, rt: Runtime) -> None:
        """Nadam's one scalar."""
        add = self._listed if self.generation is Generation.KERAS_3 else self._new
        self.set_attribute(rt, "_u_product", add(rt, "u_product", (), "float32"))

    @method("build", "_create_all_weights")
    def build(self, rt: Runtime, var_list: Value) -> None:
        if self.generation is Generation.LEGACY:
            self.step_count(rt)
        self.create_state(rt, var_list)

    def create_state(self, rt: Runtime, var_list: Value) -> None:
        """All but the count of steps, which a wrapper keeps in its stead."""
        items, rest, _ = var_list.elements(rt)
        weights = [item for item in items if isinstance(item, VariableValue)]
        exact = rest is None and len(weights) == len(items)

        def make() -> None:
            if not exact:
                rt.gap(
                    "it is not known which variables this optimizer keeps state for", reach=[self]
                )
            add = self._legacy_slots if self.generation is Generation.LEGACY else self._listed_slots
            if self.generation is Generation.KERAS_3:
                self.set_attribute(rt, "_trainable_variables", List(weights))
            steps: list[Callable[[], object]] = [
                partial(rt.when, self._wanted(group), partial(add, rt, group, weights))
                for group in (AVERAGES, *self.algorithm.groups)
            ]
            if self.class_name == "Nadam" and self.generation is not Generation.LEGACY:
                is_early = self.generation is Generation.KERAS_3
                is_early = is_early and not rt.has(Behaviour.NADAM_PRODUCT_IS_LAST)
                steps.insert(1 if is_early else len(steps), partial(self._add_product, rt))
            for step in steps:
                step()
            self.set_attribute(rt, "built", TRUE)

        if self.generation is Generation.LEGACY:
            self._create_hyperparameters(rt)
            make()
        else:
            unless_built(rt, self, make)

    # Training

    @method(ignores="name *_aggregate_gradients skip_gradients_aggregation")
    def apply_gradients(self, rt: Runtime, grads_and_vars: Value) -> Value:
        items, rest, _origins = grads_and_vars.elements(rt)
        pairs = [(pair.item(rt, Const(0)), pair.item(rt, Const(1))) for pair in items]
        if self.generation is Generation.LEGACY:
            pairs = [pair for pair in pairs if not is_none(pair[0])]
        weights = List(Elements(tuple(weight for _, weight in pairs), rest and opaque(rest)))
        self.build(rt, weights)
        return writing_op(rt, Train, [weights], [gradient for gradient, _ in pairs])

    @method()
    def apply(self, rt: Runtime, grads: Value, trainable_variables: Value = NONE) -> Value:
        if is_none(trainable_variables):
            trainable_variables = rt.getattr(self, "_trainable_variables")
        self.build(rt, trainable_variables)
        return writing_op(rt, Train, [trainable_variables], [grads])

    @method(ignores="name grad_loss tape")
    def minimize(self, rt: Runtime, loss: Value, var_list: Value) -> Value:
        loss, var_list = (
            rt.call(each) if isinstance(each, Function | Bound) else each
            for each in (loss, var_list)
        )
        return self.apply(rt, loss, List(var_list.elements(rt)))

    @method()
    def get_updates(self, rt: Runtime, loss: Value, params: Value, *last: Value) -> Value:
        if last:
            # Standalone Keras also takes its first order: the weights, constraints and the loss.
            loss, params = last[0], loss
        return List([self.apply(rt, loss, params)])

    @attribute("get_scaled_loss", "get_unscaled_gradients")
    def rescaling(self, rt: Runtime) -> Value:
        """It has them only if `compile` has wrapped it for `mixed_float16`. They keep no state."""
        return Unknown(options=(Builtin("rescale", lambda rt, values, /: values),))

    @method(
        "get_config",
        "exclude_from_weight_decay",
        "finalize_variable_values",
        "_decayed_lr",
        ignores="*args **kwargs",
    )
    def ignore(self, rt: Runtime) -> Value:
        return Unknown()


class _Variables(List):
    """A property in some releases, and a method in others."""

    def call(self, rt: Runtime, args: object, kwargs: object) -> Value:
        return self


def get(rt: Runtime, package: str, identifier: Value) -> Value:
    """The optimizer that `compile` makes of its argument."""
    if isinstance(identifier, Unknown) and identifier.options:
        return rt.paths.fork([partial(get, rt, package, each) for each in identifier.options])
    if isinstance(identifier, Dict):
        return _from_config(rt, package, identifier)
    return by_name(rt, package, identifier) or identifier


def by_name(
    rt: Runtime, package: str, name: Value, generation: Generation | None = None, /, **config: Value
) -> KerasOptimizer | None:
    known = next((each for each in ALGORITHMS if each.lower() == name.text(rt).lower()), None)
    if known is None:
        return None
    optimizer = KerasOptimizer(package, known, generation)
    optimizer.configure(rt, **config)
    return optimizer


def _from_config(rt: Runtime, package: str, entry: Dict) -> Value:
    """Keras 2 takes a config for a legacy optimizer's, unless it is empty or says otherwise."""
    name, given = (entry.lookup(rt, Const(key)) or Unknown() for key in ("class_name", "config"))
    config = as_keywords(rt, given)
    is_legacy = config.pop("is_legacy_optimizer", Const(bool(config))).truth(rt)
    has_objects = any(isinstance(each, Dict) for each in config.values())
    if is_legacy is None or has_objects or SPREAD in config:
        return _unknown(rt, package, entry)
    generation = Generation.LEGACY if is_legacy and not is_keras_3(rt, package) else None
    return by_name(rt, package, name, generation, **config) or _unknown(rt, package, entry)


def _unknown(rt: Runtime, package: str, identifier: Value) -> Value:
    return rt.call_unknown(External(f"{package}.optimizers.get"), (identifier,), {})


def _getter(package: str) -> Callable[[Runtime, Value], Value]:
    def get_known(rt: Runtime, identifier: Value) -> Value:
        found = get(rt, package, identifier)
        is_name = found is identifier and not isinstance(found.unwrap(), KerasOptimizer)
        return _unknown(rt, package, identifier) if is_name else found

    return get_known


models.alias("tf.keras.optimizers", "tf.optimizers")
for _package in PACKAGES:
    _module = f"{_package}.optimizers"
    models.function(f"{_module}.get")(_getter(_package))
    for _name in ALGORITHMS:
        _names = (f"{_module}.{_name}", f"{_module}.{_name.lower()}")
        models.cls(*_names)(partial(KerasOptimizer, _package, _name))
        for _part, _generation in (("legacy", Generation.LEGACY), ("experimental", Generation.NEW)):
            models.cls(f"{_module}.{_part}.{_name}")(
                partial(KerasOptimizer, _package, _name, _generation)
            )
