"""A Keras layer: how it is called and copied in each version."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from tflint_ckpt.frameworks.base import eager
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.tensors import Tensor
from tflint_ckpt.frameworks.keras import calls, configs, nodes, quantization, repeated_calls
from tflint_ckpt.frameworks.keras.building import BuildableLayer
from tflint_ckpt.frameworks.keras.holdings import Holdings
from tflint_ckpt.frameworks.keras.naming import fresh_name_counts
from tflint_ckpt.frameworks.keras.nodes import KerasNode
from tflint_ckpt.frameworks.keras.versions import PACKAGES
from tflint_ckpt.frameworks.layers.building import (
    apply_optional,
    output_tensor,
)
from tflint_ckpt.frameworks.layers.kind import LayerKind
from tflint_ckpt.frameworks.layers.layer import is_shape_list
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.heap import tick
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Builtin, attribute, class_method, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import ignoring
from tflint_ckpt.interpreter.values import (
    NONE,
    TRUE,
    Args,
    Kwargs,
    Unknown,
    Value,
    is_none,
    opaque,
)
from tflint_ckpt.libraries.numpy.array_info import as_shape


class KerasLayer(BuildableLayer):
    unjournalled = (*BuildableLayer.unjournalled, "first_call")
    first_call: int | None = None

    def sublayers(self) -> list[KerasLayer]:  # type: ignore[override]
        return _layers_among(self.children().items)

    def member(self, rt: Runtime, name: str) -> Value | None:
        if name == "from_config":
            return Bound(Builtin(name, self.from_config), self.own_class(rt))
        return super().member(rt, name)

    # Calling

    @method("__call__")
    def enter_call(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        if self.first_call is None:
            self.first_call = tick()
        if not args:
            own = self.user_method("call")
            names = (*(own.parameters[1:2] if own else ()), "inputs", "query", "sequences", *kwargs)
            first = next((name for name in names if name in kwargs), "")
            args = (kwargs.pop(first, NONE),)
        run = partial(self.run, rt, args[0], args[1:], kwargs)
        if not self.is_composed:
            return run()
        with eager.filling_afterwards(rt):
            return repeated_calls.call(rt, self, args, kwargs, run) if self.is_built(rt) else run()

    @property
    def is_composed(self) -> bool:
        """Whether a call runs other layers or the program's code, and so is worth remembering."""
        return self.user_method("call") is not None

    def run(self, rt: Runtime, inputs: Value, args: Args, kwargs: Kwargs) -> Value:
        rt.exert(limits.LAYER_EFFORT)
        node = KerasNode(self.owner, inputs, args, kwargs)
        in_graph = self.builds_graph(rt)
        node.symbolic = in_graph or any(
            nodes.is_symbolic(rt, each) or nodes.is_foreign_output(each) for each in node.sources
        )
        describes = node.symbolic and not in_graph
        with self._describing(rt) if describes else self.scope(rt):
            if not in_graph:
                inputs = calls.converted(rt, inputs, self.dtype_name(rt))
            if describes:
                inputs, *args = [nodes.as_placeholders(rt, each) for each in (inputs, *args)]
                kwargs = {name: nodes.as_placeholders(rt, each) for name, each in kwargs.items()}
                if self._states_its_outputs(rt):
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
            layer.is_built(rt) is False for layer in self.descendants() if layer is not self
        )

    def has_uncalled_layers(self, rt: Runtime) -> bool:
        own = [layer for layer in self.descendants() if layer.owner is not layer]
        return any(layer._is_uncalled(rt) for layer in own)

    def descendants(self) -> dict[KerasLayer, Holdings]:
        """Itself, and the layers below it by their depth, each with what it holds."""
        found, layers = dict[KerasLayer, Holdings](), [self]
        for layer in layers:
            if layer not in found:
                held = found[layer] = layer.holdings()
                if children := layer.children_in(held).items:
                    layers += _layers_among(children)
        return found

    def _stated_outputs(self, rt: Runtime, inputs: Value) -> Value:
        def output(shape: Value) -> Value:
            weights = [List(self.all_weights(rt))]
            return output_tensor(rt, as_shape(rt, shape), self.dtype_name(rt), inputs, weights)

        stated = rt.invoke(self.owner, "compute_output_shape", calls.shapes(rt, inputs, plain=True))
        if is_shape_list(stated):
            return List(map(output, stated.elements(rt).all))
        return output(stated)

    @contextmanager
    def _describing(self, rt: Runtime) -> Iterator[None]:
        """Keras 2 infers the outputs in a scratch graph, which starts without a name scope."""
        with (
            eager.symbolic(rt),
            default_graph(rt).naming(rt, Name()),
            fresh_name_counts(rt, self.package),
            self.scope(rt),
        ):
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
        metrics = [metric for held in self.descendants().values() for metric in held.metrics]
        return list(dict.fromkeys(metrics))

    @attribute()
    def metrics(self, rt: Runtime) -> Value:
        return List(self.held_metrics())

    @method("count_params", "compute_mask", "get_build_config", ignores="*args **kwargs")
    def unknown(self, rt: Runtime) -> Value:
        return Unknown()

    @method(ignores="verbose")
    def quantize(
        self,
        rt: Runtime,
        mode: Value = NONE,
        *,
        config: Value = NONE,
        filters: Value = NONE,
        type_check: Value = TRUE,
    ) -> Value:
        is_plain = is_none(config) and is_none(filters) and type_check.truth(rt)
        quantization.quantize(rt, [*self.descendants()], mode if is_plain else Unknown())
        return Unknown()

    # Copying

    def config(self, rt: Runtime) -> Value:
        return rt.invoke(self.owner, "get_config")

    @method()
    def get_config(self, rt: Runtime) -> Value:
        return Dict.of(configs.base_config(rt, self))

    @class_method
    @ignoring("*args **kwargs")
    def from_config(self, rt: Runtime, cls: Value, config: Value) -> Value:
        return configs.construct(rt, cls, config)

    def fresh_copy(self, rt: Runtime) -> Value:
        return rt.invoke(self.own_class(rt), "from_config", self.config(rt))


def _layers_among(values: Iterable[Value]) -> list[KerasLayer]:
    return [layer for value in values if isinstance(layer := value.unwrap(), KerasLayer)]


def define(
    models: Models, make: Callable[[str, str, LayerKind], KerasLayer], kind: LayerKind, *names: str
) -> None:
    """Add a layer class to every package."""
    for package in PACKAGES:
        spelled = (f"{package}.layers.{name}" for name in names)
        models.cls(*spelled)(partial(make, package, names[0], kind))
