"""Parsing records, and the queues that fed graphs before `tf.data`."""

from dataclasses import replace

from tflint_ckpt.core.shape import Dim, Shape
from tflint_ckpt.frameworks.base import nest
from tflint_ckpt.frameworks.base.collections import LOCAL
from tflint_ckpt.frameworks.base.dtypes import DType, as_dtype
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.tensor_shapes import TensorShape, batched, unbatched
from tflint_ckpt.frameworks.base.tensors import BareOp, Tensor, as_tensor, static, tensor
from tflint_ckpt.frameworks.base.variables import VariableSpec, new_variable
from tflint_ckpt.frameworks.ops.structures import derived_from, from_specs, new_like, only_or_all
from tflint_ckpt.frameworks.ops.table import OpCall, Ops, Result, Rule, same, scalar, vector
from tflint_ckpt.interpreter.containers import List, Sequence, Tuple
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Native, harmless, method
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Const, Elements, Unknown, Value, is_none, join_all
from tflint_ckpt.libraries.numpy import shapes
from tflint_ckpt.libraries.numpy.array_info import as_dim, as_shape

models = Ops("tf")
op, rule = models.op, models.rule


class Feature(Native):
    """How one entry of an example is parsed."""

    def __init__(self, shape: Shape, dtype: Value) -> None:
        super().__init__()
        self.shape, self.dtype = shape, as_dtype(dtype)
        self.attributes["dtype"] = dtype


@models.function("FixedLenFeature", "io.FixedLenFeature")
def fixed_length(rt: Runtime, shape: Value, dtype: Value, default_value: Value = NONE) -> Value:
    dims = as_shape(rt, shape)
    # It takes no size that is left open.
    return Feature(dims and tuple(replace(dim, is_static=True) for dim in dims), dtype)


@models.function("FixedLenSequenceFeature", "io.FixedLenSequenceFeature", ignores="*args **kwargs")
def sequence(rt: Runtime, shape: Value, dtype: Value) -> Value:
    return Feature(batched(Dim())(as_shape(rt, shape)), dtype)


@models.function("VarLenFeature", "io.VarLenFeature")
def variable_length(rt: Runtime, dtype: Value) -> Value:
    return Feature(None, dtype)


def _parsed(call: OpCall, parameter: str, batch: tuple[Dim, ...] = ()) -> Value:
    def parse(feature: Value) -> Value:
        if not isinstance(feature, Feature):
            return Unknown(sources=(tensor(call.rt, None, None),), exists=True)
        return tensor(
            call.rt, None if feature.shape is None else batch + feature.shape, feature.dtype
        )

    call.claim()
    return nest.mapped(parse, call[parameter]) if call.has(parameter) else Dict()


op(
    "parse_single_example io.parse_single_example",
    "serialized features",
    lambda c: _parsed(c, "features"),
)
op(
    "parse_example io.parse_example",
    "serialized features",
    lambda c: _parsed(c, "features", c.dims("serialized", 1)),
)
op(
    "parse_single_sequence_example io.parse_single_sequence_example",
    "serialized context_features sequence_features example_name",
    lambda c: Tuple([_parsed(c, "context_features"), _parsed(c, "sequence_features")]),
)
op(
    "decode_raw io.decode_raw",
    "bytes|input_bytes dtype|out_type little_endian",
    lambda c: (*c.dims("bytes"), Dim()),
)
op("read_file io.read_file", "filename", scalar, None, "string")
op(
    "string_to_number strings.to_number",
    "string_tensor|input dtype|out_type",
    same,
    None,
    "float32",
)
op("as_string strings.as_string", "input", same, None, "string")
op(
    "string_to_hash_bucket_fast strings.to_hash_bucket_fast",
    "input num_buckets",
    same,
    None,
    "int64",
)
op(
    "train.match_filenames_once io.match_filenames_once",
    "pattern",
    vector,
    "matching_filenames",
    "string",
)


@rule(
    "decode_csv io.decode_csv", "records record_defaults field_delim use_quote_delim", "DecodeCSV"
)
def decode_csv(call: OpCall) -> Result:
    def column(default: Value) -> Value:
        dtype = default.name if isinstance(default, DType) else static(call.rt, default).dtype
        return tensor(call.rt, call.first.shape, dtype)

    call.claim()
    return List(call.members("record_defaults").map(column))


class RecordReader(Native):
    types = ("tf.ReaderBase",)

    configure = harmless("__init__")

    @method()
    def read(self, rt: Runtime, queue: Value, name: Value = NONE) -> Value:
        return Tuple(tensor(rt, (), "string") for _ in range(2))

    @method()
    def read_up_to(
        self, rt: Runtime, queue: Value, num_records: Value, name: Value = NONE
    ) -> Value:
        return Tuple(tensor(rt, (Dim(),), "string") for _ in range(2))


models.cls(
    "ReaderBase", "TFRecordReader", "TextLineReader", "WholeFileReader", "FixedLengthRecordReader"
)(RecordReader)


class Queue(Native):
    types = ("tf.QueueBase",)

    def __init__(self, element: Value) -> None:
        super().__init__()
        self.element = element

    @method("enqueue", "enqueue_many", "close", "put", ignores="*args **kwargs")
    def enqueue(self, rt: Runtime) -> Value:
        return BareOp(None, None)

    @method()
    def size(self, rt: Runtime, name: Value = NONE) -> Value:
        return tensor(rt, (), "int32")

    @method()
    def dequeue(self, rt: Runtime, name: Value = NONE) -> Value:
        return only_or_all(new_like(rt, self.element))

    @method()
    def dequeue_many(self, rt: Runtime, n: Value, name: Value = NONE) -> Value:
        return only_or_all(new_like(rt, self.element, batched(as_dim(n))))

    @method()
    def dequeue_up_to(self, rt: Runtime, n: Value, name: Value = NONE) -> Value:
        return self.dequeue_many(rt, Unknown())


def _queue(call: OpCall) -> Result:
    call.claim()
    dtypes, sizes = call["dtypes"], call["shapes"]
    dtypes = List([dtypes]) if isinstance(dtypes, DType) else List(dtypes.elements(call.rt))
    # The shape of a lone component may come without its list.
    if isinstance(sizes, TensorShape) or all(isinstance(s, Const) for s in sizes.parts()):
        sizes = List([sizes])
    element = from_specs(call.rt, dtypes, sizes)
    if call.has("names"):
        pairs = zip(call.members("names").all, element.elements(call.rt).all, strict=False)
        element = Dict(Entries.from_pairs(pairs))
    return Queue(element)


_COMPONENTS = "dtypes shapes names"
op("FIFOQueue queue.FIFOQueue", f"capacity {_COMPONENTS} shared_name", _queue, "fifo_queue")
op(
    "PaddingFIFOQueue queue.PaddingFIFOQueue",
    f"capacity {_COMPONENTS} shared_name",
    _queue,
    "padding_fifo_queue",
)
op(
    "RandomShuffleQueue queue.RandomShuffleQueue",
    f"capacity min_after_dequeue {_COMPONENTS} seed shared_name",
    _queue,
    "random_shuffle_queue",
)


def _count_epochs(call: OpCall, path: str = "") -> None:
    scope = call.claim()
    if call.has("num_epochs"):
        spec = VariableSpec(shape=(), dtype="int64", trainable=False, collections=(LOCAL,))
        with default_graph(call.rt).naming(call.rt, scope._replace(text=f"{scope.text}/")):
            new_variable(call.rt, Name(f"{path}limit_epochs/epochs"), spec)


def _producer(dtype: str) -> Rule:
    def produce(call: OpCall) -> Result:
        _count_epochs(call)
        return Queue(Tensor((), dtype))

    return produce


_PRODUCING = "num_epochs shuffle seed capacity shared_name"
op(
    "train.string_input_producer",
    f"string_tensor {_PRODUCING}",
    _producer("string"),
    "input_producer",
)
op("train.range_input_producer", f"limit {_PRODUCING}", _producer("int32"), "input_producer")


@rule("train.slice_input_producer", f"tensor_list {_PRODUCING}", "input_producer")
def slice_input_producer(call: OpCall) -> Result:
    _count_epochs(call, "input_producer/")
    return derived_from(call.rt, _components(call.rt, call["tensor_list"]), unbatched)


def _components(rt: Runtime, tensors: Value) -> Value:
    """A flat list or dict of tensors, whose members may have been given as Python lists."""
    if isinstance(tensors, Dict):
        return tensors
    items, rest, origins = tensors.elements(rt)
    return List(Elements(tuple(as_tensor(rt, item) for item in items), rest, origins))


def _batch(call: OpCall) -> Result:
    call.claim()
    rt, joined = call.rt, call["tensors_list"]
    element = _components(
        rt, call["tensors"] if is_none(joined) else join_all(joined.elements(rt).all)
    )
    many = call["enqueue_many"].truth(rt)
    if many is not False:
        element = new_like(rt, element, unbatched if many else lambda _: None)
    if call.has("shapes") and isinstance(element, Sequence):

        def stated(leaf: Value, sizes: Value) -> Value:
            info = static(rt, leaf)
            return Tensor(shapes.merge(info.shape, as_shape(rt, sizes)), info.dtype)

        element = nest.mapped(stated, element, call["shapes"])
    exact = call["allow_smaller_final_batch"].truth(rt) is False
    return only_or_all(new_like(rt, element, batched(call.size("batch_size") if exact else Dim())))


_PLAIN = "enqueue_many shapes dynamic_pad allow_smaller_final_batch shared_name"
_SHUFFLED = "seed enqueue_many shapes allow_smaller_final_batch shared_name"
for _name, _signature in {
    "batch": f"tensors batch_size num_threads capacity {_PLAIN}",
    "batch_join": f"tensors_list batch_size capacity {_PLAIN}",
    "shuffle_batch": f"tensors batch_size capacity min_after_dequeue num_threads {_SHUFFLED}",
    "shuffle_batch_join": f"tensors_list batch_size capacity min_after_dequeue {_SHUFFLED}",
}.items():
    op(f"train.{_name}", _signature, _batch, _name)


@models.function("contrib.slim.prefetch_queue.prefetch_queue", ignores="*args **kwargs")
def prefetch_queue(rt: Runtime, tensors: Value) -> Value:
    return Queue(_components(rt, tensors))
