"""Labelling each step of a sequence: `tf.contrib.crf`, and the plain part of `legacy_seq2seq`."""

from tflint_ckpt.core.shape import Dim
from tflint_ckpt.frameworks.layers.sequences import first_tensor
from tflint_ckpt.frameworks.tensors import as_tensor, tensor
from tflint_ckpt.frameworks.v1.rnn.cells import pair
from tflint_ckpt.frameworks.v1.scopes import enter_scope
from tflint_ckpt.frameworks.v1.sharing import shared_variable
from tflint_ckpt.frameworks.v1.variables import Spec
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, TRUE, Const, Elements, Value, is_none, opaque

models = Models("tf.contrib")


@models.function("crf.crf_log_likelihood")
def crf_log_likelihood(
    rt: Runtime,
    inputs: Value,
    tag_indices: Value,
    sequence_lengths: Value,
    transition_params: Value = NONE,
) -> Value:
    scores = as_tensor(rt, inputs)
    batch, tags = (scores.shape[0], scores.shape[-1]) if scores.shape else (Dim(), Dim())
    if is_none(transition_params):
        spec = Spec(shape=(tags, tags), dtype="float32")
        transition_params = shared_variable(rt, "transitions", spec)
    labels = [tag_indices, sequence_lengths]
    likelihood = tensor(rt, (batch,), scores.dtype, [inputs, transition_params], labels)
    return Tuple((likelihood, transition_params))


@models.function("crf.crf_decode", "crf.viterbi_decode")
def crf_decode(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
    best = opaque(*args, *kwargs.values())
    return Tuple((best, best))


@models.function("legacy_seq2seq.rnn_decoder")
def rnn_decoder(
    rt: Runtime,
    decoder_inputs: Value,
    initial_state: Value,
    cell: Value,
    loop_function: Value = NONE,
    scope: Value = NONE,
) -> Value:
    steps, state = decoder_inputs.elements(rt), initial_state
    outputs: list[Value] = []
    with enter_scope(rt, Const("rnn_decoder") if is_none(scope) else scope) as entered:
        for index, step in enumerate(steps.all):
            if outputs and not is_none(loop_function):
                with enter_scope(rt, Const("loop_function"), reuse=TRUE):
                    step = rt.call(loop_function, outputs[-1], index)
            output, state = pair(rt, rt.call(cell, step, state))
            outputs.append(output)
            entered.reuse_variables(rt)
    rest = None if steps.rest is None else outputs.pop()
    return Tuple((List(Elements(tuple(outputs), rest, steps.origins)), state))


@models.function("legacy_seq2seq.sequence_loss", "legacy_seq2seq.sequence_loss_by_example")
def sequence_loss(rt: Runtime, logits: Value, *args: Value, **kwargs: Value) -> Value:
    others = (*args, *kwargs.values())
    rt.follow_callbacks("sequence_loss", others)
    return tensor(rt, None, first_tensor(logits).dtype, [logits], others)
