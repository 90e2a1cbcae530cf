"""How each format finds the saved value of a variable."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.inventory import Inventory, Role, Variable


class Layout(NamedTuple):
    found: dict[str, Variable]
    """The saved variable for each wanted key that has one."""
    optional: frozenset[str] = frozenset()
    """Wanted keys whose absence the loader passes over in silence."""
    surplus: tuple[Variable, ...] = ()
    """Saved variables that make the loader raise, because nothing takes them."""
    positional: bool = False
    """One variable more or less would move the others."""


def _by_name(wanted: Inventory, saved: Inventory) -> Layout:
    return Layout({key: saved.by_key[key] for key in wanted.by_key if key in saved.by_key})


def _by_object(wanted: Inventory, saved: Inventory) -> Layout:
    """A variable is stored under one of its paths, and is found along any of them."""
    reachable = {path: v for v in saved.variables for path in v.aliases} | saved.by_key
    found = {}
    for variable in wanted.variables:
        paths = (path for path in (variable.key, *variable.aliases) if path in reachable)
        if path := next(paths, None):
            found[variable.key] = reachable[path]
    return Layout(found, frozenset(wanted.by_key))


def _layers(inventory: Inventory) -> dict[str, list[Variable]]:
    """The variables of each layer, as a Keras file groups them."""
    layers = defaultdict(list)
    for variable in inventory.variables:
        layers[variable.layer].append(variable)
    return layers


def _within_layers(pairs: list[tuple[list[Variable], list[Variable]]]) -> Layout:
    """Keras insists that two layers have equally many weights, and pairs them in order."""
    found, surplus = dict[str, Variable](), list[Variable]()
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
        found |= {a.key: b for a, b in zip(ours, theirs, strict=False)}
        surplus += theirs[len(ours) :]
    return Layout(found, surplus=tuple(surplus))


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
    layout = _within_layers([(ours[name], theirs.get(name, [])) for name in fitting])
    optional = frozenset(v.key for name in optimizers for v in ours[name])
    return layout._replace(optional=optional, positional=True)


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
