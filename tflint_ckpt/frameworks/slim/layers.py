"""slim's layers. Each opens a variable scope, which also covers its normalizer and activation."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.shape import Shape
from tflint_ckpt.frameworks.base.collections import GLOBAL, MODEL, keys_of, penalizes
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.scopes import Getter, enter_scope
from tflint_ckpt.frameworks.base.surface.arguments import arrange, describe_unread
from tflint_ckpt.frameworks.base.tensors import Tensor, as_tensor
from tflint_ckpt.frameworks.base.variables import VariableSpec, VariableValue
from tflint_ckpt.frameworks.layers import elementwise, linear, weightless
from tflint_ckpt.frameworks.layers.building import (
    apply_optional,
    collect_updates,
    make_weights,
    output_tensor,
    weight_dtype,
)
from tflint_ckpt.frameworks.layers.conditions import is_given, unless
from tflint_ckpt.frameworks.layers.kind import HARMLESS, LayerCall, LayerKind, Weight
from tflint_ckpt.frameworks.slim.arg_scope import scoped, scoped_keywords
from tflint_ckpt.frameworks.slim.outputs import collect_named_outputs
from tflint_ckpt.frameworks.v1.get_variable import VariableRequest, shared_variable
from tflint_ckpt.interpreter.containers import Sequence
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import Signature
from tflint_ckpt.interpreter.values import NONE, TRUE, Const, Unknown, Value, is_none

models = Models("tf.contrib.layers")

_SLIM_NAMES = {
    "kernel": "weights",
    "bias": "biases",
    "depthwise_kernel": "depthwise_weights",
    "pointwise_kernel": "pointwise_weights",
}
_RECORDED = {"custom_getter", "partitioner", "collections", "dtype", "trainable"}
"""The arguments of `model_variable`, which every layer calls, that show in a checkpoint."""
_KERAS_ARGUMENTS = {
    "num_outputs": ("filters", "units"),
    "kernel_size": ("pool_size",),
    "stride": ("strides",),
    "rate": ("dilation_rate",),
    "vocab_size": ("input_dim",),
    "embed_dim": ("output_dim",),
    "channels_axis": ("axis",),
}


def _getter(*renamed: str) -> Getter:
    """It makes a model variable of whatever is asked for in the scope, and renames some."""

    def get(
        rt: Runtime, request: VariableRequest, proceed: Callable[[VariableRequest], Value]
    ) -> Value:
        head, slash, last = request.name.text.rpartition("/")
        text = head + slash + (_SLIM_NAMES[last] if last in renamed else last)
        spec = replace(request.spec, collections=(*request.spec.collections, GLOBAL, MODEL))
        return proceed(request._replace(name=request.name._replace(text=text), spec=spec))

    return get


@dataclass(frozen=True)
class _Function:
    """One of slim's layer functions."""

    scope: str
    """The default name of its scope."""
    signature: str
    """Its parameters after the input."""
    kind: Callable[[LayerCall], LayerKind]
    getter: Getter | None = None
    name_scope_only: bool = False
    derived: Callable[[LayerCall], Mapping[str, Value]] = field(default=lambda call: {})
    """Arguments of the kind that are computed from slim's."""

    def apply(self, rt: Runtime, inputs: Value, given: dict[str, Value]) -> Value:
        x, scope = as_tensor(rt, inputs), given["scope"]
        call = LayerCall(rt, _keras_arguments(rt, given), (x.shape,))
        kind = self.kind(call)
        call = replace(call, arguments={**call.arguments, **self.derived(call)}, rank=kind.rank)
        if self.name_scope_only:
            label = Name(self.scope) if is_none(scope) else Name.of(rt, scope)
            with default_graph(rt).naming(rt, label) as name:
                outputs = _compute(call, kind, x)
        else:
            with enter_scope(
                rt, scope, self.scope, parameter="scope", reuse=call["reuse"], getter=self.getter
            ) as sc:
                name, outputs = sc.name, _compute(call, kind, x)
        return collect_named_outputs(rt, call["outputs_collections"], name.value(), outputs)


def _keras_arguments(rt: Runtime, given: dict[str, Value]) -> dict[str, Value]:
    translated = {new: given[old] for old in given for new in _KERAS_ARGUMENTS.get(old, ())}
    normalized = is_given(given.get("normalizer_fn", NONE))
    use_bias = unless(rt, normalized, is_given(given.get("biases_initializer", NONE)))
    return given | translated | {"use_bias": use_bias}


def _compute(call: LayerCall, kind: LayerKind, x: Tensor) -> Value:
    rt, dtype = call.rt, kind.dtype or x.dtype

    def make(weight: Weight) -> Value:
        name = _SLIM_NAMES.get(weight.name, weight.name)
        group = name.rpartition("_")[2] if name.endswith("_weights") else name
        spec = VariableSpec(
            shape=weight.shape,
            dtype=weight_dtype(kind, dtype),
            trainable=weight.role is Role.WEIGHT and call["trainable"].truth(rt),
            collections=(GLOBAL, MODEL, *_collections(call, group)),
            role=weight.role,
        )
        if any(scoped_keywords(rt, each) & _RECORDED for each in ("model_variable", "variable")):
            rt.gap("what an `arg_scope` changes in the variables of a layer is not modelled")
        regularized = penalizes(call[f"{group}_regularizer"]) or penalizes(call["regularizer"])
        return shared_variable(rt, Name(name), spec, regularized=regularized)

    variables = make_weights(rt, kind.weights(call), make)
    outputs = output_tensor(rt, kind.output(call), dtype, x, variables.values())
    if kind is elementwise.BATCH_NORM:
        _update_statistics(call, x, variables)
    normalized = apply_optional(rt, call["normalizer_fn"], outputs, call["normalizer_params"])
    return apply_optional(rt, call["activation_fn"], normalized)


def _collections(call: LayerCall, group: str) -> tuple[str, ...]:
    keys = call["variables_collections"]
    if isinstance(keys, Dict):
        keys = keys.entries.own(group) or NONE
    return keys_of(call.rt, keys)


def _update_statistics(call: LayerCall, x: Tensor, variables: dict[str, Value]) -> None:
    rt, mean = call.rt, variables["moving_mean"]
    training = TRUE if isinstance(call["is_training"], Tensor) else call["is_training"]
    mode = Unknown() if isinstance(call["is_training"], Tensor) else training
    collect_updates(rt, keys_of(rt, call["updates_collections"]), mode, x, variables.values())

    def debias() -> None:
        # The scope is named after the whole name of the mean, and so repeats the present one.
        with enter_scope(rt, mean.name if isinstance(mean, VariableValue) else Unknown()):
            shape = as_tensor(rt, mean).shape
            for name, size in (("biased", shape), ("local_step", ())):
                spec = VariableSpec(shape=size, dtype=x.dtype, trainable=False, role=Role.OTHER)
                shared_variable(rt, name, spec)

    rt.when(call["zero_debias_moving_mean"], lambda: rt.when(training, debias))


def _define(function: _Function, *names: str, first: str = "inputs") -> None:
    signature = Signature.parse(f"{first} {function.signature}", HARMLESS)

    @scoped(models, *names)
    def layer(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        call = arrange(rt, f"{models.prefix}.{names[0]}", signature, args, kwargs)
        given = call.bound(signature)
        with rt.uncertain(describe_unread(names[0], call)) if call.unread else nullcontext():
            return function.apply(rt, given[first], given)


# Layers with a kernel

_NORMALIZER = "activation_fn normalizer_fn normalizer_params weights_initializer"
_CLOSING = "reuse variables_collections outputs_collections trainable=True"
_BIASES = f"weights_regularizer biases_initializer='zeros' biases_regularizer {_CLOSING} scope"
_WINDOW = "stride=1 padding='SAME' data_format"
_RENAME = _getter("kernel", "bias")


def _define_convolution(default_rank: int, *names: str) -> None:
    def kind(call: LayerCall) -> LayerKind:
        # The input decides the rank; the function's name only asserts it.
        size = call["kernel_size"]
        listed = len(size.content.items) if isinstance(size, Sequence) else 0
        rank = len(call.shape) - 2 if call.shape else listed or default_rank
        return linear.convolution(rank) if rank > 0 else _UNKNOWN_CONVOLUTION

    signature = f"num_outputs kernel_size {_WINDOW} rate=1 {_NORMALIZER} {_BIASES} conv_dims"
    _define(_Function("Conv", signature, kind, _RENAME), *names)


_UNKNOWN_CONVOLUTION = LayerKind(
    weights=lambda s: [Weight("kernel", None), Weight("bias", (s.dim("filters"),), s["use_bias"])],
    output=lambda call: None,
)


def _fixed(kind: LayerKind) -> Callable[[LayerCall], LayerKind]:
    return lambda call: kind


def _separable(call: LayerCall) -> LayerKind:
    if is_none(call["num_outputs"]):
        return linear.depthwise_convolution(2)
    return linear.separable_convolution(2)


_define(
    _Function(
        "fully_connected", f"num_outputs {_NORMALIZER} {_BIASES}", _fixed(linear.DENSE), _RENAME
    ),
    *("fully_connected", "linear", "relu", "relu6", "elu"),
)
_define_convolution(0, "convolution")
for _rank in (1, 2, 3):
    _define_convolution(_rank, f"convolution{_rank}d", f"conv{_rank}d")
for _rank in (2, 3):
    _define(
        _Function(
            f"Conv{_rank}d_transpose",
            f"num_outputs kernel_size {_WINDOW} {_NORMALIZER} {_BIASES}",
            _fixed(linear.transposed_convolution(_rank)),
            _RENAME,
        ),
        *(f"convolution{_rank}d_transpose", f"conv{_rank}d_transpose"),
    )
_define(
    _Function(
        "SeparableConv2d",
        f"""
        num_outputs kernel_size depth_multiplier=1 {_WINDOW} rate=1 {_NORMALIZER}
        pointwise_initializer {_BIASES}
        """,
        _separable,
        _getter("bias", "depthwise_kernel", "pointwise_kernel"),
    ),
    *("separable_convolution2d", "separable_conv2d"),
)
_define(
    _Function(
        "BiasAdd",
        f"activation_fn initializer regularizer {_CLOSING} data_format scope",
        _fixed(linear.BIAS),
    ),
    "bias_add",
)
_define(
    _Function(
        "EmbedSequence",
        "vocab_size embed_dim unique initializer regularizer trainable=True scope reuse",
        _fixed(linear.EMBEDDING),
    ),
    "embed_sequence",
    first="ids",
)


# Normalizations


def _channel_axis(call: LayerCall) -> dict[str, Value]:
    first = call.channels_first
    return {"axis": Unknown() if first is None else Const(1 if first else -1)}


def _trailing_axes(call: LayerCall) -> dict[str, Value]:
    start = (call.axes("begin_params_axis") or (None,))[0]
    if start is None or (start >= 0 and call.shape is None):
        return {"axis": Unknown()}
    return {"axis": lift(list(range(start, len(call.shape or ()) if start >= 0 else 0)))}


_AFFINE = "center=True scale=True"
_BETA_FIRST = _fixed(
    LayerKind(weights=lambda call: reversed(list(elementwise.LAYER_NORM.weights(call))))
)

_define(
    _Function(
        "BatchNorm",
        f"""
        decay center=True scale=False epsilon activation_fn param_initializers param_regularizers
        updates_collections='update_ops' is_training=True {_CLOSING} batch_weights fused
        data_format zero_debias_moving_mean=False scope renorm=False renorm_clipping renorm_decay
        adjustment
        """,
        _fixed(elementwise.BATCH_NORM),
        derived=_channel_axis,
    ),
    "batch_norm",
)
_define(
    _Function(
        "LayerNorm",
        f"{_AFFINE} activation_fn {_CLOSING} begin_norm_axis begin_params_axis=-1 scope",
        _BETA_FIRST,
        derived=_trailing_axes,
    ),
    "layer_norm",
)
_define(
    _Function(
        "InstanceNorm",
        f"{_AFFINE} epsilon activation_fn param_initializers {_CLOSING} data_format scope",
        _BETA_FIRST,
        derived=_channel_axis,
    ),
    "instance_norm",
)
_define(
    _Function(
        "GroupNorm",
        f"""
        groups channels_axis=-1 reduction_axes {_AFFINE} epsilon activation_fn param_initializers
        {_CLOSING} scope mean_close_to_zero
        """,
        _BETA_FIRST,
    ),
    "group_norm",
)


# Layers without weights


def _one_hot(call: LayerCall) -> Shape:
    return None if call.shape is None else (*call.shape, call.dim("num_classes"))


for _way in ("max", "avg"):
    for _rank in (2, 3):
        _define(
            _Function(
                f"{_way.title()}Pool{_rank}D",
                "kernel_size stride=2 padding='VALID' data_format outputs_collections scope",
                _fixed(weightless.pooling(_rank)),
                name_scope_only=True,
            ),
            f"{_way}_pool{_rank}d",
        )
_define(
    _Function(
        "Flatten", "outputs_collections scope", _fixed(weightless.FLATTEN), name_scope_only=True
    ),
    "flatten",
)
_define(
    _Function(
        "OneHotEncoding",
        "num_classes on_value off_value outputs_collections scope",
        _fixed(LayerKind(output=_one_hot, dtype="float32")),
        name_scope_only=True,
    ),
    "one_hot_encoding",
    first="labels",
)
_define(
    _Function(
        "Dropout",
        "keep_prob noise_shape is_training outputs_collections scope seed",
        _fixed(LayerKind()),
    ),
    "dropout",
)
_define(_Function("softmax", "scope", _fixed(LayerKind())), "softmax", first="logits")
_define(_Function("UnitNorm", "dim epsilon scope", _fixed(LayerKind())), "unit_norm")
