"""What a Keras config adds to an outline: classes, arguments and wiring.

A config is anyone's JSON, so a part that is not as Keras writes it is passed over.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from tflint_ckpt.checkpoints.outlines.classes import KERAS_1, LIBRARY, MODELS, snake_case
from tflint_ckpt.checkpoints.outlines.slots import optimizer_kind
from tflint_ckpt.core.outline import Outline

_NAMELESS = "\0"
"""Starts the stand-in name of a layer in a Sequential, whose `get_config` left its own out."""
_WRAPPED = {"forward_layer": "layer", **{a: a for a in ("backward_layer", "layer", "cell")}}


class Described(NamedTuple):
    """A layer, model or optimizer in a config."""

    kind: str
    name: str
    config: Mapping[str, Any]
    is_custom: bool
    is_operation: bool
    """Keras 3 lists those among a model's layers, and does not count them."""
    feeders: tuple[str, ...] | None
    """The names of the layers whose outputs it takes, call after call."""

    @property
    def layers(self) -> list["Described"]:
        """Those of a graph, if every one of them can be read."""
        listed = self.config.get("layers")
        if not isinstance(listed, list):
            return []
        entries = enumerate(filter(None, map(described, listed)))
        found = [each._replace(name=each.name or f"{_NAMELESS}{n}") for n, each in entries]
        is_whole = len({each.name for each in found}) == len(listed)
        is_graph = self.kind in MODELS or "output_layers" in self.config
        return found if is_whole and is_graph else []


def described(entry: object) -> Described | None:
    if not isinstance(entry, dict) or not isinstance(entry.get("class_name"), str):
        return None
    kind = entry["class_name"].rpartition(">")[2]
    kind, config = KERAS_1.get(kind, kind), entry.get("config")
    # Until Keras 2.2.2, a Sequential's config is the list of its layers.
    config = {"layers": config} if isinstance(config, list) else config
    config = config if isinstance(config, dict) else {}
    name, module = entry.get("name") or config.get("name"), entry.get("module")
    if isinstance(module, str):
        is_custom = module.partition(".")[0] not in ("keras", "tf_keras")
    else:
        is_custom = kind not in LIBRARY or ">" in entry["class_name"] or "module" in entry
    nodes = entry.get("inbound_nodes")
    return Described(
        "Functional" if kind == "Model" else kind,
        name if isinstance(name, str) else "",
        config,
        is_custom,
        isinstance(module, str) and "ops" in module.split(".") and not is_custom,
        None if nodes is None else tuple(_feeders(nodes)),
    )


def _feeders(nodes: object) -> Iterator[str]:
    """Every release refers to a tensor as `[layer, call, output]`, wherever it puts that."""
    match nodes:
        case [str(layer), int(), int(), *keywords]:
            yield layer
            yield from _feeders(keywords)
        case list() | dict():
            for each in nodes.values() if isinstance(nodes, dict) else nodes:
                yield from _feeders(each)


def configured(outline: Outline, entry: Described | None) -> Outline:
    if entry is None:
        return outline
    outline = replace(
        outline,
        kind=entry.kind,
        is_custom=entry.is_custom,
        name=(entry.name or outline.name).partition(_NAMELESS)[0],
        config={key: value for key, value in entry.config.items() if key != "layers"},
    )
    if layers := entry.layers:
        return _wired(outline, layers)
    if entry.is_custom:
        return outline
    return replace(outline, children=tuple(_inner(each, entry) for each in outline.children))


def with_optimizer(outline: Outline, compiled: object) -> Outline:
    """Gives a model's optimizer the class and arguments that `compile` was given."""
    settings = compiled if isinstance(compiled, dict) else {}
    given = settings.get("optimizer_config") or settings.get("optimizer")
    entry = described({"class_name": optimizer_kind([given])} if isinstance(given, str) else given)
    if entry is None:
        return outline
    children = (
        replace(each, kind=entry.kind or each.kind, config=entry.config)
        if each.attribute == "optimizer"
        else each
        for each in outline.children
    )
    return replace(outline, children=tuple(children))


def _inner(child: Outline, wrapper: Described) -> Outline:
    if child.attribute not in _WRAPPED:
        return child
    own = wrapper.config.get(_WRAPPED[child.attribute])
    entry = described(own)
    if entry is None and child.attribute == "backward_layer":
        entry = described(wrapper.config.get("layer"))
        if entry:
            backwards = not entry.config.get("go_backwards")
            entry = entry._replace(config={**entry.config, "go_backwards": backwards})
    return configured(child, entry and entry._replace(name=child.name or entry.name))


def _wired(model: Outline, layers: Sequence[Described]) -> Outline:
    """A graph's children in the order of its config, unless the two disagree."""
    if model.kind == "Sequential":
        held = {child.name for child in model.children}
        layers = [each for each in layers if each.kind != "InputLayer" or each.name in held]
        listed = [child for child in model.children if not child.attribute]
        if model.is_ordered and len(listed) == len(layers):
            layers = [
                each._replace(name=child.name) if _NAMELESS in each.name and child.name else each
                for each, child in zip(layers, listed, strict=True)
            ]
        chain = [(), *((each.name,) for each in layers)]
        layers = [each._replace(feeders=fed) for each, fed in zip(layers, chain, strict=False)]
    names = {each.name for each in layers}
    found = {child.name: child for child in model.children if child.name in names}
    others = [child for child in model.children if found.get(child.name) is not child]
    if any(not child.attribute and any(each.weights for each in child.walk()) for child in others):
        return model
    start = f"{model.place}/" if model.place else ""
    found = {name: Outline(place=start + name.removeprefix(_NAMELESS)) for name in names} | found

    def wired(layer: Described) -> Outline:
        is_known = layer.feeders is not None and names.issuperset(layer.feeders)
        inputs = tuple(found[name].place for name in layer.feeders or ()) if is_known else None
        return replace(configured(found[layer.name], layer), inputs=inputs)

    kept = (child for child in others if child.attribute)
    return replace(model, children=(*map(wired, layers), *kept), is_ordered=True)


def with_positions(holder: Outline) -> Outline:
    """Marks the children that it holds by position, in the words of a checkpoint's keys."""
    children = enumerate(holder.children)
    marked = (replace(each, attribute=each.attribute or f"layer-{n}") for n, each in children)
    return replace(holder, children=tuple(marked))


def counted_names(layers: Sequence[Described]) -> dict[str, Described]:
    """The group that a `.weights.h5` file has for each of a list's layers."""
    seen: Counter[str] = Counter()
    groups = {}
    for layer in (each for each in layers if not each.is_operation):
        stem = snake_case(layer.kind)
        groups[f"{stem}_{seen[stem]}" if seen[stem] else stem] = layer
        seen[stem] += 1
    return groups
