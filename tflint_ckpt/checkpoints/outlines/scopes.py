"""Owners from the scopes in the names of variables, such as `encoder/dense_1/kernel`."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tflint_ckpt.checkpoints.outlines.classes import kinds_by_stem, split_number
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.outline import HeldWeight, Outline

_CELL = re.compile(r"((lstm|gru|simple_rnn|conv_lstm(\dd)?)_cell|stacked_rnn_cells)(_\d+)?")
_CELL_WEIGHTS = frozenset({"kernel", "recurrent_kernel", "bias"})
_KERAS_WEIGHTS = re.compile(
    r"((recurrent|depthwise|pointwise)_)?kernel|bias|gamma|beta|moving_(mean|variance)|embeddings"
)


class Scoped(NamedTuple):
    parts: Sequence[str]
    """What is left of its name below the owner at hand."""
    variable: Variable


def by_scope(place: str, name: str, members: Iterable[Scoped], attribute: str = "") -> Outline:
    """Scopes come in the order of their first variables, which may not be that of the layers."""
    own: list[Scoped] = []
    inner: dict[str, list[Scoped]] = {}
    for member in members:
        first, *rest = member.parts
        if rest:
            inner.setdefault(first, []).append(Scoped(rest, member.variable))
        else:
            own.append(member)
    if cells := _stacked_cells(own):
        own, inner = [], inner | cells
    start = f"{place}/" if place else ""
    layers = _layer_names(list(inner))
    children = (
        by_scope(start + scope, layer, held, _attribute(scope, inner))
        for layer, (scope, held) in zip(layers, inner.items(), strict=True)
    )
    names = _weight_names([member.parts[0] for member in own])
    return Outline(
        place=place,
        name=name,
        attribute=attribute,
        weights=tuple(HeldWeight(each.variable, n) for each, n in zip(own, names, strict=True)),
        children=tuple(children),
        is_ordered=False,
    )


def _layer_names(scopes: list[str]) -> list[str]:
    """A model that is built again in one graph has `dense_3_1` as the scope of `dense_3`."""
    split = [split_number(scope) for scope in scopes]
    is_repeat = len({number for _, number in split}) == 1 and any(
        stem in kinds_by_stem() and number for stem, number in (split_number(s) for s, _ in split)
    )
    if is_repeat:
        return [name for name, _ in split]
    return ["" if scope.isdigit() else scope for scope in scopes]


def _stacked_cells(weights: Sequence[Scoped]) -> dict[str, list[Scoped]]:
    """In TensorFlow 1, Keras's stacked cells share one scope, and the graph numbers their names."""
    cells: dict[str, list[Scoped]] = {}
    for weight in weights:
        name, number = split_number(weight.parts[0])
        cells.setdefault(str(number), []).append(Scoped([name], weight.variable))
    forms = {frozenset(each.parts[0] for each in cell) for cell in cells.values()}
    return cells if len(cells) > 1 and forms == {_CELL_WEIGHTS} else {}


def _weight_names(written: Sequence[str]) -> list[str]:
    """A layer's, without the numbers that a graph adds to names that it has seen before."""
    stems = [split_number(name)[0] for name in written]
    counts = Counter(stems)
    is_layer = all(counts[stem] == 1 and _KERAS_WEIGHTS.fullmatch(stem) for stem in stems)
    return stems if is_layer else list(written)


def _attribute(scope: str, siblings: Iterable[str]) -> str:
    """Keras's wrappers name the scopes of the layers that they hold."""
    if scope.isdigit():
        return scope
    others = [each for each in siblings if each != scope] if "_" in scope else [""]
    if not others and _CELL.fullmatch(scope):
        return "cell"
    for way, opposite in (("forward", "backward"), ("backward", "forward")):
        if scope.startswith(f"{way}_") and len(others) == 1 and others[0].startswith(opposite):
            return f"{way}_layer"
    return ""
