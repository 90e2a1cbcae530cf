"""How each format finds the saved value of a variable."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.inventory import Inventory, Role, Variable
from tflint_ckpt.core.routes import ATTRIBUTES, MAX_PATHS
from tflint_ckpt.core.shape import conflict, sizes_of

_CONTAINER = re.compile(r"/container(_\d+)?/")


class Layout(NamedTuple):
    found: dict[str, Variable]
    """The saved variable for each wanted key that has one."""
    optional: frozenset[str] = frozenset()
    """Wanted keys whose absence the loader passes over in silence."""
    surplus: tuple[Variable, ...] = ()
    """Saved variables that make the loader raise, because nothing takes them."""
    positional: bool = False
    """One variable more or less would move the others."""
    uneven: frozenset[str] = frozenset()
    """Wanted keys in layers with another number of weights, which `skip_mismatch` skips whole."""
    unsure: frozenset[str] = frozenset()
    """Wanted keys that may find a value along a path beyond the limit."""


def _by_name(wanted: Inventory, saved: Inventory) -> Layout:
    return Layout({key: saved.by_key[key] for key in wanted.by_key if key in saved.by_key})


def _by_object(wanted: Inventory, saved: Inventory) -> Layout:
    """A variable is stored under one of its paths, and is found along any of them, but only once.

    In a file that a Saver wrote, it is found by its name.
    """
    if not any(ATTRIBUTES in key for key in saved.by_key):
        found = {v.key: saved.by_key[v.name] for v in wanted.variables if v.name in saved.by_key}
        return Layout(found, frozenset(wanted.by_key))
    reachable = {path: v for v in saved.variables for path in v.aliases} | saved.by_key
    found, taken = {}, set()
    offers = [(path, v) for v in wanted.variables for path in (v.key, *v.aliases)]
    # TensorFlow walks the saved graph breadth first, which meets the stored paths first.
    for path, variable in sorted(offers, key=lambda o: (o[0].count("/"), o[0] not in saved.by_key)):
        value = reachable.get(path)
        if value and variable.key not in found and value.key not in taken:
            found[variable.key] = value
            taken.add(value.key)
    spare = [value for value in saved.variables if value.key not in taken]
    crowded = list(filter(_has_more_paths, spare))
    unsure = frozenset(
        variable.key
        for variable in wanted.variables
        if variable.key not in found and (spare if _has_more_paths(variable) else crowded)
    )
    return Layout(found, frozenset(wanted.by_key), unsure=unsure)


def _has_more_paths(variable: Variable) -> bool:
    return 1 + len(variable.aliases) >= MAX_PATHS


def _layers(inventory: Inventory) -> dict[str, list[Variable]]:
    """The variables of each layer, as a Keras file groups them."""
    layers = defaultdict(list)
    for variable in inventory.variables:
        layers[variable.layer].append(variable)
    return layers


def _within_layers(pairs: list[tuple[list[Variable], list[Variable]]]) -> Layout:
    """Keras insists that two layers have equally many weights, and pairs them in order."""
    found, surplus = dict[str, Variable](), list[Variable]()
    uneven = frozenset(v.key for ours, theirs in pairs if len(ours) != len(theirs) for v in ours)
    for ours, theirs in pairs:
        if len(ours) != len(theirs):
            # It raises. Names then say better than positions which weights are the odd ones.
            named = {_leaf(variable): variable for variable in theirs}
            if len(named) == len(theirs) and (
                named.keys() <= set(map(_leaf, ours)) or named.keys() >= set(map(_leaf, ours))
            ):
                found |= {v.key: named.pop(_leaf(v)) for v in ours if _leaf(v) in named}
                surplus += named.values()
                continue
        before = [None, *ours]
        found |= {a.key: _converted(a, b, c) for a, b, c in zip(ours, theirs, before, strict=False)}
        surplus += theirs[len(ours) :]
    return Layout(found, surplus=tuple(surplus), uneven=uneven)


def _converted(wanted: Variable, saved: Variable, previous: Variable | None) -> Variable:
    """Reading an `.h5` file, Keras converts the doubled bias of cuDNN's LSTM and GRU both ways."""
    is_recurrent = previous is not None and _leaf(previous).startswith("recurrent_kernel")
    match sizes_of(previous.shape) if previous and is_recurrent else None:
        case [int(units), int(width)]:
            plain = (width,) if width == 4 * units else (2, width)
            shapes = {tuple(sizes_of(each.shape) or ()) for each in (wanted, saved)}
            if shapes == {plain, (2 * width,)}:
                return replace(saved, shape=wanted.shape)
    return saved


def _leaf(variable: Variable) -> str:
    return variable.key.rpartition("/")[2]


def _by_order(wanted: Inventory, saved: Inventory) -> Layout:
    ours, theirs = _layers(wanted), _layers(saved)
    if len(ours) == len(theirs):
        pairs = list(zip(ours.values(), theirs.values(), strict=True))
    else:
        # It raises. Names then say better than positions which layers are the odd ones.
        pairs = [(ours.get(name, []), theirs.get(name, [])) for name in ours | theirs]
    return _within_layers(pairs)._replace(positional=True)


def _by_layer_name(wanted: Inventory, saved: Inventory) -> Layout:
    ours, theirs = _layers(wanted), _layers(saved)
    layout = _within_layers([(ours[name], theirs[name]) for name in ours if name in theirs])
    unmatched = (v.key for name in ours if name not in theirs for v in ours[name])
    return layout._replace(optional=frozenset(unmatched))


def _by_path(wanted: Inventory, saved: Inventory) -> Layout:
    """Layers that only the file has are ignored, and so is an optimizer that does not fit."""
    ours, theirs = _layers(wanted), _layers(saved)
    optimizers = {v.layer for v in wanted.variables if v.role is Role.SLOT}
    optimizers |= {name for name in ours if name.rpartition("/")[2].endswith("optimizer")}
    fitting = (n for n in ours if n not in optimizers or len(ours[n]) == len(theirs.get(n, ())))
    layout = _within_layers([(ours[name], _first_fit(ours[name], theirs)) for name in fitting])
    lenient = optimizers | {name for name in ours if _lacks_container(name, theirs)}
    optional = frozenset(v.key for name in lenient for v in ours[name])
    unwanted = (v for name in sorted(wanted.weightless) for v in theirs.get(name, ()))
    return layout._replace(optional=optional, positional=True, surplus=(*layout.surplus, *unwanted))


def _first_fit(layer: list[Variable], saved: dict[str, list[Variable]]) -> list[Variable]:
    """A layer is loaded from the first of its paths that fits. Failing that, its own is blamed."""
    paths = (layer[0].layer, *(alias.rpartition("/vars/")[0] for alias in layer[0].aliases))
    for group in (saved.get(path, []) for path in paths):
        pairs = zip(layer, group, strict=False)
        if len(group) == len(layer) and not any(conflict(a.shape, b.shape) for a, b in pairs):
            return group
    return saved.get(paths[0], [])


def _lacks_container(layer: str, saved: Iterable[str]) -> bool:
    """Keras 3 only warns when the file lacks a whole list within a list."""
    containers = (layer[: found.end()] for found in _CONTAINER.finditer(layer))
    return any(not any(name.startswith(each) for name in saved) for each in containers)


LAYOUTS: dict[Matching, Callable[[Inventory, Inventory], Layout]] = {
    Matching.NAME: _by_name,
    Matching.OBJECT: _by_object,
    Matching.ORDER: _by_order,
    Matching.LAYER_NAME: _by_layer_name,
    Matching.PATH: _by_path,
}


def reads(loader: Matching, file: Matching) -> bool:
    """Whether a loader understands a file. An `.h5` file serves two of them."""
    return loader is file or {loader, file} == {Matching.ORDER, Matching.LAYER_NAME}
