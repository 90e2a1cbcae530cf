"""The decoders of `tf.contrib.seq2seq`, which run a cell and an output layer under one scope."""

from functools import partial

from tflint_ckpt.core.shape import Dim
from tflint_ckpt.frameworks.base import nest
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.scopes import enter_scope
from tflint_ckpt.frameworks.base.surface.arguments import given_arguments
from tflint_ckpt.frameworks.base.tensors import Tensor, as_tensor, tensor
from tflint_ckpt.frameworks.layers.building import apply_optional
from tflint_ckpt.frameworks.layers.sequences import all_steps, one_step, time_axis, unpack_pair
from tflint_ckpt.frameworks.v1.rnn.cells import record_type
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.functions import Bound, Function, follow_callbacks
from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import Signature, bind
from tflint_ckpt.interpreter.values import FALSE, NONE, Const, Unknown, Value, is_none, opaque
from tflint_ckpt.libraries.numpy.array_info import as_dim

models = Models("tf.contrib.seq2seq")
for _private in ("python", "ops", "basic_decoder", "beam_search_decoder", "decoder", "helper"):
    models.alias(models.prefix, f"{models.prefix}.{_private}")

_EMBEDDING = "embedding start_tokens end_token"
_SAMPLING = "name *_seed softmax_temperature *_penalty_weight reorder_tensor_arrays sample_ids_*"
_HELPERS = {
    "TrainingHelper": "inputs sequence_length time_major",
    "ScheduledEmbeddingTrainingHelper": (
        "inputs sequence_length embedding sampling_probability time_major"
    ),
    "GreedyEmbeddingHelper": _EMBEDDING,
    "SampleEmbeddingHelper": _EMBEDDING,
    "InferenceHelper": "sample_fn sample_shape sample_dtype start_inputs end_fn next_inputs_fn",
    "CustomHelper": "initialize_fn sample_fn next_inputs_fn",
    "Helper": "",
}
_DECODERS = {
    "BasicDecoder": "cell helper initial_state output_layer",
    "BeamSearchDecoder": f"cell {_EMBEDDING} initial_state beam_width output_layer",
    "Decoder": "",
}


class DecodingPart(Native):
    """A helper or decoder. `dynamic_decode` runs one step, through methods that may be replaced."""

    def __init__(self, class_name: str) -> None:
        super().__init__()
        self.class_name = class_name
        self.real_name = f"{models.prefix}.{class_name}"
        self.types = (self.real_name,)
        self.signature = Signature.parse((_HELPERS | _DECODERS)[class_name], _SAMPLING)

    @method("__init__")
    def hold(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
        given = given_arguments(rt, self.real_name, self.signature, args, kwargs)
        for name, value in self.signature.bind((), given).items():
            self.set_attribute(rt, f"_{name}", value)

    def __getitem__(self, name: str) -> Value:
        return self.attributes.own(f"_{name}") or NONE

    def first_input(self, rt: Runtime) -> Value:
        embedding = self["embedding"]
        if not is_none(self["start_inputs"]):
            return self["start_inputs"]
        if not is_none(self["inputs"]):
            step = one_step(rt, self["inputs"], time_axis(rt, self["time_major"]))
            if isinstance(step, Tensor) and not is_none(embedding):
                return tensor(rt, step.shape, step.dtype, [step, opaque(embedding)])
            return step
        if isinstance(embedding, Function | Bound):
            return rt.call(embedding, tensor(rt, (Dim(),), "int32"))
        table = as_tensor(rt, embedding)
        return tensor(rt, table.shape and (Dim(), *table.shape[1:]), table.dtype, [embedding])


class Helper(DecodingPart):
    @method()
    def initialize(self, rt: Runtime, name: Value = NONE) -> Value:
        if self.class_name == "CustomHelper":
            return rt.call(self["initialize_fn"])
        return Tuple((tensor(rt, (Dim(),), "bool"), self.first_input(rt)))

    @method(ignores="**kwargs")
    def sample(self, rt: Runtime, time: Value, outputs: Value, state: Value) -> Value:
        if self.class_name == "CustomHelper":
            return rt.call(self["sample_fn"], time=time, outputs=outputs, state=state)
        if self.class_name == "InferenceHelper":
            return rt.call(self["sample_fn"], outputs)
        return tensor(rt, (Dim(),), "int32", needs=[outputs])

    @method()
    def next_inputs(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        given = bind("time outputs state sample_ids name", args, kwargs)
        del given["name"]
        if self.class_name == "CustomHelper":
            return rt.call(self["next_inputs_fn"], **given)
        inputs = apply_optional(rt, self["next_inputs_fn"], given["sample_ids"])
        return Tuple((tensor(rt, (Dim(),), "bool"), inputs, given["state"]))


class Decoder(DecodingPart):
    @method()
    def initialize(self, rt: Runtime, name: Value = NONE) -> Value:
        if is_none(self["helper"]):
            return Tuple((NONE, self.first_input(rt), self["initial_state"]))
        finished, inputs = unpack_pair(rt, rt.invoke(self["helper"], "initialize"))
        return Tuple((finished, inputs, self["initial_state"]))

    @method()
    def step(
        self, rt: Runtime, time: Value, inputs: Value, state: Value, name: Value = NONE
    ) -> Value:
        with default_graph(rt).naming(rt, Name(f"{self.class_name}Step")):
            output, state = unpack_pair(rt, rt.call(self["cell"], inputs, state))
            output = apply_optional(rt, self["output_layer"], output)
            if is_none(self["helper"]):
                chosen = opaque(tensor(rt, None, "int32", needs=[output]))
                return Tuple((chosen, opaque(state), chosen, chosen))
            given = {"time": time, "outputs": output, "state": state}
            ids = rt.invoke(self["helper"], "sample", **given)
            following = rt.invoke(self["helper"], "next_inputs", **given, sample_ids=ids)
        finished, inputs, state = _items(rt, following, 3)
        return Tuple((rt.call(decoder_output(rt), output, ids), state, inputs, finished))


for _class, _names in ((Helper, _HELPERS), (Decoder, _DECODERS)):
    for _name in _names:
        models.cls(_name)(partial(_class, _name))


@models.provider("BasicDecoderOutput")
def decoder_output(rt: Runtime) -> Value:
    return record_type(rt, "BasicDecoderOutput", "rnn_output sample_id")


def _items(rt: Runtime, result: Value, count: int) -> list[Value]:
    return [result.item(rt, Const(index)) for index in range(count)]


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
    if not isinstance(decoder.unwrap(), Decoder):
        rt.gap("this decoder is not modelled")
        return opaque(decoder)
    with enter_scope(rt, scope, "decoder"):
        _, inputs, state = _items(rt, rt.invoke(decoder, "initialize"), 3)
        with default_graph(rt).naming(rt, Name("while")):
            result = rt.invoke(decoder, "step", tensor(rt, (), "int32"), inputs, state)
    outputs, state, inputs = _items(rt, result, 3)
    if not isinstance(outputs, Unknown):
        outputs = all_steps(rt, outputs, Dim(), time_axis(rt, output_time_major), state, inputs)
    return Tuple((outputs, state, tensor(rt, None, "int32", needs=[outputs])))


@models.function()
def sequence_loss(rt: Runtime, logits: Value, *args: Value, **kwargs: Value) -> Value:
    others = (*args, *kwargs.values())
    follow_callbacks(rt, "sequence_loss", others)
    return tensor(rt, None, as_tensor(rt, logits).dtype, [logits], others)


@models.function()
def tile_batch(rt: Runtime, t: Value, multiplier: Value, name: Value = NONE) -> Value:
    def tiled(leaf: Value) -> Value:
        x = as_tensor(rt, leaf)
        shape = x.shape and (x.shape[0] * as_dim(multiplier), *x.shape[1:])
        return tensor(rt, shape, x.dtype, [leaf])

    return nest.mapped(tiled, t)
