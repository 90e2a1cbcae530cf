"""A layer as its parts: the cells, directions and projections that hold its weights."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tflint_ckpt.core.outline import HeldWeight, Outline
from tflint_ckpt.repair.remap.layouts import names
from tflint_ckpt.repair.remap.layouts.fresh import is_transient
from tflint_ckpt.repair.remap.plan import CannotRemap
from tflint_ckpt.restore.wording import count, some

_WRAPPERS = {"Bidirectional", "TimeDistributed", "RNN", "StackedRNNCells", "SpectralNormalization"}
_ATTENTION = {"MultiHeadAttention", "GroupQueryAttention", "GroupedQueryAttention"}
_WEIGHTED = re.compile(r"Dense|Conv|LSTM|GRU|RNN|Embedding|BatchNormalization")
_ROLES = {
    "forward": r"forward(_.*)?|fw",
    "backward": r"backward(_.*)?|bw",
    **{name: rf"_?{name}(_dense)?" for name in ("query", "key", "value", "gate")},
    "output": r"_?output_dense|attention_output",
}


@dataclass(frozen=True)
class LayerPart:
    path: tuple[Outline, ...]
    """From the layer down to the owner of the weights."""
    weights: tuple[HeldWeight, ...]
    role: str = ""
    """Which direction or projection it is, if its layer has several."""

    @property
    def owner(self) -> Outline:
        return self.path[-1]

    @property
    def title(self) -> str:
        return self.owner.place.rstrip("/") or self.owner.name or "the model"

    @cached_property
    def config(self) -> Mapping[str, object]:
        return {name: value for each in self.path for name, value in each.config.items()}

    @cached_property
    def by_name(self) -> Mapping[str, HeldWeight]:
        return {_usual_name(self.owner, weight): weight for weight in self.weights}

    @cached_property
    def scopes(self) -> list[str]:
        """The parts of a key before its weight's name."""
        return names.segments(self.weights[0].variable.key)[:-1] if self.weights else []

    @cached_property
    def family(self) -> str:
        if self.owner.is_custom:
            return ""
        kinds = (names.family_of(each.kind) for each in reversed(self.path))
        return names.family_by_weights(self.by_name) or next(filter(None, kinds), "")


def has_parts(layer: Outline) -> bool:
    """Whether it is a library's layer whose sublayers are its own affair."""
    is_known = layer.kind in _WRAPPERS | _ATTENTION
    return not layer.is_custom and (is_known or names.family_of(layer.kind) in names.RECURRENT)


def is_one_layer(layer: Outline) -> bool:
    """Whether `copies` pairs all that is in it. A wrapper around a model holds layers to pair."""
    inner = (each for each in layer.walk() if each.is_custom)
    models = (each for each in layer.walk() if each.kind in ("Sequential", "Functional", "Model"))
    # An `.h5` file has the layers of such a model directly in the wrapper.
    if layer.kind == "TimeDistributed" and layer.children[1:]:
        return False
    return has_parts(layer) and not any(inner) and not any(models)


def is_unbuilt(layer: Outline) -> bool:
    """Whether it has no weights, though every built layer of its class has."""
    always_has = _WEIGHTED.search(names.family_of(layer.kind)) and not layer.is_custom
    return bool(always_has) and not any(each.weights for each in layer.walk())


def own_part(layer: Outline) -> LayerPart:
    return LayerPart((layer,), tuple(each for each in layer.weights if not is_transient(each)))


def parts_of(layer: Outline) -> list[LayerPart]:
    parts = list(_parts((layer,)))
    if not parts[1:]:
        return parts
    # What all share, such as a layer that is called `key`, tells none from another.
    nodes, scopes = _shared([p.path for p in parts]), _shared([p.scopes for p in parts])
    told = [(part, [*_labels(part.path[nodes:]), *part.scopes[scopes:]]) for part in parts]
    told.sort(key=lambda each: _index(each[1]))
    return [replace(part, role=_role(labels)) for part, labels in told]


def paired_parts(old: Outline, new: Outline) -> list[tuple[LayerPart, LayerPart]]:
    if not has_parts(new):
        is_wrapped = old.kind == "TimeDistributed" and not old.weights
        is_flat = is_wrapped or "cell" in old.kind.lower()
        if not is_flat:
            return [(own_part(old), own_part(new))]
    if new.kind == "SpectralNormalization" and new.children:
        return list(zip(_spectral_parts(old), _spectral_parts(new), strict=True))
    ours, theirs = _by_role(parts_of(new)), _by_role(parts_of(old))
    if _counts(ours) != _counts(theirs):
        raise CannotRemap(
            f"{new.place} has {_counts(ours)}, and the saved {old.place} has {_counts(theirs)}; "
            "build the layer as it was saved"
        )
    return [pair for role in ours for pair in _in_order(theirs[role], ours[role])]


def _spectral_parts(wrapper: Outline) -> tuple[LayerPart, LayerPart]:
    """Its vector, and its layer. Both hold the kernel, which a file may have in either or both."""
    inner = [weight for child in wrapper.children for e in child.walk() for weight in e.weights]
    own = sorted(wrapper.weights, key=names.position)
    named = [each for each in own if names.own_name(each)]
    vector = [each for each in named if names.own_name(each).endswith("u")] if named else own[-1:]
    rest = [*(each for each in named if each not in vector), *inner]
    path = (wrapper, *wrapper.children[:1])
    return LayerPart((wrapper,), tuple(vector)), LayerPart(path, tuple(rest))


def _parts(path: tuple[Outline, ...]) -> Iterator[LayerPart]:
    owner = path[-1]
    inner = [child for child in owner.children if _is_cell_scope(child)]
    weights = [*owner.weights, *(w for child in inner for e in child.walk() for w in e.weights)]
    # An `.h5` file lists the weights of a layer's parts together, and only their keys tell.
    folders = defaultdict[tuple[str, ...], list[HeldWeight]](list)
    for weight in weights:
        if not is_transient(weight):
            is_listed = weight.variable.key.endswith(":0") and not owner.is_custom
            folders[tuple(names.segments(weight.variable.key)[:-1]) * is_listed].append(weight)
    yield from (LayerPart(path, tuple(each)) for each in folders.values())
    for child in owner.children:
        if child not in inner:
            yield from _parts((*path, child))


def _is_cell_scope(child: Outline) -> bool:
    return (
        not child.kind and child.place.rstrip("/").rpartition("/")[2].lower() in names.CELL_SCOPES
    )


def _usual_name(owner: Outline, weight: HeldWeight) -> str:
    key = weight.variable.key
    inner = [] if key.endswith(":0") else names.segments(key.removeprefix(owner.place))[:-1]
    return names.usual_name(names.own_name(weight), inner)


def _shared(paths: list[Sequence[object]]) -> int:
    """The length of their common start."""
    levels = list(zip(*paths, strict=False))
    return next((depth for depth, level in enumerate(levels) if len({*level}) > 1), len(levels))


def _labels(path: Sequence[Outline]) -> list[str]:
    return [*(each.attribute for each in path), *(each.name for each in path)]


def _role(labels: list[str]) -> str:
    found = (
        role
        for label in labels
        for role, form in _ROLES.items()
        if re.fullmatch(form, label, re.IGNORECASE)
    )
    return next(found, "")


def _index(labels: list[str]) -> int:
    """A cell's place in its stack, where a key gives it."""
    found = (re.fullmatch(r"(?:cell_?)?(\d+)", label, re.IGNORECASE) for label in labels)
    return next((int(each[1]) for each in found if each), 0)


def _by_role(parts: list[LayerPart]) -> dict[str, list[LayerPart]]:
    roles = defaultdict[str, list[LayerPart]](list)
    for part in parts:
        roles[part.role].append(part)
    return roles


def _counts(roles: Mapping[str, list[LayerPart]]) -> str:
    counts = (count(len(parts), f"{role} part".strip()) for role, parts in sorted(roles.items()))
    return some(counts, 6) or "no weights"


def _in_order(old: list[LayerPart], new: list[LayerPart]) -> Iterator[tuple[LayerPart, LayerPart]]:
    ordered = ("StackedRNNCells", "Sequential")
    if new[1:] and not all(any(each.kind in ordered for each in part.path) for part in new):
        raise CannotRemap(
            f"nothing tells which of the layers in {old[0].path[0].place} is which; "
            "pass --map to pair them"
        )
    if all(part.path[1:] and not part.path[-2].is_ordered for part in old):
        # Keras's own files count the cells of a stack class by class.
        old, new = (sorted(side, key=lambda part: part.owner.kind) for side in (old, new))
    return zip(old, new, strict=True)
