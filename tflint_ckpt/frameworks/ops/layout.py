"""Ops that rearrange elements: reshaping, joining, splitting and picking."""

from dataclasses import replace

from tflint_ckpt.core.shape import Dim, Dims, Shape, product
from tflint_ckpt.frameworks.base.tensors import broadcast, common_dtype, static
from tflint_ckpt.frameworks.ops.table import OpCall, Ops, Result, Rule, same, vector
from tflint_ckpt.interpreter.containers import Sequence, Slice, Tuple
from tflint_ckpt.interpreter.limits import ITEMS
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import Const
from tflint_ckpt.libraries.numpy import array_info, shapes
from tflint_ckpt.libraries.numpy.array_info import ArrayInfo, as_shape, dim_value
from tflint_ckpt.libraries.numpy.indexing import subscript

models = Ops("tf")
op, rule = models.op, models.rule

op("reverse reverse_v2", "+tensor axis", same, "ReverseV2")
op("reverse_sequence", "+input seq_lengths seq_axis batch_axis", same)
op("roll", "+input shift axis", same)
op("sort", "+values axis direction", same, "sort/")
op("argsort", "values axis direction stable", same, "argsort/", "int32")
op("broadcast_to", "+input shape", lambda c: c.sizes("shape"))
op("scatter_nd", "indices +updates shape", lambda c: c.sizes("shape"))
op(
    "transpose",
    "+a perm name conjugate",
    lambda c: shapes.transpose(c.shape("a"), c.axes("perm")),
    "transpose",
)
op(
    "sparse_tensor_to_dense sparse.to_dense",
    "+sp_input default_value validate_indices",
    same,
    "SparseToDense",
)
op(
    "sparse_to_dense",
    "sparse_indices output_shape +sparse_values default_value validate_indices",
    lambda c: c.sizes("output_shape"),
)
op("bincount math.bincount", "arr weights minlength maxlength dtype", vector, "bincount/", "int32")


@rule("reshape manip.reshape", "+tensor shape")
def reshape(call: OpCall) -> Result:
    return call.first.reshaped(shapes.reshape(call.first.shape, call.sizes("shape")))


@rule("pad", "+tensor paddings mode name constant_values")
def pad(call: OpCall) -> Result:
    if call.has("mode") and call["mode"].text(call.rt).upper() != "CONSTANT":
        call.label = "MirrorPad"
    elif call["constant_values"].truth(call.rt):
        call.label = "PadV2"
    return array_info.padded(call.rt, call.first.shape, call["paddings"])


@rule("expand_dims", "+input axis|dim")
def expand_dims(call: OpCall) -> Result:
    axis, *others = array_info.as_ints(call.rt, call["axis"]) or [0, 0]
    return (
        None if others else call.first.reshaped(shapes.inserted(call.dims("input"), axis, Dim(1)))
    )


@rule("squeeze", "+input axis|squeeze_dims")
def squeeze(call: OpCall) -> Result:
    return call.first.reshaped(shapes.squeeze(call.dims("input"), call.axes()))


@rule("tile manip.tile", "+input multiples")
def tile(call: OpCall) -> Result:
    if (shape := call.first.shape) is not None:
        return shapes.tile(shape, call.sizes("multiples", len(shape)))
    return shapes.unknown_dims(len(call.sizes("multiples")))


@rule("repeat", "+input repeats axis", "Repeat/")
def repeat(call: OpCall) -> Result:
    dims = call.dims("input") if call.has("axis") else (product(call.dims("input")),)
    axis = shapes.position(call.integer("axis"), len(dims))
    times = call.size("repeats") if call.shape("repeats") == () else Dim()
    return shapes.replaced(dims, axis, dims[axis] * times)


for _name in ("update", "add", "sub", "min", "max"):
    op(f"tensor_scatter_nd_{_name}", "+tensor indices +updates", same, "")


def _swap(call: OpCall, a: str, b: str) -> None:
    """Before TensorFlow 1.0, the axis came first."""
    call.arguments[a], call.arguments[b] = call[b], call[a]


@rule("concat concat_v2", "+values axis|concat_dim", "concat")
def concat(call: OpCall) -> Result:
    if isinstance(call["values"], Const):
        _swap(call, "values", "axis")
    if not isinstance(call["values"].unwrap(), Sequence):
        return call.first
    items, rest, origins = call.members("values")
    if len(items) == 1 and rest is None:
        # A lone tensor passes through an op of another name, which differs between versions.
        call.label = "concat/"
    operands, axis = [static(call.rt, item) for item in items], call.integer("axis")
    if rest is not None:
        more = static(call.rt, rest).shape
        operands.append(ArrayInfo(more and shapes.replaced(more, axis, Dim(None, origins))))
    info = array_info.concat(operands, axis)
    dims = info.shape or ()
    total = dims[axis] + Dim(0, origins)
    first, *others = (
        o.shape[axis] if o.shape and len(o.shape) == len(dims) else None for o in operands
    )
    if origins and first and rest is None and all(other == first for other in others):
        # The count of equal pieces cancels that of the split which made them.
        total = first * Dim(len(operands), origins)
    return replace(info, shape=shapes.replaced(dims, axis, total))


@rule("stack pack parallel_stack", "+values axis", "stack")
def stack(call: OpCall) -> Result:
    if not isinstance(call["values"].unwrap(), Sequence) and not call.integer("axis"):
        return call.first
    members = call.members("values")
    count = Dim(None if members.rest else len(members.items), members.origins)
    operands = [static(call.rt, member) for member in members.all]
    return array_info.stack(operands, members.all, count, call.integer("axis"))


def _count(dim: Dim) -> Dim:
    return dim if dim.size is not None and 0 <= dim.size <= ITEMS else Dim(None, dim.origins)


@rule("unstack unpack", "+value num axis", "unstack")
def unstack(call: OpCall) -> Result:
    info, count, inner = call.first, call.size("num"), None
    axis = call.size("axis", 0).size
    if info.shape and axis is not None and -len(info.shape) <= axis < len(info.shape):
        count, inner = (
            shapes.merge_dims(info.shape[axis], count),
            shapes.reduced(info.shape, [axis]),
        )
    if info.cells and inner == ():
        return call.outputs((ArrayInfo((), None, (cell,)) for cell in info.cells), count)
    count = _count(count)
    return call.outputs([inner] * (1 if count.size is None else count.size), count)


@rule("split", "+value num_or_size_splits|num_split axis|split_dim num", "split")
def split(call: OpCall) -> Result:
    if isinstance(call["value"], Const):
        _swap(call, "value", "axis")
    shape, axis, parts = call.first.shape, call.size("axis", 0).size, call["num_or_size_splits"]
    known = shape and axis is not None and -len(shape) <= axis < len(shape)
    whole = shape[axis] if known and shape and axis is not None else Dim()

    def piece(size: Dim) -> Shape:
        return shapes.replaced(shape, axis, size) if known and shape and axis is not None else None

    sizes = None if call.shape("num_or_size_splits") == () else as_shape(call.rt, parts)
    if sizes is None:
        count = _count(array_info.as_dim(parts))
        return call.outputs([piece(whole // count)] * (count.size or 1), count)
    left = whole - sum((size for size in sizes if size.size != -1), Dim(0))
    return call.outputs((piece(left if s.size == -1 else s) for s in sizes), Dim(len(sizes)))


@rule("slice", "+input_ begin size")
def slice_(call: OpCall) -> Result:
    rank = len(call.first.shape or call.sizes("size"))
    dims, begin, size = (
        call.dims("input_", rank),
        call.sizes("begin", rank),
        call.sizes("size", rank),
    )
    shape = tuple(
        (dim if start == Dim(0) else dim - start) if length.size == -1 else length
        for dim, start, length in zip(dims, begin, size, strict=True)
    )
    if rank == 1 and call.first.cells and begin[0].size is not None:
        return replace(
            call.first, cells=call.first.cells[begin[0].size :][: shape[0].size]
        ).reshaped(shape)
    return shape


_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


@rule("strided_slice", f"+input_ begin end strides {' '.join(_MASKS)} var")
def strided_slice(call: OpCall) -> Result:
    if any(call.integer(mask) for mask in _MASKS):
        raise NotKnown
    begin = call.sizes("begin")
    steps = call.sizes("strides", len(begin)) if call.has("strides") else [Dim(1)] * len(begin)
    bounds = zip(begin, call.sizes("end", len(begin)), steps, strict=True)
    key = Tuple(Slice(*map(dim_value, bound)) for bound in bounds)
    return subscript(call.rt, call.first, key, fancy=False)


@rule("gather", "+params indices validate_indices name axis batch_dims", "GatherV2")
def gather(call: OpCall) -> Result:
    dims, batch = call.dims("params"), call.integer("batch_dims")
    if call.first.cells and len(dims) == 1:
        return subscript(call.rt, call.first, call["indices"], fancy=True)
    return shapes.replaced(dims, call.integer("axis", batch), *call.dims("indices")[batch:])


@rule("batch_gather", "+params indices", "BatchGather/")
def batch_gather(call: OpCall) -> Result:
    return call.dims("indices") + call.dims("params")[len(call.dims("indices")) :]


@rule("gather_nd manip.gather_nd", "+params indices name batch_dims")
def gather_nd(call: OpCall) -> Result:
    *outer, depth = call.dims("indices") or (Dim(),)
    if depth.size is None:
        raise NotKnown
    return (*outer, *call.dims("params")[depth.size + call.integer("batch_dims") :])


@rule("boolean_mask", "+tensor mask name axis", "boolean_mask/")
def boolean_mask(call: OpCall) -> Result:
    dims, axis = call.dims("tensor"), call.integer("axis")
    return (*dims[:axis], Dim(), *dims[axis + len(call.dims("mask")) :])


@rule("dynamic_partition", "+data partitions num_partitions")
def dynamic_partition(call: OpCall) -> Result:
    data, keys, count = (
        call.shape("data"),
        call.shape("partitions"),
        _count(call.size("num_partitions")),
    )
    piece = None if data is None or keys is None else (Dim(), *data[len(keys) :])
    return call.outputs([piece] * (count.size or 1), count)


@rule("one_hot", "indices depth on_value off_value axis dtype", "one_hot", "float32")
def one_hot(call: OpCall) -> Result:
    values = [call[name] for name in ("on_value", "off_value") if call.has(name)]
    if values and not call.has("dtype"):
        call.dtype = common_dtype(call.rt, values)
    if call.shape("indices") is None and call.integer("axis", -1) == -1:
        depth, output = call.size("depth"), call.output(None)
        output.width = depth
        return output
    return shapes.inserted(call.dims("indices"), call.integer("axis", -1), call.size("depth"))


@rule("sequence_mask", "lengths maxlen dtype", "SequenceMask/", "bool")
def sequence_mask(call: OpCall) -> Result:
    return (*call.dims("lengths"), call.size("maxlen"))


def _where(call: OpCall) -> Result:
    if not call.has("x"):
        condition = call.first.shape
        call.dtype = "int64"
        call.label = "Where"
        return (Dim(), Dim(None if condition is None else len(condition)))
    # Only in TensorFlow 2 do they broadcast, but equal shapes come to the same.
    both = broadcast(call.rt, None, (call["x"], call["y"]), None).shape
    if both is not None and len(call.first.shape or ()) > len(both):
        return shapes.broadcast(call.first.shape or (), both)
    return (
        both
        or call.shape("x")
        or call.shape("y")
        or (() if both == call.first.shape == () else None)
    )


op("where where_v2 select", "condition +x +y", _where, "Select")


@rule("unique", "x out_idx")
def unique(call: OpCall) -> Result:
    return Tuple([call.output((Dim(),)), call.output(call.first.shape, "int32", index=1)])


def _regrouped(*, into_channels: bool) -> Rule:
    """Move blocks of pixels into the channels, or out of them."""

    def regroup(call: OpCall) -> Result:
        first = call.text("data_format", "NHWC") == "NCHW"
        dims, size = call.dims("input", 4), call.size("block_size")
        batch, height, width, depth = shapes.transpose(dims, (0, 2, 3, 1)) if first else dims
        if into_channels:
            result = (batch, height // size, width // size, depth * size * size)
        else:
            result = (batch, height * size, width * size, depth // (size * size))
        return shapes.transpose(result, (0, 3, 1, 2)) if first else result

    return regroup


_REGROUPING = "+input block_size name data_format"
op("space_to_depth nn.space_to_depth", _REGROUPING, _regrouped(into_channels=True))
op("depth_to_space nn.depth_to_space", _REGROUPING, _regrouped(into_channels=False))


def _keeping_channels(call: OpCall) -> Dims:
    return (*shapes.unknown_dims(3), call.dims("input", 4)[3])


op(
    "space_to_batch nn.space_to_batch",
    "+input paddings block_size",
    _keeping_channels,
    "SpaceToBatchND",
)
op("batch_to_space", "+input crops block_size", _keeping_channels, "BatchToSpaceND")
