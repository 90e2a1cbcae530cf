"""The `.h5` files of Keras 1 and 2, which list the top layers and name each weight in full."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tflint_ckpt.checkpoints.hdf5 import read_structure
from tflint_ckpt.checkpoints.outlines.classes import (
    LIBRARY,
    MODELS,
    kinds_by_stem,
    split_number,
)
from tflint_ckpt.checkpoints.outlines.configs import (
    Described,
    configured,
    described,
    with_optimizer,
    with_positions,
)
from tflint_ckpt.checkpoints.outlines.scopes import Scoped, by_scope
from tflint_ckpt.checkpoints.outlines.slots import keras_optimizer, spellings
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.inventory import Role, Variable
from tflint_ckpt.core.outline import Outline

_OWN = "top_level_model_weights"
_OPTIMIZER = "optimizer_weights"
# Keras 1 joins a layer's name to its weight's with an underscore. Its `running_std` is a variance.
_KERAS_1_NAMES = {
    "W": "kernel",
    "U": "recurrent_kernel",
    "b": "bias",
    "running_mean": "moving_mean",
    "running_std": "moving_variance",
    "alphas": "alpha",
}
_KERAS_1 = re.compile(
    r"(.+?)_([WUb](?:_[ifcozrh])?|gamma|beta|running_mean|running_std|alphas)(?:_\d+)?"
)


def h5_outline(checkpoint: Checkpoint) -> Outline:
    structure = read_structure(checkpoint)
    variables = _with_scopes(checkpoint.inventory.variables)
    if structure.backend == "theano" and any(len(each.shape or ()) > 2 for each in variables):
        raise UsageError(f"{checkpoint.path} was saved with Theano, whose kernels are flipped")
    model = described(checkpoint.config)
    entries = {each.name: each for each in model.layers} if model else {}
    held: dict[str, list[Variable]] = {name: [] for name in structure.layers}
    for variable in variables:
        held.setdefault(variable.layer, []).append(variable)
    own = [Scoped(each.name.split("/")[-1:], _as_weight(each)) for each in held.pop(_OWN, ())]
    children = [_layer(name, weights, entries) for name, weights in held.items()]
    if state := structure.optimizer:
        named = [
            (each.key.removeprefix(f"{_OPTIMIZER}/").removesuffix(":0"), each) for each in state
        ]
        weights = spellings((each.name, each) for each in variables)
        children.append(keras_optimizer(_OPTIMIZER, named, weights))
    root = replace(by_scope("", "", own), children=tuple(children), is_ordered=True)
    compiled = isinstance(checkpoint.config, dict) and checkpoint.config.get("compile_config")
    return with_positions(with_optimizer(configured(root, model), compiled))


def _as_weight(variable: Variable) -> Variable:
    """A layer may be called `metrics` or `Adam`, but holds no optimizer."""
    return replace(variable, role=Role.WEIGHT) if variable.role is Role.SLOT else variable


def _layer(name: str, variables: Sequence[Variable], entries: Mapping[str, Described]) -> Outline:
    paths = [each.name for each in variables]
    kind = entries[name].kind if name in entries else kinds_by_stem().get(split_number(name)[0])
    is_plain = kind in LIBRARY - MODELS and name in entries and not entries[name].is_custom
    below = _below(name, paths, is_plain)
    members = (Scoped(p.split("/"), _as_weight(v)) for p, v in zip(below, variables, strict=True))
    layer = by_scope(name, name, members)
    if kind == "Embedding" and [each.name for each in layer.weights] == ["kernel"]:
        return replace(layer, weights=(layer.weights[0]._replace(name="embeddings"),))
    return _regrouped(layer, entries.get(name))


def _with_scopes(variables: Sequence[Variable]) -> Sequence[Variable]:
    """Those of a file of Keras 1 under the names that Keras 2 would give them."""
    renamed = []
    for variable in variables:
        old = _KERAS_1.fullmatch(variable.name)
        if re.fullmatch(r"param_\d+", variable.name):
            name = f"{variable.layer}/{variable.name.removeprefix('param_')}"
        elif old and (old[1] == variable.layer or "/" not in variable.name):
            name = f"{old[1]}/{_KERAS_1_NAMES.get(old[2], old[2])}"
        else:
            return variables
        renamed.append(replace(variable, name=name))
    return renamed


def _below(layer: str, paths: Sequence[str], is_plain: bool) -> list[str]:
    """The names without the layer's own scope, or the scopes of the models around it."""
    exact = re.compile(rf"(?:^|/){re.escape(layer)}/")
    if any(exact.search(path) for path in paths):
        return [exact.split(path, maxsplit=1)[-1] for path in paths]
    # A graph numbers a scope that it has seen before, as when a model is built twice.
    repeated = re.compile(rf"(?:.*?/)??{re.escape(layer)}_\d+/")
    starts = {found[0] if (found := repeated.match(path)) else "" for path in paths}
    if len(starts) == 1 and (start := starts.pop()):
        return [path.removeprefix(start) for path in paths]
    # A layer that was renamed after it was built keeps its first scope.
    scopes = {path.rpartition("/")[0] for path in paths}
    if len(scopes) == 1 and (is_plain or _has_same_class(layer, scopes.pop())):
        return [path.rpartition("/")[2] for path in paths]
    return list(paths)


def _has_same_class(layer: str, scope: str) -> bool:
    stem = split_number(layer)[0]
    is_layer = kinds_by_stem().get(stem) in LIBRARY - MODELS
    return is_layer and split_number(scope.rpartition("/")[2])[0] == stem


def _regrouped(model: Outline, entry: Described | None) -> Outline:
    """The weights of a nested model, regrouped under the layers that its config lists.

    A model inside it leaves no scope, and a layer's name may have slashes.
    """
    layers = entry.layers if entry else []
    if not layers or model.weights:
        return model
    # A graph numbers the scopes of a model that is built again.
    for suffix in ("", r"_\d+"):
        left = [weight.variable for each in model.walk() for weight in each.weights]
        children = _claim(model.place, layers, suffix, left)
        if not left:
            return replace(model, children=children)
    return model


def _claim(
    place: str, layers: Sequence[Described], suffix: str, left: list[Variable]
) -> tuple[Outline, ...]:
    """The layers with their weights, which are taken from `left`."""
    found = []
    models = "|".join(map(re.escape, place.split("/")))
    # `conv1/conv` has the first claim on its scope, before `conv1`.
    for layer in sorted(layers, key=lambda each: -each.name.count("/")):
        here = f"{place}/{layer.name}"
        if inner := layer.layers:
            children = _claim(here, inner, suffix, left)
            found.append(Outline(place=here, name=layer.name, children=children))
            continue
        scope = re.compile(rf"((?:(?:{models})/)*{re.escape(layer.name)}{suffix})/(.+)")
        own = {each.key: match for each in left if (match := scope.fullmatch(each.name))}
        if len({match[1] for match in own.values()}) == 1:
            members = [Scoped(own[v.key][2].split("/"), v) for v in left if v.key in own]
            left[:] = [each for each in left if each.key not in own]
            found.append(by_scope(here, layer.name, members))
    return tuple(found)
