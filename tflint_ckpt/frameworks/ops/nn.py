"""`tf.nn`: convolutions, pooling, normalization, activations and their losses."""

from collections.abc import Sequence

from tflint_ckpt.core.identity import derive
from tflint_ckpt.core.shape import Dim, Dims
from tflint_ckpt.frameworks.base.tensors import static
from tflint_ckpt.frameworks.ops.table import OpCall, Ops, Result, Rule, same, scalar
from tflint_ckpt.interpreter.containers import Sequence as Members
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import Value
from tflint_ckpt.libraries.numpy import array_info, shapes
from tflint_ckpt.libraries.numpy.array_info import as_shape

models = Ops("tf")
op, rule = models.op, models.rule

for _name in ("relu", "relu6", "elu", "selu", "softsign"):
    op(f"nn.{_name}", "+features", same)
op("nn.softplus math.softplus", "+features", same)
op("nn.swish nn.silu", "+features beta", same, "")
op("nn.gelu", "+features approximate", same, "Gelu/")
op("nn.leaky_relu", "+features +alpha", same)
op("nn.softmax math.softmax", "+logits axis|dim", same)
op("nn.log_softmax math.log_softmax", "+logits axis|dim", same)
op("nn.bias_add", "+value +bias data_format", same)
op("nn.dropout", "+x keep_prob noise_shape seed name rate", same, "dropout/")
op(
    "nn.l2_normalize math.l2_normalize linalg.l2_normalize",
    "+x axis|dim epsilon",
    same,
    "l2_normalize",
)
op("nn.lrn nn.local_response_normalization", "+input depth_radius bias alpha beta", same, "LRN")
op("nn.l2_loss", "+t", scalar)
op("nn.zero_fraction math.zero_fraction", "value", scalar, "zero_fraction/", "float32")
op(
    "nn.in_top_k math.in_top_k",
    "predictions targets k",
    lambda c: c.dims("predictions", 2)[:1],
    "in_top_k/",
    "bool",
)
op(
    "nn.batch_normalization",
    "+x +mean +variance +offset +scale variance_epsilon",
    same,
    "batchnorm/",
)
op(
    "nn.batch_norm_with_global_normalization",
    "+t +m +v +beta +gamma variance_epsilon scale_after_normalization",
    same,
    "batchnorm/",
)


def _affine(call: OpCall) -> Result:
    return (call.dims("x", 2)[0], call.dims("weights", 2)[1])


op("nn.xw_plus_b", "+x +weights +biases", _affine, "xw_plus_b")
op("nn.relu_layer", "+x +weights +biases", _affine, "relu_layer")


@rule("nn.crelu", "+features name axis", "CRelu/")
def crelu(call: OpCall) -> Result:
    dims = call.dims("features")
    return shapes.concat([dims, dims], call.integer("axis", -1))


def windowed(size: Dim, window: Dim, stride: Dim, padding: str, rate: Dim | int = 1) -> Dim:
    """How many positions a window takes along one axis."""
    if padding.upper() == "VALID":
        size -= (window - 1) * rate
    elif padding.upper() != "SAME":
        return Dim(None, size.origins)
    return size if stride == Dim(1) else size.ceil_div(stride)


def _channels_first(call: OpCall) -> bool:
    return call.text("data_format", "NHWC").startswith("NC")


def _spatial(call: OpCall, parameter: str, count: int) -> Dims:
    """One number for each spatial axis, from an argument that may also cover the other two."""
    sizes = as_shape(call.rt, call[parameter]) if call.has(parameter) else (Dim(1),)
    if sizes is not None and len(sizes) == count + 2:
        return sizes[2:] if _channels_first(call) else sizes[1:-1]
    if sizes and len(sizes) in (1, count):
        return sizes * (count // len(sizes))
    return tuple(Dim(None, call[parameter].origins) for _ in range(count))


def _slide(call: OpCall, window: Sequence[Dim], depth: Dim | None = None) -> Dims:
    """The shape after sliding a window over the first operand. `depth` replaces its channels."""
    count = len(window)
    try:
        first = _channels_first(call)
    except NotKnown:
        return shapes.unknown_dims(count + 2)
    batch, *sizes = shapes.with_rank(call.first.shape, count + 2)
    channels = sizes.pop(0 if first else -1)
    padding = call["padding"].text(call.rt)
    axes = zip(
        sizes, window, _spatial(call, "strides", count), _spatial(call, "rate", count), strict=True
    )
    result = [windowed(size, width, stride, padding, rate) for size, width, stride, rate in axes]
    return (batch, depth or channels, *result) if first else (batch, *result, depth or channels)


def _convolution(count: int | None) -> Rule:
    def convolve(call: OpCall) -> Result:
        rank = count + 2 if count else len(call.shape("filter") or shapes.ranked(call.first.shape))
        kernel = call.dims("filter", max(rank, 2))
        return _slide(call, kernel[:-2], kernel[-1])

    return convolve


_OPERANDS = "+input|value +filter|filters"
_RATE = "rate|dilations|dilation_rate"
op(
    "nn.conv1d",
    f"{_OPERANDS} strides|stride padding use_cudnn_on_gpu data_format name {_RATE}",
    _convolution(1),
    "conv1d/",
)
op(
    "nn.conv2d",
    f"{_OPERANDS} strides padding use_cudnn_on_gpu data_format {_RATE}",
    _convolution(2),
    "Conv2D",
)
op("nn.conv3d", f"{_OPERANDS} strides padding data_format {_RATE}", _convolution(3), "Conv3D")
op("nn.atrous_conv2d", f"{_OPERANDS} rate padding", _convolution(2), "convolution/")
op(
    "nn.convolution",
    f"{_OPERANDS} padding strides {_RATE} name data_format",
    _convolution(None),
    "convolution/",
)


@rule(
    "nn.depthwise_conv2d nn.depthwise_conv2d_native",
    f"{_OPERANDS} strides padding {_RATE} name data_format",
    "depthwise/",
)
def depthwise_conv2d(call: OpCall) -> Result:
    *window, channels, multiplier = call.dims("filter", 4)
    return _slide(call, window, channels * multiplier)


@rule(
    "nn.separable_conv2d",
    f"+input +depthwise_filter +pointwise_filter strides padding {_RATE} name data_format",
    "separable_conv2d",
)
def separable_conv2d(call: OpCall) -> Result:
    return _slide(call, call.dims("depthwise_filter", 4)[:2], call.dims("pointwise_filter", 4)[3])


def _transposed(count: int) -> Rule:
    def convolve(call: OpCall) -> Result:
        dims, axis = call.sizes("output_shape", count + 2), 1 if _channels_first(call) else -1
        stated = dims[axis] if dims[axis].size != -1 else Dim()
        return shapes.replaced(
            dims, axis, shapes.merge_dims(stated, call.dims("filter", count + 2)[-2])
        )

    return convolve


for _count in (1, 2, 3):
    _name = f"conv{_count}d_transpose"
    op(
        f"nn.{_name}",
        f"{_OPERANDS} output_shape strides padding data_format",
        _transposed(_count),
        _name,
    )
op(
    "nn.atrous_conv2d_transpose",
    f"{_OPERANDS} output_shape rate padding",
    _transposed(2),
    "atrous_conv2d_transpose/",
)


def _pooling(count: int) -> Rule:
    def pool(call: OpCall) -> Result:
        # A window may span channels too.
        sizes = as_shape(call.rt, call["ksize"]) or ()
        spans = len(sizes) == count + 2 and sizes[1 if _channels_first(call) else -1].size != 1
        return _slide(call, _spatial(call, "ksize", count), Dim() if spans else None)

    return pool


_POOLING = "+value|input ksize strides padding data_format"
for _kind in ("max", "avg"):
    op(f"nn.{_kind}_pool", _POOLING, _pooling(2))
    op(f"nn.{_kind}_pool1d", _POOLING, _pooling(1), f"{_kind.title()}Pool1d/")
    op(f"nn.{_kind}_pool2d", _POOLING, _pooling(2), "MaxPool2d" if _kind == "max" else "AvgPool")
    op(f"nn.{_kind}_pool3d", _POOLING, _pooling(3), f"{_kind.title()}Pool3D")


@rule("nn.pool", f"+input window_shape pooling_type padding {_RATE} strides name data_format", "")
def pool(call: OpCall) -> Result:
    return _slide(call, call.sizes("window_shape"))


@rule("nn.max_pool_with_argmax", "+input ksize strides padding")
def max_pool_with_argmax(call: OpCall) -> Result:
    shape = _pooling(2)(call)
    assert isinstance(shape, tuple)
    return Tuple([call.output(shape), call.output(shape, "int64", index=1)])


@rule(
    "extract_image_patches image.extract_image_patches image.extract_patches",
    "+images ksizes|sizes strides rate|rates padding",
)
def extract_image_patches(call: OpCall) -> Result:
    height, width = _spatial(call, "ksizes", 2)
    return _slide(call, (height, width), height * width * call.dims("images", 4)[3])


@rule("nn.embedding_lookup", "+params ids partition_strategy", "embedding_lookup/")
def embedding_lookup(call: OpCall) -> Result:
    ids, table = call.dims("ids"), call["params"]
    if isinstance(table, Members) or call.shape("params") is not None:
        return ids + _row(call)
    # A table from a file is taken for a matrix. Since that proves nothing, no size is a number.
    measures = (*(dim.measure for dim in ids), identify(call.rt, table))
    return tuple(Dim(None, table.origins, derive("looked up", each)) for each in measures)


@rule(
    "nn.embedding_lookup_sparse",
    "+params sp_ids sp_weights partition_strategy",
    "embedding_lookup_sparse/",
)
def embedding_lookup_sparse(call: OpCall) -> Result:
    return (Dim(), *_row(call))


def _row(call: OpCall) -> Dims:
    """A list of tables is one table in shards."""
    table = call["params"]
    if isinstance(table, Members) and table.content.all:
        table = table.content.all[0]
    return shapes.ranked(static(call.rt, table).shape)[1:]


@rule("nn.moments", "+x axes shift name keepdims|keep_dims", "moments/")
def moments(call: OpCall) -> Result:
    keep = call["keepdims"].truth(call.rt)
    try:
        shape = array_info.fold(
            None, call.first, call.axes("axes"), keep=call.flag("keepdims")
        ).shape
    except NotKnown:
        shape = None
    parts = {True: ("mean", "variance"), False: ("Squeeze", "Squeeze_1"), None: ("", "")}[keep]
    return Tuple(call.output(shape, part=part) for part in parts)


@rule(
    "nn.fused_batch_norm",
    "+x +scale +offset mean variance epsilon data_format is_training",
    "FusedBatchNormV3",
)
def fused_batch_norm(call: OpCall) -> Result:
    results = (call.dims("x", 4), call.dims("scale", 1), call.dims("scale", 1))
    return Tuple(call.output(shape, index=index) for index, shape in enumerate(results))


class _TopK(Tuple):
    def attribute(self, rt: Runtime, name: str) -> Value | None:
        fields = dict(zip(("values", "indices"), self.content.items, strict=False))
        return fields.get(name) or super().attribute(rt, name)


@rule("nn.top_k math.top_k", "+input k sorted", "TopKV2")
def top_k(call: OpCall) -> Result:
    dims = call.first.shape
    shape = (*dims[:-1], call.size("k", 1)) if dims else None
    return _TopK([call.output(shape), call.output(shape, "int32", index=1)])


def _per_example(call: OpCall) -> Result:
    return shapes.reduced(call.dims("logits"), [call.integer("axis", -1)])


def _per_logit(call: OpCall) -> Result:
    return shapes.merge(call.shape("logits"), call.shape("labels"))


# Before TensorFlow 1.0 the logits came first; from then on both must be passed by keyword.
op(
    "nn.softmax_cross_entropy_with_logits",
    "+logits labels axis|dim",
    _per_example,
    "softmax_cross_entropy_with_logits_sg/",
)
op(
    "nn.softmax_cross_entropy_with_logits_v2",
    "+labels +logits axis|dim",
    _per_example,
    "softmax_cross_entropy_with_logits/",
)
op(
    "nn.sparse_softmax_cross_entropy_with_logits",
    "+logits labels",
    _per_example,
    "SparseSoftmaxCrossEntropyWithLogits/",
)
op("nn.sigmoid_cross_entropy_with_logits", "+logits +labels|targets", _per_logit, "logistic_loss")
op(
    "nn.weighted_cross_entropy_with_logits",
    "+labels|targets +logits pos_weight",
    _per_logit,
    "logistic_loss",
)
op(
    "nn.ctc_loss",
    "labels +inputs|logits sequence_length",
    lambda c: c.dims("sequence_length", 1),
    "CTCLoss",
)

_SAMPLED = "+weights +biases labels +inputs num_sampled num_classes"
for _name in ("nce_loss", "sampled_softmax_loss"):
    op(f"nn.{_name}", _SAMPLED, lambda c: c.dims("inputs", 2)[:1], f"{_name}/")
