"""How a Keras layer gets its name, dtype and weights in each version."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import Assign
from tflint_ckpt.core.identity import Identity
from tflint_ckpt.core.immutable import replace
from tflint_ckpt.core.inventory import Hides, Role, Site
from tflint_ckpt.core.origin import NO_ORIGINS
from tflint_ckpt.frameworks.base import eager
from tflint_ckpt.frameworks.base.checkpoints import refuse_here
from tflint_ckpt.frameworks.base.copies import overwrite, overwrites
from tflint_ckpt.frameworks.base.dtypes import as_dtype, dtype_value
from tflint_ckpt.frameworks.base.graph import default_graph, pushed
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.surface.arguments import defaults_to_none
from tflint_ckpt.frameworks.base.tensors import Tensor, snapshot
from tflint_ckpt.frameworks.base.variables import (
    VariableSpec,
    VariableValue,
    create,
    new_variable,
    serials,
)
from tflint_ckpt.frameworks.keras import (
    assigning,
    calls,
    configs,
    policies,
    repeated_calls,
    versions,
)
from tflint_ckpt.frameworks.keras.holdings import NAMED_WEIGHT, is_plain
from tflint_ckpt.frameworks.keras.naming import next_name, snake_name
from tflint_ckpt.frameworks.keras.tracking import TrackingLayer
from tflint_ckpt.frameworks.keras.variables import KerasScopes, keras_variable
from tflint_ckpt.frameworks.keras.versions import Configuration
from tflint_ckpt.frameworks.layers.building import (
    input_tensors,
    unless_built,
)
from tflint_ckpt.frameworks.layers.kind import LayerKind
from tflint_ckpt.frameworks.layers.layer import BASE
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.heap import are_identical
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.native import Builtin, attribute, method
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import Signature
from tflint_ckpt.interpreter.values import (
    NONE,
    TRUE,
    Args,
    Const,
    Essence,
    Kwargs,
    Value,
    is_none,
)

_SHAPELESS = re.compile(
    r"name|trainable|weights|batch_size|inputs|outputs|layers|(recurrent_)?dropout|momentum"
    r"|\w+_(initializer|regularizer|constraint)"
)


@cache
def _may_shape(parameter: str) -> bool:
    return not _SHAPELESS.fullmatch(parameter)


class BuildableLayer(TrackingLayer):
    keywords = """
        trainable=True name dtype input_shape batch_input_shape batch_size input_dim weights dynamic
        autocast
    """

    unjournalled = (*TrackingLayer.unjournalled, "_config_essence")

    _config_essence: tuple[Sequence[object], Essence] = (), ()
    """With the state that it is of."""
    described_shapes: Value = NONE
    described_inputs: Value = NONE
    """The shapes that its own `build` is given, and the inputs that have them."""
    built_for: Value | None = None
    """The shapes of the inputs that it was built for."""
    built_on: Value = NONE
    """Those inputs, unless they follow from the call that made it, as in an application."""
    gaps_before: int | None = None
    """How many gaps the run had when it was made. None for a stand-in."""
    is_replayed = False
    """It is part of an application, whose recording has only the arguments that shape it."""
    _made_at: tuple[Site, ...] = ()
    _made_under = NO_ORIGINS
    _policy: Value = NONE
    _floatx: Value = Const("float32")

    def __init__(self, package: str, class_name: str = "Layer", kind: LayerKind = BASE) -> None:
        super().__init__(package, class_name, kind)
        self.types = (f"{package}.layers.{class_name}", f"{package}.layers.Layer")
        self.built_if: set[Identity | None] = set()
        """The arms of unknown conditions that have called it while it may not have been built."""

    def is_multi_backend(self, rt: Runtime) -> bool:
        return versions.is_multi_backend(rt, self.package)

    def builds_graph(self, rt: Runtime) -> bool:
        return versions.builds_graph(rt, self.package)

    def is_built(self, rt: Runtime) -> bool | None:
        return self.option("built").truth(rt)

    def essence(self, rt: Runtime) -> Essence:
        weights = [each for each in self.own_weights().items if isinstance(each, VariableValue)]
        sizes = [dim.measure or "?" for weight in weights for dim in weight.shape or ()]
        return *self.config_essence(rt), self.dtype_name(rt) or "", *sizes

    def config_essence(self, rt: Runtime) -> Essence:
        """Its kind and its arguments, less the names and rates, which change no shape."""
        state = [self.arguments, self.making, *self.attributes.values()]
        if not are_identical(state, self._config_essence[0]):
            self._config_essence = state, self._condensed_config(rt)
        return self._config_essence[1]

    def _condensed_config(self, rt: Runtime) -> Essence:
        """One identity stands for all the arguments that are constant."""
        constants: list[object] = [self.class_name]
        others: list[object] = [self.making] if self.uncertainty else []
        has_rate = "Dropout" in self.class_name or "Noise" in self.class_name
        for name in () if has_rate else filter(_may_shape, self.arguments):
            value = self.attributes.own(self.attribute_name(name)) or self.arguments[name]
            (constants if is_plain(value) else others).extend((name, value))
        return identify(rt, *constants), *others

    # Construction

    @property
    def type_name(self) -> str:
        return self.owner.cls.name if isinstance(self.owner, Instance) else self.class_name

    @attribute("__class__")
    def own_class(self, rt: Runtime) -> Value:
        if isinstance(self.owner, Instance):
            return self.owner.cls
        return rt.library.resolve(rt, (self.types or ("",))[0])

    def note_construction(self, rt: Runtime, arguments: dict[str, Value], given: Kwargs) -> None:
        self.arguments = arguments
        if "batch_input_shape" in given and self.class_name != "InputLayer":
            versions.need_keras_2(rt, self.package, "batch_input_shape")
        self.own_arguments = configs.constructor_arguments(rt, self.owner)
        outside = (frame for frame in rt.code.callers if frame.receiver is not self.owner)
        self._made_at = tuple(frame.site for frame in outside)
        self._made_under, self.gaps_before = rt.paths.control, len(rt.findings.gaps)
        configured = rt.state(Configuration)
        self._policy, self._floatx = configured.policy.get(), configured.floatx.get()
        if self.is_keras_3(rt) and (build := self.user_method("build")):
            self.set_attribute(rt, "build", self._scoped(Bound(build, self.owner)))

    def set_name(self, rt: Runtime, name: Value) -> None:
        if self.kind.rank and is_none(self.option("data_format")):
            self._choose_data_format(rt)
        if name.truth(rt) is False:
            self.label = next_name(rt, self.package, snake_name(rt, self.package, self.type_name))
        else:
            self._note_name(rt, name)
            self.label = Name.of(rt, name)

    def _note_name(self, rt: Runtime, name: Value) -> None:
        """Keras 3 raises on a slash in the name of a layer or a weight."""
        if "/" in name.text(rt) and not rt.paths.speculating:
            versions.need_keras_2(rt, self.package, "a name with a slash")
            if self.is_keras_3(rt):
                rt.gap("Keras 3 raises on a name with a slash", hides=Hides.FAILURE)

    def _choose_data_format(self, rt: Runtime) -> None:
        """Before Keras 3, most layers of one dimension do not follow the configuration."""
        configured = rt.state(Configuration).data_format.get()
        if self.kind.rank > 1 or (
            configured.text(rt) != "channels_last"
            and defaults_to_none(rt, self.real_name, "data_format")
        ):
            self.set_attribute(rt, "data_format", configured)

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        if name in ("name", "_name") and value is not None:
            self.label = Name.of(rt, value)
        old = self.attributes.own(name)
        if (
            isinstance(old, Tensor)
            and old.serial >= 0
            and value
            and value is not old
            and rt.findings.transfers
        ):
            # The layer goes on to compute with what takes the weight's place.
            eager.change(rt, Assign, [old.serial], overwrites=overwrite(rt, old, value))
        super().set_attribute(rt, name, value)

    # Dtypes

    @property
    def configured_dtype(self) -> Value:
        """The global policy when it was made, or else `floatx`."""
        return self._floatx if is_none(self._policy) else self._policy

    def default_dtype(self, rt: Runtime) -> str | None:
        if not is_none(self._policy):
            return policies.variable_dtype(rt, self._policy)
        floatx = as_dtype(self._floatx)
        # In TensorFlow 1, tf.keras takes the dtype of the first input.
        if (
            self.input_dtype == floatx
            or self.is_multi_backend(rt)
            or rt.has(Behaviour.DTYPE_IS_FLOATX)
        ):
            return floatx
        return self.input_dtype

    def dtype_name(self, rt: Runtime) -> str | None:
        given = self.option("_dtype")
        if self.kind.dtype or is_none(given):
            return super().dtype_name(rt)
        return policies.variable_dtype(rt, given)

    @attribute("compute_dtype", "variable_dtype", "_compute_dtype")
    def policy_dtype(self, rt: Runtime) -> Value:
        return dtype_value(self.dtype_name(rt))

    # Building

    def scope(self, rt: Runtime) -> AbstractContextManager[object]:
        if not self.is_keras_3(rt):
            return default_graph(rt).naming(rt, self.label)
        stack = rt.state(KerasScopes).open
        entered = stack and stack[-1][0] is self
        return nullcontext() if entered else pushed(stack, (self, self.label))

    def _scoped(self, build: Value) -> Value:
        """Keras 3 wraps `build`, so that calling it directly is as good as a first call."""

        def wrapper(rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
            self.built_for = next(iter((*args, *kwargs.values())), None)
            with self.scope(rt):
                build.call(rt, args, kwargs)
            self.set_attribute(rt, "built", TRUE)

        return Builtin("keras.Layer.build", wrapper)

    def member(self, rt: Runtime, name: str) -> Value | None:
        if name == "build" and self.is_keras_3(rt):
            return self._scoped(Builtin("keras.Layer.build", self.build))
        return super().member(rt, name)

    def build_once(self, rt: Runtime, input_shape: Value) -> None:
        def build() -> None:
            with self.scope(rt):
                rt.invoke(self.owner, "build", input_shape)
            self.set_attribute(rt, "built", TRUE)

        unless_built(rt, self, build)

    def ensure_built(self, rt: Runtime, inputs: Value) -> None:
        self.build_for(rt, inputs, (), {})

    def build_for(self, rt: Runtime, inputs: Value, args: Args, kwargs: Kwargs) -> None:
        if self.attributes.get("built") is TRUE:
            return

        def build() -> None:
            own, call = self.user_method("build"), self.user_method("call")
            self.built_for = calls.shapes(rt, inputs, plain=True)
            if self.making is None or self.making != rt.call_identity():
                self.built_on = inputs
            if own is None:
                self.build_on(rt, inputs)
            elif self.is_keras_3(rt) and call and len(own.parameters) > 2:
                named = calls.shapes_by_name(rt, own, call, (inputs, *args), kwargs)
                rt.invoke(self.owner, "build", **named)
            else:
                self.input_dtype = input_tensors(rt, inputs)[0].dtype
                shapes = calls.shapes(rt, inputs, plain=self.is_keras_3(rt))
                self.described_shapes, self.described_inputs = shapes, inputs
                rt.invoke(self.owner, "build", shapes)
            self.set_attribute(rt, "built", TRUE)
            if not is_none(initial := self.option("_weights")):
                self.set_weights(rt, initial)

        if self.is_built(rt) is not True and not rt.paths.speculating:
            # Other arms may come to call it unseen, by way of a summary.
            may_be_skipped = self.is_built(rt) is None and repeated_calls.is_summarizing(rt)
            self.built_if.add(None if may_be_skipped else rt.paths.choice)
        unless_built(rt, self, build)

    def add_own_weight(
        self, rt: Runtime, name: Name | None, spec: VariableSpec, regularized: bool
    ) -> Value:
        inside = tuple(frame.site for frame in rt.code.callers if frame.receiver is self.owner)
        with rt.findings.attributing(inside + self._made_at, self._made_under):
            variable = super().add_own_weight(rt, name, spec, regularized)
        if name is not None and not self.is_keras_3(rt):
            rt.heap.write(self.attributes, NAMED_WEIGHT + name.text, variable)
        return variable

    def add_state(self, rt: Runtime, name: Name | None, spec: VariableSpec) -> Value:
        return self.add_own_weight(rt, name, spec, regularized=False)

    def new_weight(
        self, rt: Runtime, name: Name | None, spec: VariableSpec, regularized: bool
    ) -> Value:
        if self.is_keras_3(rt):
            with self.scope(rt):
                return keras_variable(rt, name, spec)
        standalone = self.is_multi_backend(rt)
        if standalone:
            # It never tells TensorFlow that a variable is frozen.
            spec = replace(spec, trainable=True, role=spec.role or Role.OTHER)
        elif (
            spec.trainable
            and not self.option("trainable").truth(rt)
            and not rt.has(Behaviour.FROZEN_LAYER_KEEPS_FLAGS)
        ):
            spec = replace(spec, trainable=None)
        spec = replace(spec, resource=not standalone)
        if name is None or not self.builds_graph(rt):
            return new_variable(rt, name, spec)
        return create(rt, default_graph(rt).unique(rt, name), spec)

    @method("add_weight", "add_variable")
    def add_weight(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        self._note_name(rt, kwargs.get("name", NONE))
        if args and "builtins.str" in (args[0].types or ()):
            versions.need_keras_2(rt, self.package, "add_weight with the name first")
        elif args and self.is_keras_3(rt):
            args, kwargs = (
                (),
                kwargs | Signature.parse("shape initializer dtype trainable").given(args, {}),
            )
        return super().add_weight(rt, *args, **kwargs)

    # Copying weights

    @method()
    def get_weights(self, rt: Runtime) -> Value:
        weights = List(self.all_weights(rt))
        eager.read(rt, serials([weights]) or ())
        return snapshot(rt, weights)

    @method()
    def set_weights(self, rt: Runtime, weights: Value) -> None:
        eager.fill_deferred_if_grown(rt)
        if rejection := assigning.misfit(rt, self, weights):
            refuse_here(rt, "ValueError", rejection)
        own = List(self.all_weights(rt))
        rt.emit(Assign, variables=serials([own]), overwrites=overwrites(rt, own, weights))
