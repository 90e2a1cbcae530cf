"""ResNet: v1 normalizes after each convolution, and v2 before each unit."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass

from tflint_ckpt.core.shape import Dim
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.scopes import enter_scope
from tflint_ckpt.frameworks.base.tensors import as_tensor
from tflint_ckpt.frameworks.layers.building import as_keywords
from tflint_ckpt.frameworks.layers.conditions import is_given
from tflint_ckpt.frameworks.slim.arg_scope import scoped
from tflint_ckpt.frameworks.slim.nets.calls import (
    LINEAR,
    NETS,
    EndPoints,
    arg_scope,
    call,
    function,
)
from tflint_ckpt.frameworks.slim.outputs import collect_named_outputs
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.operators import binary, compare
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, TRUE, Const, Value, is_none, join, opaque
from tflint_ckpt.libraries.numpy.array_info import dim_value
from tflint_ckpt.libraries.stdlib.named_tuples import named_tuple

models = Models(NETS)

_UNITS = {50: (3, 4, 6, 3), 101: (3, 4, 23, 3), 152: (3, 8, 36, 3), 200: (3, 24, 36, 3)}
"""For each depth of network, the number of units in its four blocks."""
_BASE_DEPTHS = (64, 128, 256, 512)
_STRIDES = (2, 2, 2, 1)
_ROOT_STRIDE = Const(4)
_ONE = Const(1)
_WEIGHT_DECAY, _DECAY, _EPSILON = Const(0.0001), Const(0.997), Const(1e-5)


# What both versions share


@dataclass
class _BlockClassCache:
    block: Value | None = None


@models.provider("resnet_utils.Block")
def block_class(rt: Runtime) -> Value:
    classes = rt.state(_BlockClassCache)
    classes.block = classes.block or named_tuple(rt, Const("Block"), Const("scope unit_fn args"))
    return classes.block


@models.function(*(f"resnet_{module}.resnet_arg_scope" for module in ("utils", "v1", "v2")))
def resnet_arg_scope(
    rt: Runtime,
    weight_decay: Value = _WEIGHT_DECAY,
    batch_norm_decay: Value = _DECAY,
    batch_norm_epsilon: Value = _EPSILON,
    batch_norm_scale: Value = TRUE,
) -> Value:
    normalization = {
        "decay": batch_norm_decay,
        "epsilon": batch_norm_epsilon,
        "scale": batch_norm_scale,
        "updates_collections": "update_ops",
    }
    convolution = {
        "weights_regularizer": call(rt, "l2_regularizer", weight_decay),
        "activation_fn": function(rt, "tf.nn.relu"),
        "normalizer_fn": function(rt, "batch_norm"),
        "normalizer_params": normalization,
    }
    with (
        arg_scope(rt, "conv2d", **convolution),
        arg_scope(rt, "batch_norm", **normalization),
        arg_scope(rt, "max_pool2d", padding="SAME") as scope,
    ):
        return scope


@models.function("resnet_utils.subsample")
def subsample(rt: Runtime, inputs: Value, factor: Value, scope: Value = NONE) -> Value:
    if compare(rt, "eq", factor, _ONE).truth(rt):
        return inputs
    return call(rt, "max_pool2d", inputs, 1, stride=factor, scope=scope)


@models.function("resnet_utils.conv2d_same")
def conv2d_same(
    rt: Runtime,
    inputs: Value,
    num_outputs: Value,
    kernel_size: Value,
    stride: Value,
    rate: Value = _ONE,
    scope: Value = NONE,
) -> Value:
    """TensorFlow pads a strided one by hand, which moves its window but gives the same shape."""
    window = {"stride": stride, "rate": rate, "padding": "SAME"}
    return call(rt, "conv2d", inputs, num_outputs, kernel_size, scope=scope, **window)


class _Striding:
    """Units stride until the output stride is reached, and dilate instead from then on."""

    def __init__(self, target: Value) -> None:
        self.target = target
        self.total: Value = _ONE
        self.rate: Value = _ONE

    def window(self, rt: Runtime, stride: Value) -> tuple[Value, Value]:
        """The stride and rate of the next unit, which asks for `stride`."""
        if is_none(self.target):
            return stride, _ONE
        reached = compare(rt, "eq", self.total, self.target)

        def choose(dilating: Value, striding: Value) -> Value:
            truth = reached.truth(rt)
            chosen = join(dilating, striding) if truth is None else dilating if truth else striding
            return chosen.tagged(reached.origins)

        window = choose(_ONE, stride), choose(self.rate, _ONE)
        self.total = binary(rt, "mul", self.total, window[0])
        self.rate = binary(rt, "mul", self.rate, choose(stride, _ONE))
        return window


def _each(
    rt: Runtime, x: Value, parts: Value, apply: Callable[[Value, int, Value], Value]
) -> Value:
    """Pass `x` through blocks or units, which are numbered from 1."""
    items, rest, origins = parts.elements(rt)
    with rt.paths.depending(origins):
        for number, item in enumerate(items, 1):
            x = apply(x, number, item)
    if rest is None:
        return x
    rt.gap("the number of units in this ResNet is not known")
    return opaque(x, rest)


@scoped(models, "resnet_utils.stack_blocks_dense")
def stack_blocks_dense(
    rt: Runtime,
    net: Value,
    blocks: Value,
    output_stride: Value = NONE,
    outputs_collections: Value = NONE,
) -> Value:
    striding = _Striding(output_stride)

    def apply_block(x: Value, _: int, block: Value) -> Value:
        def apply_unit(x: Value, number: int, unit: Value) -> Value:
            keywords = as_keywords(rt, unit)
            stride, keywords["rate"] = striding.window(rt, keywords.get("stride", _ONE))
            if "stride" in keywords:
                keywords["stride"] = stride
            with enter_scope(rt, Name(f"unit_{number}")):
                return rt.invoke(block, "unit_fn", x, **keywords)

        with enter_scope(rt, rt.getattr(block, "scope"), "block") as opened:
            x = _each(rt, x, rt.getattr(block, "args"), apply_unit)
            return collect_named_outputs(rt, outputs_collections, opened.name.value(), x)

    return _each(rt, net, blocks, apply_block)


# What differs by version


@dataclass(frozen=True)
class _ResnetVersion:
    name: str
    preactivated: bool

    @property
    def module(self) -> str:
        return f"resnet_{self.name}"

    @property
    def unit(self) -> str:
        return f"nets.{self.module}.bottleneck"

    def _activate(self, rt: Runtime, x: Value, scope: str) -> Value:
        if not self.preactivated:
            return x
        return call(rt, "batch_norm", x, activation_fn=function(rt, "tf.nn.relu"), scope=scope)

    def bottleneck(
        self,
        rt: Runtime,
        inputs: Value,
        depth: Value,
        depth_bottleneck: Value,
        stride: Value,
        rate: Value = _ONE,
        outputs_collections: Value = NONE,
        scope: Value = NONE,
    ) -> Value:
        closing = LINEAR if self.preactivated else {"activation_fn": None}
        channels = dim_value((as_tensor(rt, inputs).shape or (Dim(),))[-1])
        with enter_scope(rt, scope, f"bottleneck_{self.name}") as opened:
            start = self._activate(rt, inputs, "preact")

            def keep() -> Value:
                return subsample(rt, inputs, stride, Const("shortcut"))

            def project() -> Value:
                return call(rt, "conv2d", start, depth, 1, stride, scope="shortcut", **closing)

            shortcut = rt.when(compare(rt, "eq", depth, channels), keep, project)
            x = call(rt, "conv2d", start, depth_bottleneck, 1, stride=1, scope="conv1")
            x = conv2d_same(rt, x, depth_bottleneck, Const(3), stride, rate, Const("conv2"))
            x = call(rt, "conv2d", x, depth, 1, stride=1, scope="conv3", **closing)
            x = binary(rt, "add", shortcut, x)
            x = x if self.preactivated else call(rt, "tf.nn.relu", x)
            return collect_named_outputs(rt, outputs_collections, opened.name.value(), x)

    def block(
        self, rt: Runtime, scope: Value, base_depth: Value, num_units: Value, stride: Value
    ) -> Value:
        """Only the last unit of a block strides."""
        depths = {"depth": binary(rt, "mul", base_depth, Const(4)), "depth_bottleneck": base_depth}
        leading, last = (List([lift(depths | {"stride": step})]) for step in (_ONE, stride))
        repeated = binary(rt, "mul", leading, binary(rt, "sub", num_units, _ONE))
        units = binary(rt, "add", repeated, last)
        return rt.call(block_class(rt), scope, function(rt, self.unit), units)

    def _root(self, rt: Runtime, x: Value, output_stride: Value) -> Value:
        """The output of the first two layers, and the stride that is left for the blocks."""
        with arg_scope(rt, "conv2d", **LINEAR) if self.preactivated else nullcontext():
            x = conv2d_same(rt, x, Const(64), Const(7), Const(2), scope=Const("conv1"))
        x = call(rt, "max_pool2d", x, 3, stride=2, scope="pool1")
        if not is_none(output_stride):
            output_stride = binary(rt, "truediv", output_stride, _ROOT_STRIDE)
        return Tuple((x, output_stride))

    def network(
        self,
        rt: Runtime,
        inputs: Value,
        blocks: Value,
        num_classes: Value = NONE,
        is_training: Value = TRUE,
        global_pool: Value = TRUE,
        output_stride: Value = NONE,
        include_root_block: Value = TRUE,
        reuse: Value = NONE,
        scope: Value = NONE,
    ) -> Value:
        stack = "nets.resnet_utils.stack_blocks_dense"
        with enter_scope(rt, scope, self.module, reuse=reuse) as opened:
            collection = EndPoints(rt, opened.original_name_scope(rt))
            with (
                collection.collecting("conv2d", self.unit, stack),
                arg_scope(rt, "batch_norm", is_training=is_training),
            ):
                x, stride = (
                    rt.when(
                        include_root_block,
                        lambda: self._root(rt, inputs, output_stride),
                        lambda: Tuple((inputs, output_stride)),
                    )
                    .elements(rt)
                    .items
                )
                x = self._activate(rt, call(rt, stack, x, blocks, stride), "postnorm")
                return _head(rt, x, collection, global_pool, num_classes)


def _head(rt: Runtime, x: Value, collection: EndPoints, pooled: Value, classes: Value) -> Value:
    def pool() -> Value:
        return call(rt, "tf.reduce_mean", x, [1, 2], name="pool5", keepdims=True)

    def classify() -> Value:
        logits = call(rt, "conv2d", features, classes, 1, scope="logits", **LINEAR)
        end_points = collection.as_dict()
        predictions = call(rt, "softmax", logits, scope="predictions")
        end_points.set_item(rt, Const("predictions"), predictions)
        return Tuple((logits, end_points))

    features = rt.when(pooled, pool, lambda: x)
    return rt.when(is_given(classes), classify, lambda: Tuple((features, collection.as_dict())))


def _define_network(version: _ResnetVersion, name: str, units: tuple[int, ...]) -> None:
    default_scope = Const(name)

    @models.function(f"{version.module}.{name}")
    def build(
        rt: Runtime,
        inputs: Value,
        num_classes: Value = NONE,
        is_training: Value = TRUE,
        global_pool: Value = TRUE,
        output_stride: Value = NONE,
        reuse: Value = NONE,
        scope: Value = default_scope,
    ) -> Value:
        blocks = List(
            version.block(rt, Const(f"block{number}"), *map(Const, sizes))
            for number, sizes in enumerate(zip(_BASE_DEPTHS, units, _STRIDES, strict=True), 1)
        )
        options = (num_classes, is_training, global_pool, output_stride)
        return version.network(rt, inputs, blocks, *options, reuse=reuse, scope=scope)


def _define(version: _ResnetVersion) -> None:
    module = version.module
    scoped(models, f"{module}.bottleneck")(version.bottleneck)
    models.function(f"{module}.{module}_block")(version.block)
    models.function(f"{module}.{module}")(version.network)
    models.define(224, f"{module}.{module}.default_image_size")
    models.alias(f"{NETS}.resnet_utils", f"{NETS}.{module}.resnet_utils")
    for depth, units in _UNITS.items():
        _define_network(version, f"{module}_{depth}", units)


_define(_ResnetVersion("v1", preactivated=False))
_define(_ResnetVersion("v2", preactivated=True))
