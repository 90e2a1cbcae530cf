"""The decoders of `tf.contrib.seq2seq`, which run a cell and an output layer under one scope."""

from functools import partial

from tflint_ckpt.core.shape import Dim
from tflint_ckpt.frameworks import nest
from tflint_ckpt.frameworks.layers.building import apply_optional
from tflint_ckpt.frameworks.layers.sequences import all_steps, one_step, time_axis
from tflint_ckpt.frameworks.layers.signature import bind
from tflint_ckpt.frameworks.tensors import Tensor, as_dim, as_tensor, tensor
from tflint_ckpt.frameworks.v1.graph import default_graph
from tflint_ckpt.frameworks.v1.names import Name
from tflint_ckpt.frameworks.v1.rnn.cells import pair, record_type
from tflint_ckpt.frameworks.v1.scopes import enter_scope
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import FALSE, NONE, Value, is_none, opaque

models = Models("tf.contrib.seq2seq")
for _private in ("python", "ops", "basic_decoder", "beam_search_decoder", "decoder", "helper"):
    models.alias(models.prefix, f"{models.prefix}.{_private}")

_EMBEDDING = "embedding start_tokens end_token"
_PARTS = {
    "TrainingHelper": "inputs sequence_length time_major",
    "ScheduledEmbeddingTrainingHelper": (
        "inputs sequence_length embedding sampling_probability time_major"
    ),
    "GreedyEmbeddingHelper": _EMBEDDING,
    "SampleEmbeddingHelper": _EMBEDDING,
    "BasicDecoder": "cell helper initial_state output_layer",
    "BeamSearchDecoder": f"cell {_EMBEDDING} initial_state beam_width output_layer",
}


class Part(Native):
    """A helper or decoder. It only holds its arguments until `dynamic_decode` runs it."""

    def __init__(self, class_name: str) -> None:
        super().__init__()
        self.class_name = class_name
        self.types = (f"{models.prefix}.{class_name}",)

    @method("__init__")
    def hold(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
        for name, value in bind(_PARTS[self.class_name], args, kwargs).items():
            self.set_attribute(rt, f"_{name}", value)

    def __getitem__(self, name: str) -> Value:
        return self.attributes.own(f"_{name}") or NONE

    def first_input(self, rt: Runtime) -> Value:
        embedding = self["embedding"]
        if not is_none(self["inputs"]):
            step = one_step(rt, self["inputs"], time_axis(rt, self["time_major"]))
            if isinstance(step, Tensor) and not is_none(embedding):
                return tensor(rt, step.shape, step.dtype, [step, opaque(embedding)])
            return step
        if isinstance(embedding, Function | Bound):
            return rt.call(embedding, tensor(rt, (Dim(),), "int32"))
        table = as_tensor(rt, embedding)
        return tensor(rt, table.shape and (Dim(), *table.shape[1:]), table.dtype, [embedding])


for _name in _PARTS:
    models.cls(_name)(partial(Part, _name))


@models.function()
def dynamic_decode(
    rt: Runtime,
    decoder: Value,
    output_time_major: Value = FALSE,
    impute_finished: Value = NONE,
    maximum_iterations: Value = NONE,
    parallel_iterations: Value = NONE,
    swap_memory: Value = NONE,
    scope: Value = NONE,
) -> Value:
    if not isinstance(decoder, Part):
        rt.gap("this decoder is not modelled")
        return opaque(decoder)
    source = decoder if is_none(decoder["helper"]) else decoder["helper"]
    graph = default_graph(rt)
    with enter_scope(rt, scope, "decoder"):
        if isinstance(source, Part):
            step = source.first_input(rt)
        else:
            rt.gap("the helper of this decoder is not modelled")
            step = opaque(source)
        with graph.naming(rt, Name("while")), graph.naming(rt, Name(f"{decoder.class_name}Step")):
            output, state = pair(rt, rt.call(decoder["cell"], step, decoder["initial_state"]))
            output = apply_optional(rt, decoder["output_layer"], output)
    lengths = tensor(rt, None, "int32", needs=[output])
    if source is decoder:
        return Tuple((opaque(lengths), opaque(state), lengths))
    logits = all_steps(rt, output, Dim(), time_axis(rt, output_time_major), state)
    ids = tensor(rt, (Dim(), Dim()), "int32", needs=[output])
    outputs = rt.call(record_type(rt, "BasicDecoderOutput", "rnn_output sample_id"), logits, ids)
    return Tuple((outputs, state, lengths))


@models.function()
def sequence_loss(rt: Runtime, logits: Value, *args: Value, **kwargs: Value) -> Value:
    others = (*args, *kwargs.values())
    rt.follow_callbacks("sequence_loss", others)
    return tensor(rt, None, as_tensor(rt, logits).dtype, [logits], others)


@models.function()
def tile_batch(rt: Runtime, t: Value, multiplier: Value, name: Value = NONE) -> Value:
    def tiled(leaf: Value) -> Value:
        x = as_tensor(rt, leaf)
        shape = x.shape and (x.shape[0] * as_dim(multiplier), *x.shape[1:])
        return tensor(rt, shape, x.dtype, [leaf])

    return nest.mapped(tiled, t)
