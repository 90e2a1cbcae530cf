"""Where a `.keras` file keeps the layers that its config lists, and which saved layer each is."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from tflint_ckpt.checkpoints.outlines.classes import split_number
from tflint_ckpt.core.outline import Outline
from tflint_ckpt.frameworks.keras.naming import by_words
from tflint_ckpt.repair.remap.pairing.steps import squeezed
from tflint_ckpt.repair.remap.whole.entries import Json, is_custom, is_operation, new_name

_POSITION = re.compile(r"layer-(\d+)")
_PROJECTIONS = ("query", "key", "value", "output")
_WRAPPED = {"TimeDistributed": "layer", "RNN": "cell"}


class Nameless(NamedTuple):
    """A member of a Sequential whose `get_config` has left its name out."""

    kind: str
    position: int
    total: int
    """Both are counted without the input."""

    def among(self, layers: list[Outline]) -> list[Outline]:
        placed = {
            int(found[1]): each
            for each in layers
            if (found := _POSITION.fullmatch(each.attribute)) and each.kind != "InputLayer"
        }
        if len(placed) == self.total:
            return [placed[sorted(placed)[self.position]]]
        # An `.h5` file does not keep the order inside a nested model.
        return [e for e in layers if squeezed(split_number(e.name)[0]) == squeezed(self.kind)]


class Leaf(NamedTuple):
    """A layer or a model whose config has no graph."""

    entry: Json
    place: str
    names: tuple[str | Nameless | None, ...]
    """Those of the layers on the way to it. None stands for the one that a wrapper holds."""

    @property
    def title(self) -> str:
        names = (f"layer {n.position}" if isinstance(n, Nameless) else n for n in self.names)
        return f"{'/'.join(filter(None, names)) or 'the model'} ({self.entry['class_name']})"

    def within(self, model: Outline) -> Outline | None:
        found = [model]
        for name in self.names:
            inner = [each for node in found for each in _members(node)]
            if name is None:
                # An `.h5` file has no level for it.
                found = [each for each in inner if each.attribute in _WRAPPED.values()] or found
            elif isinstance(name, Nameless):
                found = name.among(inner)
            else:
                found = [each for each in inner if new_name(each.name) == name]
            found = [each for each in found if holds(each)] or found
        return found[0] if len(found) == 1 else None


def holds(node: Outline) -> bool:
    return any(each.weights for each in node.walk())


def _members(node: Outline) -> Iterator[Outline]:
    """Its layers, with or without a list between."""
    for child in node.children:
        is_list = not child.name and child.kind in ("", "list") and not child.weights
        yield from _members(child) if is_list else [child]


def has_graph(entry: Json) -> bool:
    config = entry["config"]
    return "input_layers" in config or (entry["class_name"] == "Sequential" and "layers" in config)


def leaves(leaf: Leaf) -> Iterator[Leaf]:
    entry, config = leaf.entry, leaf.entry["config"]
    key = None if is_custom(entry) else _WRAPPED.get(entry["class_name"])
    if has_graph(entry):
        listed = [each for each in config["layers"] if not is_operation(each)]
        inputs = sum(each["class_name"] == "InputLayer" for each in listed)
        for n, (place, each) in enumerate(_numbered(below(leaf.place, "layers"), listed)):
            name = each.get("name") or each["config"].get("name")
            name = name or Nameless(each["class_name"], n - inputs, len(listed) - inputs)
            yield from leaves(Leaf(each, place, (*leaf.names, name)))
    elif key and (has_graph(config[key]) or is_custom(config[key])):
        yield from leaves(Leaf(config[key], below(leaf.place, key), (*leaf.names, None)))
    else:
        yield leaf


def holders(entry: Json, place: str, role: str = "") -> Iterator[tuple[str, str, str]]:
    """The role, class and place of each part of a library's layer that may have weights."""
    kind, config = entry["class_name"], entry["config"]
    if kind == "Bidirectional":
        backward = config.get("backward_layer") or config["layer"]
        yield from holders(config["layer"], f"{place}/forward_layer", "forward")
        yield from holders(backward, f"{place}/backward_layer", "backward")
    elif kind == "MultiHeadAttention":
        yield from ((each, "EinsumDense", f"{place}/{each}_dense") for each in _PROJECTIONS)
    elif kind == "StackedRNNCells":
        for inner, cell in _numbered(f"{place}/cells", config["cells"]):
            yield from holders(cell, inner, role)
    elif held := next((key for key in ("cell", "layer") if key in config), None):
        yield from holders(config[held], f"{place}/{held}", role)
    else:
        yield role, kind, f"{place}/cell" if "return_sequences" in config else place


def below(place: str, name: str) -> str:
    return f"{place}/{name}".strip("/")


def _numbered(place: str, entries: Iterable[Json]) -> Iterator[tuple[str, Json]]:
    counts = Counter[str]()
    for entry in entries:
        stem = by_words(entry["class_name"])
        yield f"{place}/{stem}_{counts[stem]}" if counts[stem] else f"{place}/{stem}", entry
        counts[stem] += 1


def with_class_names(data: Json, names: Mapping[str, str]) -> Json:
    """A custom layer is filed under its Python name, which need not be the registered one."""
    if isinstance(data, list):
        return [with_class_names(each, names) for each in data]
    if not isinstance(data, dict):
        return data
    new = {key: with_class_names(each, names) for key, each in data.items()}
    if data.get("registered_name") in names and is_custom(data):
        new["class_name"] = names[data["registered_name"]]
    return new
