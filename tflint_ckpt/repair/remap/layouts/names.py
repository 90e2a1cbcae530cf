"""What each library calls the same weight, and the same kind of layer."""

import re
from collections.abc import Collection, Iterable

from tflint_ckpt.core.outline import HeldWeight

RECURRENT = ("LSTM", "GRU", "SimpleRNN", "ConvLSTM")
NORMS = ("BatchNormalization", "LayerNormalization")

_FAMILIES = {
    "ConvLSTM": r"conv(\dd)?lstm(\dd)?(cell)?",
    "LSTM": r"(basic|cudnn|cudnncompatible)?lstm(block|blockfused|fused)?(cell)?",
    "GRU": r"(cudnn|cudnncompatible)?gru(block)?(cell)?(v2)?",
    "SimpleRNN": r"(simple|basic)rnn(cell)?",
    "Dense": r"(einsum)?dense|fullyconnected",
    "ConvTranspose": r"conv(olution)?\ddtranspose",
    "DepthwiseConv": r"depthwiseconv\dd",
    "SeparableConv": r"separableconv(olution)?\dd",
    "Conv": r"conv(olution)?\dd",
    "Embedding": r"(reversible)?embedding",
    "BatchNormalization": r"(sync)?batchnorm(alization)?",
    "LayerNormalization": r"(layer|group|instance)norm(alization)?",
    "Normalization": r"normalization",
    "PReLU": r"prelu",
    "Attention": r"attention",
    "AdditiveAttention": r"additiveattention",
}
_SYNONYMS = {
    "kernel": "kernels weights weight w matrix filter filters",
    "bias": "biases b",
    "embeddings": "embedding",
    "depthwise_kernel": "depthwise_weights depthwise_filter",
    "pointwise_kernel": "pointwise_weights pointwise_filter",
    "moving_mean": "running_mean pop_mean",
    "moving_variance": "moving_var running_variance running_var pop_variance pop_var",
    "mean": "adapt_mean",
    "variance": "adapt_variance var",
    "gates/kernel": "gate_kernel w_ru",
    "gates/bias": "gate_bias b_ru",
    "candidate/kernel": "candidate_kernel w_c",
    "candidate/bias": "candidate_bias b_c",
}
_USUAL = {other: name for name, others in _SYNONYMS.items() for other in others.split()}
_IN_FAMILY = {
    "Embedding": {"kernel": "embeddings"},
    "DepthwiseConv": {"depthwise_kernel": "kernel"},
    "LayerNormalization": {"scale": "gamma", "offset": "beta", "shift": "beta", "bias": "beta"},
    "BatchNormalization": {
        "scale": "gamma",
        "offset": "beta",
        "shift": "beta",
        "mean": "moving_mean",
        "variance": "moving_variance",
    },
}
_TELLING = {
    "pointwise_kernel": "SeparableConv",
    "depthwise_kernel": "DepthwiseConv",
    "moving_mean": "BatchNormalization",
    "gates/kernel": "GRU",
}
PURPOSES = frozenset({*_SYNONYMS, "recurrent_kernel", "gamma", "beta", "alpha", "count"})
"""These say what a weight is for, so none of them is another under a new name."""
CELL_SCOPES = frozenset(
    {"gates", "candidate", "projection", "input_projection", "hidden_projection", "linear"}
)
"""The scopes inside one cell of `tf.nn.rnn_cell`."""

_AUTOMATIC = re.compile(r"(variable(_\d+)?|\d*)", re.IGNORECASE)


def family_of(kind: str) -> str:
    """Classes of one family lay their weights out alike. Empty for a class that is in none."""
    word = re.sub(r"_\d+$", "", kind).replace("_", "").lower()
    return next((name for name, form in _FAMILIES.items() if re.fullmatch(form, word)), "")


def family_by_weights(names: Collection[str]) -> str:
    return next((family for name, family in _TELLING.items() if name in names), "")


def segments(key: str) -> list[str]:
    """The parts of a key in any format, down to the variable's own."""
    return re.sub(r"(:\d+|/\.ATTRIBUTES/.*)$", "", key).replace(".S", "/").split("/")


def position(weight: HeldWeight) -> int:
    """Its number in a `.weights.h5` file, where the trainable ones come first. Elsewhere 0."""
    found = re.search(r"(?:^|/)vars/(\d+)$", weight.variable.key)
    return int(found[1]) if found else 0


def own_name(weight: HeldWeight) -> str:
    """Empty for one that the library numbered."""
    leaf = segments(weight.name)[-1]
    return "" if _AUTOMATIC.fullmatch(leaf) else leaf


def other_names(weight: HeldWeight) -> set[str]:
    """Its attributes and its `name=`, of which a format keeps one or the other."""
    variable = weight.variable
    leaves = (segments(each)[-1] for each in (weight.name, variable.name, *variable.aliases))
    return {leaf.lstrip("_") for leaf in leaves if not _AUTOMATIC.fullmatch(leaf)}


def usual_name(name: str, scopes: Iterable[str] = ()) -> str:
    """Keras 2's word for it, after the scopes that it has inside a cell."""
    word = name.lstrip("_").lower()
    inner = [each for each in map(str.lower, scopes) if each in CELL_SCOPES - {"linear"}]
    return "/".join((*inner, _USUAL.get(word, word)))


def name_in(family: str, name: str) -> str:
    usual = usual_name(name)
    return _IN_FAMILY.get(family, {}).get(usual, usual)
