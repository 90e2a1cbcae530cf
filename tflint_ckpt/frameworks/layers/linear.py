"""Dense layers, convolutions and embeddings."""

from collections.abc import Iterator
from dataclasses import replace

from tflint_ckpt.core.shape import Dim, Dims, Shape, product
from tflint_ckpt.frameworks.layers.conditions import unless
from tflint_ckpt.frameworks.layers.kind import Kind, Setup, Weight, depending
from tflint_ckpt.interpreter.values import TRUE, is_none

_TAIL = """
    kernel_initializer bias_initializer kernel_regularizer bias_regularizer activity_regularizer
    kernel_constraint bias_constraint
"""
_WINDOW = "kernel_size strides=1 padding='valid'"


def _bias(setup: Setup, size: Dim) -> Weight:
    return Weight("bias", (size,), setup["use_bias"])


def _dense_weights(setup: Setup) -> Iterator[Weight]:
    yield Weight("kernel", (setup.size(-1), setup.dim("units")))
    yield _bias(setup, setup.dim("units"))


DENSE = Kind(
    f"units activation use_bias=True {_TAIL}",
    _dense_weights,
    lambda setup: setup.shape and (*setup.shape[:-1], setup.dim("units")),
)

TERNARY_DENSE = replace(DENSE, signature=f"units threshold activation use_bias=True {_TAIL}")


def _table(setup: Setup) -> Weight:
    return Weight("embeddings", (setup.dim("input_dim"), setup.dim("output_dim")))


def _both_tables(setup: Setup) -> Iterator[Weight]:
    yield _table(setup)
    untied = unless(setup.rt, setup["tie_weights"], TRUE)
    yield Weight("reverse_embeddings", (setup.dim("output_dim"), setup.dim("input_dim")), untied)


EMBEDDING = Kind(
    """
    input_dim output_dim embeddings_initializer embeddings_regularizer activity_regularizer
    embeddings_constraint mask_zero input_length sparse
    """,
    lambda setup: [_table(setup)],
    lambda setup: None if setup.shape is None else (*setup.shape, setup.dim("output_dim")),
    dtype="float32",
)
REVERSIBLE_EMBEDDING = replace(
    EMBEDDING,
    signature="input_dim output_dim tie_weights=True mask_zero reverse_dtype logit_soft_cap",
    weights=_both_tables,
)

BIAS = Kind(weights=lambda setup: [Weight("bias", (setup.channels,))])


def _extents(setup: Setup, window: str) -> Dims:
    """The sizes of a window after dilation."""
    pairs = zip(setup.dims(window), setup.dims("dilation_rate", 1), strict=True)
    return tuple((size - 1) * rate + 1 for size, rate in pairs)


def slide(setup: Setup, window: str = "kernel_size") -> Dims:
    """The spatial sizes after a window has slid over them. Without strides it does not overlap."""
    padding, origins = setup.word("padding"), setup["padding"].origins
    strides = setup.dims(window if is_none(setup["strides"]) else "strides")

    def after(size: Dim, extent: Dim, stride: Dim) -> Dim:
        if padding in ("same", "causal"):
            return size.ceil_div(stride)
        if padding == "valid" and size.size and size == extent:
            # Global pooling, whose result does not depend on the size.
            return Dim(1)
        return (size - extent + 1).ceil_div(stride) if padding == "valid" else Dim()

    sizes = map(after, setup.spatial, _extents(setup, window), strides)
    return tuple(depending(size, origins) for size in sizes)


def _spread(setup: Setup) -> Dims:
    """The spatial sizes after a transposed convolution."""
    padding = setup.word("padding")
    padded = not is_none(setup["output_padding"])

    def after(size: Dim, extent: Dim, stride: Dim, extra: Dim) -> Dim:
        if padding not in ("same", "valid"):
            return Dim()
        if padded:
            border = extent // 2 * 2 if padding == "same" else 0
            return (size - 1) * stride + extent - border + extra
        return size * stride + (0 if padding == "same" else (extent - stride).combine(0, max))

    extents, extras = _extents(setup, "kernel_size"), setup.dims("output_padding")
    return tuple(map(after, setup.spatial, extents, setup.dims("strides"), extras))


def _convolved(setup: Setup) -> Shape:
    return setup.image(slide(setup), setup.dim("filters"))


def convolution(rank: int) -> Kind:
    def weights(setup: Setup) -> Iterator[Weight]:
        depth, filters = setup.channels // setup.dim("groups", 1), setup.dim("filters")
        yield Weight("kernel", (*setup.dims("kernel_size"), depth, filters))
        yield _bias(setup, filters)

    signature = f"""
        filters {_WINDOW} data_format dilation_rate=1 activation use_bias=True {_TAIL} groups
    """
    return Kind(signature, weights, _convolved, rank)


def transposed_convolution(rank: int) -> Kind:
    def weights(setup: Setup) -> Iterator[Weight]:
        yield Weight("kernel", (*setup.dims("kernel_size"), setup.dim("filters"), setup.channels))
        yield _bias(setup, setup.dim("filters"))

    return Kind(
        f"""
        filters {_WINDOW} output_padding data_format dilation_rate=1 activation use_bias=True
        {_TAIL}
        """,
        weights,
        lambda setup: setup.image(_spread(setup), setup.dim("filters")),
        rank,
    )


def locally_connected(rank: int) -> Kind:
    """Only the default `implementation`, since the others lay the kernel out differently."""

    def weights(setup: Setup) -> Iterator[Weight]:
        places, filters = slide(setup), setup.dim("filters")
        patch = product(setup.dims("kernel_size")) * setup.channels
        yield Weight("kernel", (product(places), patch, filters))
        yield Weight("bias", (*places, filters), setup["use_bias"])

    signature = f"filters {_WINDOW} data_format activation use_bias=True {_TAIL}"
    return Kind(signature, weights, _convolved, rank)


def _depthwise_kernel(setup: Setup) -> Weight:
    shape = (*setup.dims("kernel_size"), setup.channels, setup.dim("depth_multiplier"))
    return Weight("depthwise_kernel", shape)


def _multiplied(setup: Setup) -> Dim:
    return setup.channels * setup.dim("depth_multiplier")


def depthwise_convolution(rank: int) -> Kind:
    return Kind(
        f"{_WINDOW} depth_multiplier=1 data_format activation use_bias=True dilation_rate=1",
        lambda setup: [_depthwise_kernel(setup), _bias(setup, _multiplied(setup))],
        lambda setup: setup.image(slide(setup), _multiplied(setup)),
        rank,
    )


def separable_convolution(rank: int) -> Kind:
    def weights(setup: Setup) -> Iterator[Weight]:
        filters = setup.dim("filters")
        yield _depthwise_kernel(setup)
        yield Weight("pointwise_kernel", (*(Dim(1),) * rank, _multiplied(setup), filters))
        yield _bias(setup, filters)

    signature = f"""
        filters {_WINDOW} data_format dilation_rate=1 depth_multiplier=1 activation use_bias=True
        depthwise_initializer pointwise_initializer bias_initializer depthwise_regularizer
        pointwise_regularizer bias_regularizer activity_regularizer depthwise_constraint
        pointwise_constraint bias_constraint
    """
    return Kind(signature, weights, _convolved, rank)
