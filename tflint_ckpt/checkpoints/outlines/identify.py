"""What names and weights tell of a layer: its class, and who named it."""

import re
from dataclasses import replace

from tflint_ckpt.checkpoints.outlines.classes import (
    WEIGHTLESS,
    kinds_by_stem,
    split_number,
    stems_of,
)
from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.outline import Outline

_KERNEL = "kernel weights bias biases"
_RECURRENT = "kernel recurrent_kernel bias weights biases"
# The weights that a library's class may own, and the ranks that the largest may have.
_OWNED = (
    ("Dense", _KERNEL, (2,)),
    ("Conv1D(Transpose)?", _KERNEL, (3,)),
    ("Conv2D(Transpose)?", _KERNEL, (4,)),
    ("Conv3D(Transpose)?", _KERNEL, (5,)),
    ("DepthwiseConv.D", f"{_KERNEL} depthwise_kernel depthwise_weights", (3, 4)),
    (
        "SeparableConv.D",
        "depthwise_kernel pointwise_kernel depthwise_weights pointwise_weights bias biases",
        (3, 4),
    ),
    ("Embedding", "embeddings", (2,)),
    (
        "(Sync)?BatchNormalization",
        "gamma beta moving_mean moving_variance moving_stddev renorm_mean renorm_stddev "
        "renorm_mean_weight renorm_stddev_weight",
        (),
    ),
    ("(Layer|Group)Normalization", "gamma beta", ()),
    ("Normalization", "mean variance count adapt_mean adapt_variance", ()),
    ("(LSTM|GRU|SimpleRNN|RNN)", _RECURRENT, (2,)),
    ("(Additive)?Attention", "scale concat_score_weight", (0, 1)),
    ("MultiHeadAttention|Bidirectional", "", ()),
)
_TELLING_WEIGHTS = (
    ("embeddings", "Embedding"),
    ("moving_variance", "BatchNormalization"),
    ("pointwise_kernel pointwise_weights", "SeparableConv?"),
    ("depthwise_kernel depthwise_weights", "DepthwiseConv?"),
)
_SLIM = ("Conv", "Conv2d_transpose", "SeparableConv2d", "fully_connected")
_PROJECTIONS = frozenset({"query", "key", "value", "attention_output"})
_DIRECTION = re.compile("^(forward|backward)_")
_HOLDERS = re.compile(
    r".*(RNN|LSTM|GRU|MultiHead|Query|Bidi|Distributed|Spectral|Vectoriz|Lookup).*"
)


def identified(outline: Outline) -> Outline:
    """The same tree, with what its reader left open filled in where that is sure."""
    outline = replace(outline, children=_among_siblings(list(map(identified, outline.children))))
    stem, _ = split_number(_DIRECTION.sub("", outline.name))
    if not outline.kind:
        outline = replace(outline, kind=_kind_by_name(outline, stem) or _kind_by_weights(outline))
    elif not _may_be(outline, outline.kind):
        outline = replace(outline, is_custom=True)
    if outline.kind == "TimeDistributed" and not outline.is_custom:
        outline = _with_wrapped_model(outline)
    # Slim's scopes also hold a layer's normalization, or half of a separable convolution.
    is_automatic = outline.is_numbered or stem in _SLIM or stem in stems_of(outline.kind)
    return replace(outline, is_numbered=bool(stem) and is_automatic)


def _with_wrapped_model(wrapper: Outline) -> Outline:
    """Sets apart a model or custom layer in it, to which a file may give no class or scope."""
    held = [child for child in wrapper.children if _has_weights(child)]
    if not held or any(child.attribute not in ("", "layer") for child in held):
        return wrapper
    if len(held) > 1 or wrapper.weights:
        inner = Outline(
            place=f"{wrapper.place}/layer",
            attribute="layer",
            weights=wrapper.weights,
            children=wrapper.children,
            is_ordered=False,
        )
    else:
        (inner,) = held
    if not inner.kind:
        inner = replace(inner, kind=_kind_by_weights(inner))
    if not inner.kind and any(c.attribute != "cell" and c.weights for c in inner.children):
        inner = replace(inner, kind="" if inner.weights else "Model", is_custom=bool(inner.weights))
    return replace(wrapper, weights=(), children=(inner,))


def _among_siblings(layers: list[Outline]) -> tuple[Outline, ...]:
    """No library counts from `_0`, so a series that does is the user's."""
    series = {each.name.removesuffix("_0") for each in layers if each.name.endswith("_0")}
    return tuple(
        replace(each, is_numbered=False) if each.name.rpartition("_")[0] in series else each
        for each in layers
    )


def _kind_by_name(outline: Outline, stem: str) -> str:
    kind = _ranked(kinds_by_stem().get(stem, ""), outline)
    if kind == "SeparableConv2D" and _kind_by_weights(outline) == "DepthwiseConv2D":
        return ""
    # People call anything `attention` or `rnn`, and write their own classes of those names.
    if kind in ("Attention", "MultiHeadAttention") and not _has_projections(outline):
        return "Attention" if kind == "Attention" and _names(outline) == {"scale"} else ""
    if kind == "RNN" and not outline.weights and not _has_cell(outline):
        return ""
    if stem == "model" and not outline.children:
        return ""
    return kind if _may_be(outline, kind) else ""


def _kind_by_weights(outline: Outline) -> str:
    names = _names(outline)
    told = (
        _ranked(kind, outline) for any_of, kind in _TELLING_WEIGHTS if names & {*any_of.split()}
    )
    if (kind := next(told, "")) and _may_be(outline, kind):
        return kind
    if names == {"mean", "variance", "count"}:
        return "Normalization"
    if _has_projections(outline):
        return "MultiHeadAttention"
    held = [child for child in outline.children if _has_weights(child)]
    if not names and [child.attribute for child in held] == ["forward_layer", "backward_layer"]:
        return "Bidirectional"
    return ""


def _may_be(outline: Outline, kind: str) -> bool:
    """Whether the library's class of this name could hold these weights."""
    if kind in WEIGHTLESS:
        return not _has_weights(outline)
    for pattern, allowed, ranks in _OWNED:
        if re.fullmatch(pattern, kind):
            if not _HOLDERS.fullmatch(kind) and any(map(_has_weights, outline.children)):
                return False
            names = {split_number(name)[0] for name in _names(outline)}
            return names <= {*allowed.split()} and (not ranks or _rank(outline) in (None, *ranks))
    return True


def _ranked(kind: str, outline: Outline) -> str:
    rank = _rank(outline)
    if "?" not in kind:
        return kind
    return kind.replace("?", f"{rank - 2}D") if rank is not None and 3 <= rank <= 5 else ""


def _rank(outline: Outline) -> int | None:
    shapes = (weight.variable.shape for weight in outline.weights)
    return max((len(shape) for shape in shapes if shape is not None), default=None)


def _names(outline: Outline) -> set[str]:
    return {weight.name for weight in outline.weights if weight.name}


def _has_weights(outline: Outline) -> bool:
    """The state of a random generator is none."""
    weights = (weight for each in outline.walk() for weight in each.weights)
    return any(weight.variable.role is not Role.OTHER for weight in weights)


def _has_cell(outline: Outline) -> bool:
    weights = (weight for each in outline.walk() for weight in each.weights)
    return any(weight.name == "recurrent_kernel" for weight in weights) or any(
        child.attribute == "cell" for child in outline.children
    )


def _has_projections(outline: Outline) -> bool:
    held = [child for child in outline.children if _has_weights(child)]
    return {child.name for child in held} == _PROJECTIONS and _rank(held[0]) != 2
