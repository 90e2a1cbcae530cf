"""Keras's built-in layers that a `LayerKind` describes, and the wrappers around one layer."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import Assign, Overwrite
from tflint_ckpt.core.inventory import Hides, Role
from tflint_ckpt.core.shape import Dim
from tflint_ckpt.frameworks.base.eager import is_eager
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.scopes import current_scope
from tflint_ckpt.frameworks.base.tensor_shapes import TensorShape
from tflint_ckpt.frameworks.base.tensors import as_tensor, tensor
from tflint_ckpt.frameworks.base.variables import (
    VariableSpec,
    VariableValue,
    create,
    serials,
    writing_op,
)
from tflint_ckpt.frameworks.keras import quantization
from tflint_ckpt.frameworks.keras.built_in import BuiltInLayer, CompositeLayer
from tflint_ckpt.frameworks.keras.layer import KerasLayer, define
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.nodes import is_symbolic
from tflint_ckpt.frameworks.keras.versions import PACKAGES, in_packages
from tflint_ckpt.frameworks.layers.building import as_keywords, output_tensor
from tflint_ckpt.frameworks.layers.catalog import KINDS, spellings
from tflint_ckpt.frameworks.layers.kind import HARMLESS, LayerCall, LayerKind, Weight
from tflint_ckpt.frameworks.layers.layer import first_shape
from tflint_ckpt.frameworks.layers.sequences import all_steps, one_step, time_steps, without_time
from tflint_ckpt.frameworks.ops.data import next_element
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.native import method
from tflint_ckpt.interpreter.registry import External, Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import Signature
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    TRUE,
    Args,
    Const,
    Elements,
    Kwargs,
    Value,
    is_none,
    opaque,
)
from tflint_ckpt.libraries.numpy.array_info import as_dim

models = Models()

_KERAS_3_ATTRIBUTES = {
    **{
        name: {"kernel": "_kernel"}
        for name in ("Dense", "TernaryDense", "EinsumDense", "Conv1D", "Conv2D", "Conv3D")
    },
    **{name: {"embeddings": "_embeddings"} for name in ("Embedding", "ReversibleEmbedding")},
    **{f"DepthwiseConv{rank}D": {"depthwise_kernel": "kernel"} for rank in (1, 2)},
}
"""The weights that Keras 3 holds under another name than Keras 2, which changes their keys."""
_HAVE_LORA = frozenset({"Dense", "Embedding", "Conv1D", "Conv2D", "Conv3D"})


class CatalogLayer(BuiltInLayer):
    unjournalled = (*BuiltInLayer.unjournalled, "moved")

    def __init__(self, package: str, class_name: str, kind: LayerKind) -> None:
        super().__init__(package, class_name, kind)
        self.moved: dict[str, str] = {}

    def attribute_name(self, parameter: str) -> str:
        return self.moved.get(parameter) or super().attribute_name(parameter)

    def member(self, rt: Runtime, name: str) -> Value | None:
        return super().member(rt, self.moved.get(name, name))

    @method()
    def build(self, rt: Runtime, input_shape: Value = NONE) -> None:
        if self.class_name in _KERAS_3_ATTRIBUTES and self.is_keras_3(rt):
            self.moved = _KERAS_3_ATTRIBUTES[self.class_name]
        super().build(rt, input_shape)
        if quantization.is_quantized(self):
            quantization.swap_weight(rt, self)
        if self.option("lora_rank").truth(rt) is not False:
            rt.when(self.option("lora_rank"), partial(self._add_lora, rt))

    def dtype_name(self, rt: Runtime) -> str | None:
        return "float32" if quantization.is_quantized(self) else super().dtype_name(rt)

    @property
    def signature(self) -> Signature:
        if self.class_name not in _HAVE_LORA:
            return super().signature
        text = f"{self.kind.signature} {self.keywords} * lora_rank"
        return Signature.parse(text, f"{HARMLESS} lora_alpha")

    @method(ignores="lora_alpha *_initializer")
    def enable_lora(self, rt: Runtime, rank: Value) -> None:
        if self.class_name not in _HAVE_LORA or not (self.is_keras_3(rt) and self.is_built(rt)):
            rt.gap(f"LoRA is not modelled for this `{self.class_name}`")
            return
        self.arguments = self.arguments | {"lora_rank": rank}
        self.set_attribute(rt, "lora_rank", rank)
        self._add_lora(rt)

    def _add_lora(self, rt: Runtime) -> None:
        """Two factors that are trained in place of the first weight."""
        name = next(iter(self.moved), "kernel")
        weight, rank = rt.getattr(self, name), as_dim(self.option("lora_rank"))
        shape = as_tensor(rt, weight).shape
        for part, factor in (
            ("a", shape and (*shape[:-1], rank)),
            ("b", shape and (rank, shape[-1])),
        ):
            spec = VariableSpec(shape=factor, role=Role.WEIGHT)
            label = f"lora_{name}_{part}"
            self.set_attribute(rt, label, self.add_state(rt, Name(label), spec))
        weight.set_attribute(rt, "trainable", FALSE)

    def stored_weights(self) -> Elements:
        """The factors of LoRA are merged into the weight that they adapt."""
        items, rest, _ = self.own_weights()
        names = (f"lora_{name}_{part}" for name in self.moved for part in "ab")
        factors = [self.attributes.own(name) for name in names]
        stored = [item for item in items if item not in factors]
        if quantization.is_quantized(self):
            main = [self.attributes.own(name) for name in self.moved.values()]
            stored.sort(key=lambda item: item not in main)
        return Elements(tuple(stored), rest)

    def add_own_weight(
        self, rt: Runtime, name: Name | None, spec: VariableSpec, regularized: bool
    ) -> Value:
        if name is not None and name.text in self.moved:
            name = name._replace(text=self.moved[name.text].lstrip("_"))
        return super().add_own_weight(rt, name, spec, regularized)


class Convolution(CatalogLayer):
    @method("__init__")
    def initialize(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
        # Standalone Keras 2 still reads `Conv2D(filters, rows, columns)` as Keras 1 did.
        sizes = args[1:]
        spread = len(sizes) == self.kind.rank > 1 and all(isinstance(s, Const) for s in sizes)
        if spread and self.is_multi_backend(rt):
            args = (args[0], Tuple(sizes))
        super().initialize(rt, *args, **kwargs)


class BatchNormalization(CatalogLayer):
    def add_own_weight(
        self, rt: Runtime, name: Name | None, spec: VariableSpec, regularized: bool
    ) -> Value:
        # Keras 3 no longer widens half precision.
        if self.is_keras_3(rt):
            spec = replace(spec, dtype=self.dtype_name(rt))
        return super().add_own_weight(rt, name, spec, regularized)

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        outputs = as_tensor(rt, super().forward(rt, inputs))
        if not self.is_multi_backend(rt) or is_eager(rt):
            return outputs
        training = args[0] if args else kwargs.get("training", NONE)
        if is_none(training) or training.truth(rt) is not False:
            for statistic in self.fixed.content.all:
                _debias(rt, statistic)
        # Standalone Keras leaves the statistics trainable, so an optimizer may give them slots.
        return tensor(rt, outputs.shape, outputs.dtype, [outputs, opaque(self.fixed)])


def _debias(rt: Runtime, statistic: Value) -> None:
    """Some releases of standalone Keras correct a moving average with two more variables."""
    if not isinstance(statistic, VariableValue):
        return
    graph, stem = default_graph(rt), current_scope(rt).name.child(statistic.name)
    with graph.naming(rt, Name()):
        for name, shape in (("biased", statistic.shape), ("local_step", ())):
            spec = VariableSpec(
                shape=shape, dtype=statistic.dtype, trainable=False, role=Role.OTHER
            )
            create(rt, graph.unique(rt, stem.child(Name(name, certain=False))), spec)


class LayerNormalization(CatalogLayer):
    @method()
    def build(self, rt: Runtime, input_shape: Value = NONE) -> None:
        axes = list(self.layer_call(rt, ()).axes("axis") or ())
        is_mixed = min(axes, default=0) < 0 <= max(axes, default=0)
        may_move = is_mixed or axes != sorted(axes)
        if may_move and self.is_keras_3(rt) and rt.has(Behaviour.SORTS_NORM_AXES):
            self.set_attribute(rt, "axis", lift(sorted(axes)))
            if is_mixed:
                self.uncertainty = "the place of a negative axis depends on the release of Keras"
        super().build(rt, input_shape)


class Normalization(CatalogLayer):
    def attribute_name(self, parameter: str) -> str:
        """The arguments `mean` and `variance` have the names of weights."""
        given = f"input_{parameter}" if parameter in ("mean", "variance") else parameter
        return super().attribute_name(given)

    @method()
    def build(self, rt: Runtime, input_shape: Value = NONE) -> None:
        def make(weight: Weight) -> None:
            dtype = weight.dtype or self.dtype_name(rt)
            spec = VariableSpec(shape=weight.shape, dtype=dtype, trainable=False, role=weight.role)
            held = weight.name if weight.dtype else f"adapt_{weight.name}"
            self.set_attribute(rt, held, self.add_state(rt, Name(weight.name), spec))

        with self.uncertain(rt):
            for weight in self.kind.weights(self.layer_call(rt, (first_shape(rt, input_shape),))):
                rt.when(weight.when, partial(make, weight))
        self.set_attribute(rt, "built", TRUE)

    @method(ignores="*args **kwargs")
    def adapt(self, rt: Runtime, data: Value) -> None:
        batch = as_tensor(rt, next_element(rt, data))
        # Keras 2 enters the layer's name scope only to call it.
        with self.scope(rt) if self.is_keras_3(rt) else nullcontext():
            self.ensure_built(rt, batch)
        statistics = self.fixed.content.all
        blanks = tuple(Overwrite(serial, is_blank=True) for serial in serials(statistics) or ())
        writing_op(rt, Assign, statistics, [batch], blanks)


class ReversibleEmbedding(CatalogLayer):
    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        def logits() -> Value:
            x = as_tensor(rt, inputs)
            shape = x.shape and (*x.shape[:-1], as_dim(self.option("input_dim")))
            return output_tensor(rt, shape, x.dtype, x, self.own_variables)

        reverse = args[0] if args else kwargs.get("reverse", NONE)
        return rt.when(reverse, logits, partial(super().forward, rt, inputs))


class Lambda(CompositeLayer):
    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        return self.option("function").call(
            rt, (inputs,), as_keywords(rt, self.option("arguments"))
        )


class LayerWrapper(CompositeLayer):
    @method()
    def build(self, rt: Runtime, input_shape: Value = NONE) -> None:
        self.build_inner(rt, self.option("layer"), input_shape, scoped=False)


class TimeDistributed(LayerWrapper):
    @method()
    def build(self, rt: Runtime, input_shape: Value = NONE) -> None:
        super().build(rt, TensorShape(without_time(first_shape(rt, input_shape))))

    def run(self, rt: Runtime, inputs: Value, args: Args, kwargs: Kwargs) -> Value:
        outputs = super().run(rt, inputs, args, kwargs)
        if is_symbolic(rt, inputs) and self._lacks_output_shape(rt):
            # A functional model raises. A Sequential stops there, and leaves the rest unbuilt.
            rt.gap(
                "Keras 3 builds nothing after a `TimeDistributed` that cannot state its shape",
                hides=Hides.FAILURE,
            )
        return outputs

    def _lacks_output_shape(self, rt: Runtime) -> bool:
        inner = self.option("layer").unwrap()
        if not isinstance(inner, KerasLayer) or not self.is_keras_3(rt):
            return False
        if any(each.user_method("compute_output_shape") for each in (self, inner)):
            return False
        if isinstance(inner, Model) and inner.network(rt):
            return not rt.has(Behaviour.MODELS_STATE_SHAPES)
        return inner.class_name in ("Layer", "Model", "Sequential")

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        layer, step = self.option("layer"), one_step(rt, inputs)
        output = (
            rt.invoke(layer, "call", step) if self.is_multi_backend(rt) else rt.call(layer, step)
        )
        return all_steps(rt, output, time_steps(inputs, 1), 1)


class SpectralNormalization(LayerWrapper):
    @method()
    def build(self, rt: Runtime, input_shape: Value = NONE) -> None:
        super().build(rt, input_shape)
        layer = self.option("layer")
        embeds = "Embedding" in getattr(layer.unwrap(), "class_name", "")
        kernel = rt.getattr(layer, "embeddings" if embeds else "kernel")
        self.set_attribute(rt, "kernel", kernel)
        width = LayerCall(rt, {}, (as_tensor(rt, kernel).shape,)).size(-1)
        dtype = self.dtype_name(rt)
        spec = VariableSpec(
            shape=(Dim(1), width), dtype=dtype, trainable=False, role=Role.STATISTIC
        )
        self.set_attribute(rt, "vector_u", self.add_state(rt, Name("vector_u"), spec))

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        return rt.call(self.option("layer"), inputs)


class Pipeline(CompositeLayer):
    def attribute_name(self, parameter: str) -> str:
        return "_pipeline_layers" if parameter == "layers" else super().attribute_name(parameter)

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        layers, rest, _ = self.option("_pipeline_layers").elements(rt)
        for layer in layers:
            inputs = rt.call(layer, inputs)
        if rest is None:
            return inputs
        rt.gap("not all the layers of this `Pipeline` are known")
        return opaque(inputs)


@models.fallback(*in_packages("layers"))
def unsupported(rt: Runtime, name: str, args: Args, kwargs: Kwargs) -> Value:
    """Any other layer may have weights, whatever its name."""
    return rt.call_unknown(External(name), args, kwargs)


def _define_merge(package: str, class_name: str) -> None:
    @models.function(f"{package}.layers.{class_name.lower()}")
    def merge(rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        cls = rt.library.resolve(rt, f"{package}.layers.{class_name}")
        return rt.call(cls.call(rt, args, kwargs), inputs)


_SPECIAL: dict[str, type[KerasLayer]] = {
    **dict.fromkeys(("Conv2D", "Conv3D", "Conv2DTranspose", "SeparableConv2D"), Convolution),
    "BatchNormalization": BatchNormalization,
    **dict.fromkeys(("LayerNormalization", "RMSNormalization"), LayerNormalization),
    "Normalization": Normalization,
    "ReversibleEmbedding": ReversibleEmbedding,
}
_MERGERS = ("Add", "Subtract", "Multiply", "Average", "Maximum", "Minimum", "Concatenate", "Dot")

for _name, _kind in KINDS.items():
    define(models, _SPECIAL.get(_name, CatalogLayer), _kind, *spellings(_name))
define(models, BatchNormalization, KINDS["BatchNormalization"], "SyncBatchNormalization")
define(models, Lambda, LayerKind("function output_shape mask arguments"), "Lambda")
define(models, Pipeline, LayerKind("layers"), "Pipeline")
define(models, LayerWrapper, LayerKind("layer"), "Wrapper")
define(models, TimeDistributed, LayerKind("layer"), "TimeDistributed")
define(models, SpectralNormalization, LayerKind("layer power_iterations"), "SpectralNormalization")
for _package in PACKAGES:
    _layers = f"{_package}.layers"
    models.alias(_layers, f"{_layers}.experimental", f"{_layers}.preprocessing")
    for _name in _MERGERS:
        _define_merge(_package, _name)
