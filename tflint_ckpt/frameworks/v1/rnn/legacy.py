"""`tf.contrib.legacy_seq2seq`, whose sequences are lists with a tensor for each step."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace

from tflint_ckpt.core.shape import Dim
from tflint_ckpt.frameworks.base.dtypes import as_dtype, dtype_value
from tflint_ckpt.frameworks.base.scopes import (
    ScopeDefaults,
    VariableScope,
    current_scope,
    enter_scope,
)
from tflint_ckpt.frameworks.base.surface.arguments import read_arguments
from tflint_ckpt.frameworks.base.tensors import as_tensor, tensor
from tflint_ckpt.frameworks.base.variables import VariableSpec
from tflint_ckpt.frameworks.layers.conditions import is_given
from tflint_ckpt.frameworks.layers.sequences import first_tensor, unpack_pair
from tflint_ckpt.frameworks.v1.get_variable import shared_variable
from tflint_ckpt.frameworks.v1.rnn.projections import project, vector, weight, width
from tflint_ckpt.interpreter.containers import List, Slice, Tuple
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    NONE,
    TRUE,
    Const,
    Elements,
    Kwargs,
    Value,
    is_none,
    join_all,
)
from tflint_ckpt.libraries.numpy.array_info import as_dim

models = Models("tf.contrib.legacy_seq2seq")
for _private in ("python", "ops", "seq2seq"):
    models.alias(models.prefix, f"{models.prefix}.{_private}")

_Model = Callable[[Runtime, Kwargs], Value]
"""It takes its arguments by name, and ignores those of the model that calls it."""

_FOLLOWED_STEPS = 2
"""The first step makes the variables, and the second is the first to be fed an output."""


def _define(signature: str) -> Callable[[_Model], _Model]:
    def register(model: _Model) -> _Model:
        @models.function(model.__name__)
        def function(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
            name = f"{models.prefix}.{model.__name__}"
            return model(rt, read_arguments(rt, name, signature, args, kwargs))

        return model

    return register


def _scope(rt: Runtime, given: Kwargs, default: str) -> AbstractContextManager[VariableScope]:
    def change(defaults: ScopeDefaults) -> ScopeDefaults:
        dtype = given.get("dtype", NONE)
        return defaults if is_none(dtype) else replace(defaults, dtype=as_dtype(dtype))

    name = Const(default) if given["scope"].truth(rt) is False else given["scope"]
    return enter_scope(rt, name, change=change)


def _decode(rt: Runtime, given: Kwargs, step: Callable[[Value, Value], Value]) -> Value:
    items, rest, origins = steps = given["decoder_inputs"].elements(rt)
    state, feed = given["initial_state"], given.get("loop_function", NONE)
    outputs: list[Value] = []
    for index, inputs in enumerate(steps.all[:_FOLLOWED_STEPS]):
        if outputs and not is_none(feed):
            with enter_scope(rt, Const("loop_function"), reuse=TRUE):
                inputs = rt.call(feed, outputs[-1], index)
        output, state = unpack_pair(rt, step(inputs, state))
        outputs.append(output)
        if len(steps.all) > 1:
            current_scope(rt).reuse_variables(rt)
    outputs += outputs[-1:] * (len(steps.all) - len(outputs))
    return Tuple(
        (List(Elements(tuple(outputs[: len(items)]), rest and outputs[-1], origins)), state)
    )


def _embedded(rt: Runtime, given: Kwargs, symbols: Value, *names: str) -> dict[str, Value]:
    """The named sequences of ids, looked up in one new table."""
    size, dtype = as_dim(given["embedding_size"]), current_scope(rt).defaults.dtype
    table = shared_variable(
        rt, "embedding", VariableSpec(shape=(as_dim(symbols), size), dtype=dtype)
    )

    def lookup(ids: Value) -> Value:
        return tensor(rt, (Dim(), size), dtype, [table], [ids])

    return {name: List(given[name].elements(rt).map(lookup)) for name in names}


def _encode(rt: Runtime, given: Kwargs) -> tuple[Value, Value]:
    """The encoder runs a copy of the cell, which therefore has variables of its own."""
    cell = rt.library.call(rt, "copy.deepcopy", given["cell"])
    if symbols := given.get("num_encoder_symbols"):
        cell = rt.library.call(
            rt, "tf.contrib.rnn.EmbeddingWrapper", cell, symbols, given["embedding_size"]
        )
    dtype = dtype_value(current_scope(rt).defaults.dtype)
    return unpack_pair(
        rt, rt.library.call(rt, "tf.nn.static_rnn", cell, given["encoder_inputs"], dtype=dtype)
    )


def _with_output_layer(rt: Runtime, given: Kwargs, symbols: Value, rest: _Model) -> Value:
    """Without an `output_projection`, the cell is wrapped in one."""

    def wrapped() -> Value:
        cell = rt.library.call(rt, "tf.contrib.rnn.OutputProjectionWrapper", given["cell"], symbols)
        return rest(rt, {**given, "cell": cell})

    return rt.when(is_given(given["output_projection"]), lambda: rest(rt, given), wrapped)


_DECODER = "decoder_inputs initial_state"
_BOTH = "encoder_inputs decoder_inputs cell"
_VOCABULARIES = "num_encoder_symbols num_decoder_symbols embedding_size"
_FEEDING = "output_projection feed_previous"
_LOSS = "logits targets weights average_across_timesteps"


@_define(f"{_DECODER} cell loop_function scope")
def rnn_decoder(rt: Runtime, given: Kwargs) -> Value:
    with _scope(rt, given, "rnn_decoder"):
        return _decode(rt, given, lambda inputs, state: rt.call(given["cell"], inputs, state))


@_define(f"{_BOTH} dtype scope")
def basic_rnn_seq2seq(rt: Runtime, given: Kwargs) -> Value:
    with _scope(rt, given, "basic_rnn_seq2seq"):
        return rnn_decoder(rt, {**given, "initial_state": _encode(rt, given)[1], "scope": NONE})


@_define(f"{_BOTH} loop_function dtype scope")
def tied_rnn_seq2seq(rt: Runtime, given: Kwargs) -> Value:
    name = Const("tied_rnn_seq2seq") if is_none(given["scope"]) else given["scope"]
    with _scope(rt, {**given, "scope": NONE}, "combined_tied_rnn_seq2seq") as scope:
        cell, inputs, dtype = given["cell"], given["encoder_inputs"], scope.dtype(rt)
        _, state = unpack_pair(
            rt, rt.library.call(rt, "tf.nn.static_rnn", cell, inputs, dtype=dtype, scope=name)
        )
        scope.reuse_variables(rt)
        return rnn_decoder(rt, {**given, "initial_state": state, "scope": name})


@_define(
    f"{_DECODER} cell num_symbols embedding_size {_FEEDING} update_embedding_for_previous scope"
)
def embedding_rnn_decoder(rt: Runtime, given: Kwargs) -> Value:
    with _scope(rt, given, "embedding_rnn_decoder"):
        inputs = _embedded(rt, given, given["num_symbols"], "decoder_inputs")
        return rnn_decoder(rt, {**given, **inputs, "scope": NONE})


@_define(f"{_BOTH} {_VOCABULARIES} {_FEEDING} dtype scope")
def embedding_rnn_seq2seq(rt: Runtime, given: Kwargs) -> Value:
    with _scope(rt, given, "embedding_rnn_seq2seq"):
        symbols = given["num_decoder_symbols"]
        own = {"initial_state": _encode(rt, given)[1], "num_symbols": symbols, "scope": NONE}
        return _with_output_layer(rt, {**given, **own}, symbols, embedding_rnn_decoder)


@_define(f"{_BOTH} num_symbols embedding_size num_decoder_symbols {_FEEDING} dtype scope")
def embedding_tied_rnn_seq2seq(rt: Runtime, given: Kwargs) -> Value:
    with _scope(rt, given, "embedding_tied_rnn_seq2seq"):
        own = _embedded(rt, given, given["num_symbols"], "encoder_inputs", "decoder_inputs")
        size = "num_symbols" if is_none(given["num_decoder_symbols"]) else "num_decoder_symbols"
        return _with_output_layer(
            rt, {**given, **own, "scope": NONE}, given[size], tied_rnn_seq2seq
        )


@_define(
    f"""
    {_DECODER} attention_states cell output_size num_heads=1 loop_function dtype scope
    initial_state_attention
    """
)
def attention_decoder(rt: Runtime, given: Kwargs) -> Value:
    cell, memory = given["cell"], given["attention_states"]
    size, units = width(rt, memory), given.get("output_size", NONE)
    units = rt.getattr(cell, "output_size") if is_none(units) else units
    if (heads := as_dim(given["num_heads"])).size is None:
        rt.gap("the number of attention heads is not known")
    keys: list[Value] = []

    def attend(state: Value) -> list[Value]:
        contexts: list[Value] = []
        for head, key in enumerate(keys):
            with enter_scope(rt, Const(f"Attention_{head}")):
                contexts.append(vector(rt, size, Tuple((project(rt, state, size), key))))
        return contexts

    def step(inputs: Value, state: Value) -> Value:
        joined = project(rt, Tuple((inputs, *keys)), width(rt, inputs))
        output, state = unpack_pair(rt, rt.call(cell, joined, state))
        contexts = attend(state)
        with enter_scope(rt, Const("AttnOutputProjection")):
            return Tuple((project(rt, Tuple((output, *contexts)), as_dim(units)), state))

    with _scope(rt, given, "attention_decoder"):
        with rt.paths.depending(heads.origins):
            for head in range(heads.size or 1):
                kernel = weight(rt, f"AttnW_{head}", memory, Dim(1), Dim(1), size, size)
                keys.append(
                    vector(rt, size, memory, kernel, weight(rt, f"AttnV_{head}", memory, size))
                )
        return _decode(rt, given, step)


@_define(
    f"""
    {_DECODER} attention_states cell num_symbols embedding_size num_heads=1 output_size {_FEEDING}
    update_embedding_for_previous dtype scope initial_state_attention
    """
)
def embedding_attention_decoder(rt: Runtime, given: Kwargs) -> Value:
    with _scope(rt, given, "embedding_attention_decoder"):
        inputs = _embedded(rt, given, given["num_symbols"], "decoder_inputs")
        return attention_decoder(rt, {**given, **inputs, "scope": NONE})


@_define(f"{_BOTH} {_VOCABULARIES} num_heads=1 {_FEEDING} dtype scope initial_state_attention")
def embedding_attention_seq2seq(rt: Runtime, given: Kwargs) -> Value:
    with _scope(rt, given, "embedding_attention_seq2seq") as scope:
        (outputs, state), symbols = _encode(rt, given), given["num_decoder_symbols"]
        shape = (Dim(), Dim(), as_dim(rt.getattr(given["cell"], "output_size")))
        memory = tensor(rt, shape, scope.defaults.dtype, [outputs])
        own = {"initial_state": state, "attention_states": memory, "num_symbols": symbols}
        arguments = {**given, **own, "scope": NONE}
        return _with_output_layer(rt, arguments, symbols, embedding_attention_decoder)


def _loss(rt: Runtime, given: Kwargs) -> Value:
    logits, targets = given["logits"], given["targets"]
    if not is_none(function := given["softmax_loss_function"]):
        last, label = (join_all(each.elements(rt).all[-1:]) for each in (logits, targets))
        logits = Tuple((rt.call(function, labels=label, logits=last), logits))
    dtype = as_tensor(rt, first_tensor(logits)).dtype
    return tensor(rt, None, dtype, [logits], [targets, given["weights"]])


@_define(f"{_LOSS} softmax_loss_function name")
def sequence_loss_by_example(rt: Runtime, given: Kwargs) -> Value:
    return _loss(rt, given)


@_define(f"{_LOSS} average_across_batch softmax_loss_function name")
def sequence_loss(rt: Runtime, given: Kwargs) -> Value:
    return _loss(rt, given)


@_define(
    """
    encoder_inputs decoder_inputs targets weights buckets seq2seq softmax_loss_function
    per_example_loss name
    """
)
def model_with_buckets(rt: Runtime, given: Kwargs) -> Value:
    _, rest, origins = buckets = given["buckets"].elements(rt)
    outputs: list[Value] = []
    losses: list[Value] = []
    for bucket in buckets.all:
        inputs = (
            given[name].item(rt, Slice(NONE, bucket.item(rt, Const(index)), NONE))
            for index, name in enumerate(("encoder_inputs", "decoder_inputs"))
        )
        with enter_scope(rt, current_scope(rt), reuse=TRUE if outputs else NONE):
            outputs.append(unpack_pair(rt, rt.call(given["seq2seq"], *inputs))[0])
            losses.append(_loss(rt, {**given, "logits": outputs[-1]}))

    def listed(results: list[Value]) -> Value:
        return List(Elements(tuple(results[: len(buckets.items)]), rest and results[-1], origins))

    return Tuple((listed(outputs), listed(losses)))
