"""Labelling each step of a sequence: `tf.contrib.crf`."""

from tflint_ckpt.core.shape import Dim
from tflint_ckpt.frameworks.base.tensors import as_tensor, tensor
from tflint_ckpt.frameworks.base.variables import VariableSpec
from tflint_ckpt.frameworks.v1.get_variable import shared_variable
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Value, is_none, opaque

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
        spec = VariableSpec(shape=(tags, tags), dtype="float32")
        transition_params = shared_variable(rt, "transitions", spec)
    labels = [tag_indices, sequence_lengths]
    likelihood = tensor(rt, (batch,), scores.dtype, [inputs, transition_params], labels)
    return Tuple((likelihood, transition_params))


@models.function("crf.crf_decode", "crf.viterbi_decode")
def crf_decode(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
    best = opaque(*args, *kwargs.values())
    return Tuple((best, best))
