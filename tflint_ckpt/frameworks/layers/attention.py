"""Attention over a list of a query, a value and perhaps a key."""

from collections.abc import Iterator

from tflint_ckpt.core.shape import Shape
from tflint_ckpt.frameworks.layers.kind import Kind, Setup, Weight
from tflint_ckpt.interpreter.values import boolean


def _attended(setup: Setup) -> Shape:
    return setup.shape and (*setup.shape[:-1], setup.operand(1).size(-1))


def _dot_product_weights(setup: Setup) -> Iterator[Weight]:
    mode = setup.word("score_mode")
    concatenates = boolean(None if mode is None else mode == "concat", setup["score_mode"].origins)
    yield Weight("scale", (), setup["use_scale"])
    yield Weight("concat_score_weight", (), concatenates)


DOT_PRODUCT = Kind(
    "use_scale=False score_mode='dot' dropout seed causal", _dot_product_weights, _attended
)
ADDITIVE = Kind(
    "use_scale=True dropout seed causal",
    lambda setup: [Weight("scale", (setup.size(-1),), setup["use_scale"])],
    _attended,
)
