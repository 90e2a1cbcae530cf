"""Dense layers, convolutions and embeddings."""

from collections.abc import Iterator
from dataclasses import replace

from tflint_ckpt.core.shape import Dim, Dims, Shape, product
from tflint_ckpt.frameworks.layers.conditions import unless
from tflint_ckpt.frameworks.layers.kind import LayerCall, LayerKind, Weight, with_origins
from tflint_ckpt.interpreter.values import TRUE, is_none

_TAIL = """
    kernel_initializer bias_initializer kernel_regularizer bias_regularizer activity_regularizer
    kernel_constraint bias_constraint
"""
_WINDOW = "kernel_size strides=1 padding='valid'"


def _bias(call: LayerCall, size: Dim) -> Weight:
    return Weight("bias", (size,), call["use_bias"])


def _dense_weights(call: LayerCall) -> Iterator[Weight]:
    yield Weight("kernel", (call.size(-1), call.dim("units")))
    yield _bias(call, call.dim("units"))


DENSE = LayerKind(
    f"units activation use_bias=True {_TAIL}",
    _dense_weights,
    lambda call: call.shape and (*call.shape[:-1], call.dim("units")),
    width="units",
)

TERNARY_DENSE = replace(DENSE, signature=f"units threshold activation use_bias=True {_TAIL}")


def _table(call: LayerCall) -> Weight:
    return Weight("embeddings", (call.dim("input_dim"), call.dim("output_dim")))


def _both_tables(call: LayerCall) -> Iterator[Weight]:
    yield _table(call)
    untied = unless(call.rt, call["tie_weights"], TRUE)
    yield Weight("reverse_embeddings", (call.dim("output_dim"), call.dim("input_dim")), untied)


EMBEDDING = LayerKind(
    """
    input_dim output_dim embeddings_initializer embeddings_regularizer activity_regularizer
    embeddings_constraint mask_zero input_length sparse
    """,
    lambda call: [_table(call)],
    lambda call: None if call.shape is None else (*call.shape, call.dim("output_dim")),
    dtype="float32",
    width="output_dim",
)
REVERSIBLE_EMBEDDING = replace(
    EMBEDDING,
    signature="input_dim output_dim tie_weights=True mask_zero reverse_dtype logit_soft_cap",
    weights=_both_tables,
    width=None,
)

BIAS = LayerKind(weights=lambda call: [Weight("bias", (call.channels,))])


def _extents(call: LayerCall, window: str) -> Dims:
    """The sizes of a window after dilation."""
    pairs = zip(call.dims(window), call.dims("dilation_rate", 1), strict=True)
    return tuple((size - 1) * rate + 1 for size, rate in pairs)


def slide(call: LayerCall, window: str = "kernel_size") -> Dims:
    """The spatial sizes after a window has slid over them. Without strides it does not overlap."""
    padding, origins = call.word("padding"), call["padding"].origins
    strides = call.dims(window if is_none(call["strides"]) else "strides")

    def after(size: Dim, extent: Dim, stride: Dim) -> Dim:
        if padding in ("same", "causal"):
            return size.ceil_div(stride)
        if padding == "valid" and size.size and size == extent:
            # Global pooling, whose result does not depend on the size.
            return Dim(1)
        return (size - extent + 1).ceil_div(stride) if padding == "valid" else Dim()

    sizes = map(after, call.spatial, _extents(call, window), strides)
    return tuple(with_origins(size, origins) for size in sizes)


def _transposed_sizes(call: LayerCall) -> Dims:
    """The spatial sizes after a transposed convolution."""
    padding = call.word("padding")
    padded = not is_none(call["output_padding"])

    def after(size: Dim, extent: Dim, stride: Dim, extra: Dim) -> Dim:
        if padding not in ("same", "valid"):
            return Dim()
        if padded:
            border = extent // 2 * 2 if padding == "same" else 0
            return (size - 1) * stride + extent - border + extra
        return size * stride + (0 if padding == "same" else (extent - stride).combine(0, max))

    extents, extras = _extents(call, "kernel_size"), call.dims("output_padding")
    return tuple(map(after, call.spatial, extents, call.dims("strides"), extras))


def _convolved(call: LayerCall) -> Shape:
    return call.image(slide(call), call.dim("filters"))


def convolution(rank: int) -> LayerKind:
    def weights(call: LayerCall) -> Iterator[Weight]:
        depth, filters = call.channels // call.dim("groups", 1), call.dim("filters")
        yield Weight("kernel", (*call.dims("kernel_size"), depth, filters))
        yield _bias(call, filters)

    signature = f"""
        filters {_WINDOW} data_format dilation_rate=1 activation use_bias=True {_TAIL} groups
    """
    return LayerKind(signature, weights, _convolved, rank)


def transposed_convolution(rank: int) -> LayerKind:
    def weights(call: LayerCall) -> Iterator[Weight]:
        yield Weight("kernel", (*call.dims("kernel_size"), call.dim("filters"), call.channels))
        yield _bias(call, call.dim("filters"))

    return LayerKind(
        f"""
        filters {_WINDOW} output_padding data_format dilation_rate=1 activation use_bias=True
        {_TAIL}
        """,
        weights,
        lambda call: call.image(_transposed_sizes(call), call.dim("filters")),
        rank,
    )


def locally_connected(rank: int) -> LayerKind:
    """Only the default `implementation`, since the others lay the kernel out differently."""

    def weights(call: LayerCall) -> Iterator[Weight]:
        places, filters = slide(call), call.dim("filters")
        patch = product(call.dims("kernel_size")) * call.channels
        yield Weight("kernel", (product(places), patch, filters))
        yield Weight("bias", (*places, filters), call["use_bias"])

    signature = f"filters {_WINDOW} data_format activation use_bias=True {_TAIL}"
    return LayerKind(signature, weights, _convolved, rank)


def _depthwise_kernel(call: LayerCall) -> Weight:
    shape = (*call.dims("kernel_size"), call.channels, call.dim("depth_multiplier"))
    return Weight("depthwise_kernel", shape)


def _multiplied(call: LayerCall) -> Dim:
    return call.channels * call.dim("depth_multiplier")


def depthwise_convolution(rank: int) -> LayerKind:
    return LayerKind(
        f"{_WINDOW} depth_multiplier=1 data_format activation use_bias=True dilation_rate=1",
        lambda call: [_depthwise_kernel(call), _bias(call, _multiplied(call))],
        lambda call: call.image(slide(call), _multiplied(call)),
        rank,
    )


def separable_convolution(rank: int) -> LayerKind:
    def weights(call: LayerCall) -> Iterator[Weight]:
        filters = call.dim("filters")
        yield _depthwise_kernel(call)
        yield Weight("pointwise_kernel", (*(Dim(1),) * rank, _multiplied(call), filters))
        yield _bias(call, filters)

    signature = f"""
        filters {_WINDOW} data_format dilation_rate=1 depth_multiplier=1 activation use_bias=True
        depthwise_initializer pointwise_initializer bias_initializer depthwise_regularizer
        pointwise_regularizer bias_regularizer activity_regularizer depthwise_constraint
        pointwise_constraint bias_constraint
    """
    return LayerKind(signature, weights, _convolved, rank)
