"""A Keras layer: how it is named, built and called in each version."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import partial

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import Assign
from tflint_ckpt.core.inventory import Role, Site
from tflint_ckpt.core.origin import NO_ORIGINS
from tflint_ckpt.frameworks.base import eager
from tflint_ckpt.frameworks.base.checkpoints import refuse_here
from tflint_ckpt.frameworks.base.dtypes import as_dtype, dtype_value
from tflint_ckpt.frameworks.base.graph import default_graph, pushed
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.surface.arguments import defaults_to_none
from tflint_ckpt.frameworks.base.tensors import Tensor, fetched
from tflint_ckpt.frameworks.base.variables import VariableSpec, create, identities, new_variable
from tflint_ckpt.frameworks.keras import assigning, calls, configs, nodes, policies, versions
from tflint_ckpt.frameworks.keras.naming import fresh_name_counts, next_name, snake_name
from tflint_ckpt.frameworks.keras.nodes import KerasNode
from tflint_ckpt.frameworks.keras.tracking import NAMED_WEIGHT, TrackingLayer, is_metric
from tflint_ckpt.frameworks.keras.variables import KerasScopes, keras_variable
from tflint_ckpt.frameworks.keras.versions import PACKAGES, Configuration
from tflint_ckpt.frameworks.layers.building import (
    apply_optional,
    input_tensors,
    output_tensor,
    unless_built,
)
from tflint_ckpt.frameworks.layers.kind import LayerKind
from tflint_ckpt.frameworks.layers.layer import BASE, is_shape_list
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.native import Builtin, attribute, class_method, method
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import Signature, ignoring
from tflint_ckpt.interpreter.values import (
    NONE,
    TRUE,
    Args,
    Const,
    Kwargs,
    Unknown,
    Value,
    is_none,
    opaque,
)
from tflint_ckpt.libraries.numpy.array_info import as_shape


class KerasLayer(TrackingLayer):
    keywords = """
        trainable=True name dtype input_shape batch_input_shape batch_size input_dim weights dynamic
        autocast
    """

    def __init__(self, package: str, class_name: str = "Layer", kind: LayerKind = BASE) -> None:
        super().__init__(package, class_name, kind)
        self.types = (f"{package}.layers.{class_name}", f"{package}.layers.Layer")
        self.built_for: Value | None = None
        """The shapes of the inputs that it was built for."""
        self.gaps_before: int | None = None
        """How many gaps the run had when it was made. None for a stand-in."""
        self._made_at: tuple[Site, ...] = ()
        self._made_under = NO_ORIGINS
        self._policy: Value = NONE
        self._floatx: Value = Const("float32")

    def is_multi_backend(self, rt: Runtime) -> bool:
        return versions.is_multi_backend(rt, self.package)

    def builds_graph(self, rt: Runtime) -> bool:
        return versions.builds_graph(rt, self.package)

    def is_built(self, rt: Runtime) -> bool | None:
        return self.option("built").truth(rt)

    def sublayers(self) -> list[KerasLayer]:  # type: ignore[override]
        found = (child.unwrap() for child in self.children().items)
        return [layer for layer in found if isinstance(layer, KerasLayer)]

    # Construction

    @property
    def type_name(self) -> str:
        return self.owner.cls.name if isinstance(self.owner, Instance) else self.class_name

    @attribute("__class__")
    def own_class(self, rt: Runtime) -> Value:
        if isinstance(self.owner, Instance):
            return self.owner.cls
        return rt.library.resolve(rt, (self.types or ("",))[0])

    @method("__init__")
    def initialize(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
        self.arguments = self.arranged(rt, args, kwargs).bound(self.signature)
        if "batch_input_shape" in kwargs and self.class_name != "InputLayer":
            versions.need_keras_2(rt, self.package, "batch_input_shape")
        self.own_arguments = configs.constructor_arguments(rt, self.owner)
        outside = (frame for frame in rt.code.callers if frame.receiver is not self.owner)
        self._made_at = tuple(frame.site for frame in outside)
        self._made_under, self.gaps_before = rt.paths.control, len(rt.findings.gaps)
        self._policy = rt.state(Configuration).policy.get()
        self._floatx = rt.state(Configuration).floatx.get()
        if self.is_keras_3(rt) and (build := self.user_method("build")):
            self.set_attribute(rt, "build", self._scoped(Bound(build, self.owner)))
        super().initialize(rt, *args, **kwargs)

    def set_name(self, rt: Runtime, name: Value) -> None:
        if self.kind.rank and is_none(self.option("data_format")):
            self._choose_data_format(rt)
        if name.truth(rt) is False:
            self.label = next_name(rt, self.package, snake_name(rt, self.package, self.type_name))
        else:
            self.label = Name.of(rt, name)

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
        if name == "from_config":
            return Bound(Builtin(name, self.from_config), self.own_class(rt))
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
        def build() -> None:
            own, call = self.user_method("build"), self.user_method("call")
            self.built_for = calls.shapes(rt, inputs, plain=True)
            if own is None:
                super(KerasLayer, self).ensure_built(rt, inputs)
            elif self.is_keras_3(rt) and call and len(own.parameters) > 2:
                named = calls.shapes_by_name(rt, own, call, (inputs, *args), kwargs)
                rt.invoke(self.owner, "build", **named)
            else:
                self.input_dtype = input_tensors(rt, inputs)[0].dtype
                rt.invoke(self.owner, "build", calls.shapes(rt, inputs, plain=self.is_keras_3(rt)))
            self.set_attribute(rt, "built", TRUE)
            if not is_none(initial := self.option("_weights")):
                self.set_weights(rt, initial)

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
        if args and "builtins.str" in (args[0].types or ()):
            versions.need_keras_2(rt, self.package, "add_weight with the name first")
        elif args and self.is_keras_3(rt):
            args, kwargs = (
                (),
                kwargs | Signature.parse("shape initializer dtype trainable").given(args, {}),
            )
        return super().add_weight(rt, *args, **kwargs)

    # Calling

    @method("__call__")
    def enter_call(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        if not args:
            own = self.user_method("call")
            names = (*(own.parameters[1:2] if own else ()), "inputs", "query", "sequences", *kwargs)
            first = next((name for name in names if name in kwargs), "")
            args = (kwargs.pop(first, NONE),)
        return self.run(rt, args[0], args[1:], kwargs)

    def run(self, rt: Runtime, inputs: Value, args: Args, kwargs: Kwargs) -> Value:
        node = KerasNode(self.owner, inputs, args, kwargs)
        in_graph = self.builds_graph(rt)
        node.symbolic = in_graph or any(nodes.is_symbolic(rt, each) for each in node.sources)
        with self._calling(rt, describes=node.symbolic and not in_graph):
            if not in_graph:
                inputs = calls.converted(rt, inputs, self.dtype_name(rt))
            if node.symbolic and not in_graph:
                inputs, *args = (nodes.as_placeholders(rt, each) for each in (inputs, *args))
                kwargs = {name: nodes.as_placeholders(rt, each) for name, each in kwargs.items()}
            if node.symbolic and not in_graph and self._states_its_outputs(rt):
                self.build_for(rt, inputs, args, kwargs)
            if node.symbolic and self._is_uncalled(rt):
                outputs = self._stated_outputs(rt, inputs)
            else:
                outputs = self.build_and_call(rt, inputs, args, kwargs)
        if not node.symbolic:
            return outputs
        outputs = nodes.record(rt, node, outputs)
        self.set_attribute(rt, "input", self.attributes.own("input") or node.inputs)
        self.set_attribute(rt, "output", self.attributes.own("output") or outputs)
        return outputs

    def _states_its_outputs(self, rt: Runtime) -> bool:
        """Keras 3's graph only builds such a layer and asks it for its shapes, without a call."""
        has_both = self.user_method("build") and self.user_method("compute_output_shape")
        return bool(has_both) and self.is_keras_3(rt)

    def _is_uncalled(self, rt: Runtime) -> bool:
        """Whether it has left sublayers for its first real call to build."""
        return self._states_its_outputs(rt) and any(
            layer.is_built(rt) is False for layer in self.descendants()[1:]
        )

    def has_uncalled_layers(self, rt: Runtime) -> bool:
        return any(layer._is_uncalled(rt) for layer in self.descendants())

    def descendants(self) -> list[KerasLayer]:
        """Itself, and the layers below it by their depth."""
        layers, seen = [self], {self}
        for layer in layers:
            below = [each for each in layer.sublayers() if each not in seen]
            layers += below
            seen.update(below)
        return layers

    def _stated_outputs(self, rt: Runtime, inputs: Value) -> Value:
        def output(shape: Value) -> Value:
            weights = [List(self.all_weights(rt))]
            return output_tensor(rt, as_shape(rt, shape), self.dtype_name(rt), inputs, weights)

        stated = rt.invoke(self.owner, "compute_output_shape", calls.shapes(rt, inputs, plain=True))
        if is_shape_list(stated):
            return List(map(output, stated.elements(rt).all))
        return output(stated)

    @contextmanager
    def _calling(self, rt: Runtime, *, describes: bool) -> Iterator[None]:
        with ExitStack() as stack:
            if describes:
                # Keras 2 infers the outputs in a scratch graph, which starts without a name scope.
                stack.enter_context(eager.symbolic(rt))
                stack.enter_context(default_graph(rt).naming(rt, Name()))
                stack.enter_context(fresh_name_counts(rt, self.package))
            stack.enter_context(self.scope(rt))
            yield

    def build_and_call(self, rt: Runtime, inputs: Value, args: Args, kwargs: Kwargs) -> Value:
        self.build_for(rt, inputs, args, kwargs)
        own = self.user_method("call")
        with calls.training_mode(rt, kwargs) as training:
            if own:
                kwargs = calls.keywords_for(own, args, kwargs, training)
            return rt.getattr(self.owner, "call").call(rt, (inputs, *args), kwargs)

    def activate(self, rt: Runtime, outputs: Tensor) -> Value:
        activation = self.option("activation")
        return outputs if calls.is_built_in(activation) else apply_optional(rt, activation, outputs)

    @attribute()
    def input_shape(self, rt: Runtime) -> Value:
        return self._shapes_of(rt, "input")

    @attribute()
    def output_shape(self, rt: Runtime) -> Value:
        return self._shapes_of(rt, "output")

    def _shapes_of(self, rt: Runtime, end: str) -> Value:
        return calls.shapes(rt, self.attributes.own(end) or Unknown(), plain=True)

    @attribute("losses", "updates", "metrics_names")
    def collected(self, rt: Runtime) -> Value:
        return List(opaque(self).elements(rt))

    def held_metrics(self) -> list[Value]:
        """The metrics among its attributes and those of its sublayers."""
        held = (value for layer in self.descendants() for _, value, _ in layer.tracked())
        return list(dict.fromkeys(m for each in held for m in nodes.flatten(each) if is_metric(m)))

    @attribute()
    def metrics(self, rt: Runtime) -> Value:
        return List(self.held_metrics())

    @method("count_params", "compute_mask", "get_build_config", ignores="*args **kwargs")
    def unknown(self, rt: Runtime) -> Value:
        return Unknown()

    # Copying

    @method()
    def get_weights(self, rt: Runtime) -> Value:
        weights = List(self.all_weights(rt))
        eager.read(rt, identities([weights]) or ())
        return fetched(weights)

    @method()
    def set_weights(self, rt: Runtime, weights: Value) -> None:
        eager.fill_deferred_if_grown(rt)
        if rejection := assigning.misfit(rt, self, weights):
            refuse_here(rt, "ValueError", rejection)
        rt.emit(Assign, variables=identities([List(self.all_weights(rt))]))

    def config(self, rt: Runtime) -> Value:
        return rt.invoke(self.owner, "get_config")

    @method()
    def get_config(self, rt: Runtime) -> Value:
        return configs.base_config(rt, self)

    @class_method
    @ignoring("*args **kwargs")
    def from_config(self, rt: Runtime, cls: Value, config: Value) -> Value:
        return configs.construct(rt, cls, config)

    def fresh_copy(self, rt: Runtime) -> Value:
        return rt.invoke(self.own_class(rt), "from_config", self.config(rt))


def define(
    models: Models, make: Callable[[str, str, LayerKind], KerasLayer], kind: LayerKind, *names: str
) -> None:
    """Add a layer class to every package."""
    for package in PACKAGES:
        spelled = (f"{package}.layers.{name}" for name in names)
        models.cls(*spelled)(partial(make, package, names[0], kind))
