"""Attention over a list of a query, a value and perhaps a key."""

from collections.abc import Iterator

from tflint_ckpt.core.shape import Shape
from tflint_ckpt.frameworks.layers.kind import LayerCall, LayerKind, Weight
from tflint_ckpt.interpreter.values import boolean


def _attended(call: LayerCall) -> Shape:
    return call.shape and (*call.shape[:-1], call.operand(1).size(-1))


def _dot_product_weights(call: LayerCall) -> Iterator[Weight]:
    mode = call.word("score_mode")
    concatenates = boolean(None if mode is None else mode == "concat", call["score_mode"].origins)
    yield Weight("scale", (), call["use_scale"])
    yield Weight("concat_score_weight", (), concatenates)


DOT_PRODUCT = LayerKind(
    "use_scale=False score_mode='dot' dropout seed causal", _dot_product_weights, _attended
)
ADDITIVE = LayerKind(
    "use_scale=True dropout seed causal",
    lambda call: [Weight("scale", (call.size(-1),), call["use_scale"])],
    _attended,
)
