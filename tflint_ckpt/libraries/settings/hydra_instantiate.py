"""`hydra.utils.instantiate`, which calls what the `_target_` of a config names."""

from tflint_ckpt.interpreter.containers import List, is_too_large
from tflint_ckpt.interpreter.functions import keywords_of
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.scopes import Module
from tflint_ckpt.interpreter.values import (
    FALSE,
    SPREAD,
    TRUE,
    Args,
    Const,
    Unknown,
    Value,
    is_none,
)
from tflint_ckpt.libraries.adapters import spread_function
from tflint_ckpt.libraries.settings.omegaconf_nodes import (
    ConfigNode,
    DictConfig,
    ListConfig,
    Missing,
    adopted,
    as_container,
)
from tflint_ckpt.libraries.settings.options import known
from tflint_ckpt.libraries.stdlib.functools import Partial

models = Models("hydra.utils")


def _unfollowed(rt: Runtime, *given: Value) -> Value:
    return rt.library.call_unmodelled(rt, "hydra.utils.instantiate", given, {})


@models.function("get_class", "get_method", "get_static_method", "get_object")
def locate(rt: Runtime, path: Value) -> Value:
    if not isinstance(path, Const | Unknown):
        return path
    parts = path.text(rt).split(".")
    if not all(part.isidentifier() for part in parts):
        return Unknown(path.origins, library="hydra")
    found = rt.code.import_module(parts[0])
    for count, part in enumerate(parts[1:], 2):
        if isinstance(found, Module) and found.attribute(rt, part) is None:
            found = rt.code.import_module(".".join(parts[:count]))
        else:
            found = rt.getattr(found, part)
    return found.tagged(path.origins)


@spread_function(models, "instantiate", "call")
def instantiate(rt: Runtime, config: Value, *args: Value, **kwargs: Value) -> Value:
    if is_none(config):
        return config
    node = adopted(rt, config, config.parent if isinstance(config, ConfigNode) else None)
    if isinstance(node, DictConfig) and SPREAD not in kwargs:
        node.merge(rt, Dict.of(kwargs))
    elif kwargs or not isinstance(node, ListConfig):
        return _unfollowed(rt, config, *args, *kwargs.values())
    return _unfollowed(rt, node, *args) if is_too_large(node) else _build(rt, node, args, "none")


def _build(rt: Runtime, node: Value, args: Args, convert: str) -> Value:
    recursive = True

    def inner(value: Value) -> Value:
        built = _build(rt, value, (), convert) if recursive else value
        return built if convert == "none" else as_container(built, resolve=True)

    def container(plain: Value) -> Value:
        return adopted(rt, plain) if convert == "none" else plain

    if isinstance(node, ListConfig):
        return container(List(node.content.map(inner)))
    if not isinstance(node, DictConfig):
        return node
    entries = keywords_of(node)
    convert = known(entries.pop("_convert_", Const(convert)))
    recursive = known(entries.pop("_recursive_", TRUE))
    is_partial = known(entries.pop("_partial_", FALSE))
    if SPREAD in entries or None in (convert, recursive, is_partial):
        return _unfollowed(rt, node, *args)
    if (target := entries.pop("_target_", None)) is None:
        pairs = [(key, inner(value)) for key, value in node.pairs()[0]]
        return container(Dict(Entries.from_pairs(pairs)))
    callee = locate(rt, target)
    kwargs = {
        name: inner(value)
        for name, value in entries.items()
        if not (is_partial and isinstance(node.stored(name), Missing))
    }
    stored, rest, _ = kwargs.pop("_args_", List()).elements(rt)
    if rest is not None and not args:
        kwargs[SPREAD] = rest
    if is_partial:
        return Partial(callee, args or stored, kwargs)
    with rt.paths.depending(target.origins):
        return callee.call(rt, args or stored, kwargs)
