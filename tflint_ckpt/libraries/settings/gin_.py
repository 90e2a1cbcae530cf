"""gin, whose bindings fill in the arguments of the functions and classes that it is told of."""

from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.decorators import decorate
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.registry import External, Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Args, Kwargs, Unknown, Value, is_none
from tflint_ckpt.libraries.settings.injection import Injections, injected

models = Models("gin")
models.alias("gin", "gin.tf", "gin.config")

_BINDING = frozenset(
    """
    add_config_file_search_path bind_parameter clear_config constant finalize parse_config
    parse_config_file parse_config_files_and_bindings
    """.split()  # noqa: SIM905
)


def _configure(rt: Runtime, name: Value, target: Value) -> Value:
    function = target.lookup("__init__") if isinstance(target, Class) else target
    if not isinstance(function, Function) or not isinstance(target, Class | Function):
        return decorate(rt, External("gin.configurable"), target)
    prefix = f"{target.name if is_none(name) else name.text(rt)}."
    twin = injected(rt, function, prefix, is_open=True)
    if target is function:
        return twin
    target.set_attribute(rt, "__init__", twin)
    return target


@models.function(ignores="module allowlist denylist whitelist blacklist")
def configurable(rt: Runtime, name_or_fn: Value = NONE) -> Value:
    if isinstance(name_or_fn, Class | Function):
        return _configure(rt, NONE, name_or_fn)

    def decorator(rt: Runtime, target: Value) -> Value:
        return _configure(rt, name_or_fn, target)

    is_name = is_none(name_or_fn) or "builtins.str" in (name_or_fn.types or ())
    return Builtin("gin.configurable", decorator) if is_name else decorator(rt, name_or_fn)


@models.function(ignores="name module allowlist denylist whitelist blacklist")
def external_configurable(rt: Runtime, fn_or_cls: Value) -> Value:
    """It leaves the original as it is."""
    return Unknown(exists=True, library="gin")


@models.function("config_str", "operative_config_str", ignores="*args **kwargs")
def describe(rt: Runtime) -> Value:
    return Unknown(exists=True)


@models.fallback()
def other(rt: Runtime, name: str, args: Args, kwargs: Kwargs) -> Value:
    configuration = rt.state(Injections)
    if name.removeprefix("gin.") not in _BINDING:
        configuration.note(rt, None)
        return rt.call_unknown(External(name), args, kwargs)
    configuration.note(rt, name, *args, *(part for pair in sorted(kwargs.items()) for part in pair))
    rt.may_raise()
    return Unknown()
