"""gin, whose bindings fill in the arguments of the functions and classes that it is told of."""

from functools import partial

from tflint_ckpt.core.origin import Origin
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.containers import Sequence
from tflint_ckpt.interpreter.decorators import decorate
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.registry import External, Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    SPREAD,
    Args,
    Body,
    Const,
    Elements,
    Kwargs,
    Unknown,
    Value,
    is_none,
)
from tflint_ckpt.libraries.settings.gin_bindings import GinConfig
from tflint_ckpt.libraries.settings.injection import Injections, injected
from tflint_ckpt.libraries.stdlib.copying import deep
from tflint_ckpt.libraries.stdlib.file_objects import File

models = Models("gin")
models.alias("gin", "gin.tf", "gin.config")

_READING = "skip_unknown print_includes_and_imports"


def _is_required(value: Value) -> bool:
    return isinstance(value, External) and value.name.endswith(".REQUIRED")


def _with_bindings(rt: Runtime, function: Function, selector: str, name: str) -> Function:
    config, twin = rt.state(GinConfig), injected(rt, function, f"{name}.", is_open=True)
    run_unknown, signature = twin.run, function.node.args
    ordered = [each.arg for each in (*signature.posonlyargs, *signature.args)]

    def run(callee: Function, args: Args, kwargs: Kwargs, on_yield: Body | None) -> Value:
        if SPREAD in kwargs or not config.knows(selector):
            return run_unknown(callee, args, kwargs, on_yield)
        positional, named = list(args), dict(kwargs)
        for parameter in config.parameters(selector):
            bound = partial(config.argument, rt, f"{selector}.{parameter}", function.location)
            if parameter in ordered[: len(args)]:
                if _is_required(args[index := ordered.index(parameter)]):
                    positional[index] = bound()
            elif parameter not in named or _is_required(named[parameter]):
                named[parameter] = bound()
        return function.run(function, positional, named, on_yield)

    twin.run = run
    return twin


def _configure(rt: Runtime, name: Value, module: Value, target: Value) -> Value:
    function = target.lookup("__init__") if isinstance(target, Class) else target
    if not isinstance(function, Function) or not isinstance(target, Class | Function):
        return decorate(rt, External("gin.configurable"), target)
    own = target.name if is_none(name) else name.text(rt)
    home = (rt.getattr(target, "__module__") if is_none(module) else module).text(rt)
    selector = own if "." in own and is_none(module) else f"{home}.{own}"
    configured: Value = _with_bindings(rt, function, selector, own)
    if target is not function:
        target.set_attribute(rt, "__init__", configured)
        configured = target
    rt.state(GinConfig).configurables.put(rt.heap, Const(selector), configured)
    if HOLE in selector:
        rt.state(GinConfig).lose_track(rt)
    return configured


@models.function(ignores="allowlist denylist whitelist blacklist")
def configurable(rt: Runtime, name_or_fn: Value = NONE, module: Value = NONE) -> Value:
    if isinstance(name_or_fn, Class | Function):
        return _configure(rt, NONE, module, name_or_fn)

    def decorator(rt: Runtime, target: Value) -> Value:
        return _configure(rt, name_or_fn, module, target)

    is_name = is_none(name_or_fn) or "builtins.str" in (name_or_fn.types or ())
    return Builtin("gin.configurable", decorator) if is_name else decorator(rt, name_or_fn)


@models.function(ignores="name module allowlist denylist whitelist blacklist")
def external_configurable(rt: Runtime, fn_or_cls: Value) -> Value:
    """It leaves the original as it is."""
    return Unknown(exists=True, library="gin")


@models.function("config_str", "operative_config_str", ignores="*args **kwargs")
def describe(rt: Runtime) -> Value:
    return Unknown(exists=True)


def _changing(rt: Runtime, *parts: object) -> GinConfig:
    rt.state(Injections).note(rt, *parts)
    rt.may_raise()
    return rt.state(GinConfig)


def _texts(rt: Runtime, given: Value) -> list[Const]:
    """Those of a text or a list. One that is not known leaves all bindings unknown."""
    if is_none(given):
        return []
    items, rest, _ = given.content if isinstance(given, Sequence) else Elements((given,))
    texts = [Const(item.text(rt), item.origins | given.origins) for item in items]
    if rest is not None or any(HOLE in text.text(rt) for text in texts):
        rt.state(GinConfig).lose_track(rt)
        return []
    return texts


@models.function(ignores=_READING)
def parse_config(rt: Runtime, bindings: Value) -> Value:
    config = _changing(rt, "bindings", bindings)
    if isinstance(bindings, File):
        config.lose_track(rt)
    elif lines := _texts(rt, bindings):
        origins = frozenset[Origin]().union(*(line.origins for line in lines))
        config.read(rt, "\n".join(line.text(rt) for line in lines), origins)
    return Unknown()


@models.function(ignores=_READING)
def parse_config_file(rt: Runtime, config_file: Value) -> Value:
    config = _changing(rt, "files", config_file)
    for name in _texts(rt, config_file):
        config.read_file(rt, name.text(rt), name.origins)
    return Unknown()


@models.function(ignores=f"*args finalize_config {_READING}")
def parse_config_files_and_bindings(rt: Runtime, config_files: Value, bindings: Value) -> Value:
    parse_config_file(rt, config_files)
    return parse_config(rt, bindings)


@models.function()
def bind_parameter(rt: Runtime, binding_key: Value, value: Value) -> None:
    config = _changing(rt, "parameter", binding_key, value)
    if isinstance(binding_key, Const) and isinstance(binding_key.value, str):
        config.bind(rt, binding_key.value, lambda depth: deep(rt, value))
    else:
        config.lose_track(rt)


@models.function()
def constant(rt: Runtime, name: Value, value: Value) -> None:
    _changing(rt, "constant", name, value).constants.put(rt.heap, name, value)


@models.function()
def add_config_file_search_path(rt: Runtime, location_prefix: Value) -> None:
    config = _changing(rt, "folder", location_prefix)
    for folder in _texts(rt, location_prefix):
        config.search_paths.append(rt, folder)


@models.function()
def finalize(rt: Runtime) -> None:
    rt.may_raise()


@models.function()
def clear_config(rt: Runtime, clear_constants: Value = FALSE) -> None:
    _changing(rt, "clear", clear_constants).lose_track(rt)


@models.fallback()
def other(rt: Runtime, name: str, args: Args, kwargs: Kwargs) -> Value:
    rt.state(Injections).note(rt, None)
    rt.state(GinConfig).lose_track(rt)
    return rt.call_unknown(External(name), args, kwargs)
