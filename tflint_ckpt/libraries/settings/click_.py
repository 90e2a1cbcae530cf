"""`click`: commands, groups and their parameters."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

from tflint_ckpt.interpreter.containers import Dict, List, Sequence, Tuple
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.native import Builtin, Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    Args,
    Const,
    Kwargs,
    Unknown,
    Value,
    is_none,
    string,
)
from tflint_ckpt.libraries.adapters import known_text
from tflint_ckpt.libraries.builtins.execution import exit_program
from tflint_ckpt.libraries.settings import options
from tflint_ckpt.libraries.settings.options import TO_BOOL, Occurrence, Option, known
from tflint_ckpt.libraries.stdlib.os_ import environ

models = Models("click")
models.alias("builtins.int", "click.INT")
models.alias("builtins.float", "click.FLOAT")
models.alias("builtins.str", "click.STRING")
models.alias("argparse.FileType", "click.File")
models.define(TO_BOOL, "BOOL")

_PARAMETERS = "__click_params__"


class _Type(Native):
    """A parameter type that restricts values, or leaves them as text."""

    def __init__(self, convert: Value | None = None, choices: tuple[object, ...] = ()) -> None:
        super().__init__()
        self.convert, self.choices = convert, choices


@models.function("Choice")
def choice(rt: Runtime, choices: Value, *args: Value, **kwargs: Value) -> Value:
    return _Type(choices=options.plain_choices(rt, choices))


@models.function("Path")
def path(rt: Runtime, *args: Value, **kwargs: Value) -> Value:
    return _Type(kwargs.get("path_type"))


@models.function("IntRange")
def int_range(rt: Runtime, *args: Value, **kwargs: Value) -> Value:
    return _Type(rt.library.resolve(rt, "builtins.int"))


@models.function("FloatRange")
def float_range(rt: Runtime, *args: Value, **kwargs: Value) -> Value:
    return _Type(rt.library.resolve(rt, "builtins.float"))


class _Parameter(Value):
    def __init__(self, option: Option, spec: Kwargs) -> None:
        self.option, self.spec = option, spec

    def value(
        self, rt: Runtime, uses: list[Occurrence], context: _Context, current: Value
    ) -> Value:
        option = self.option
        own = [use for use in uses if use.option is option]
        value = NONE if own else self._default(rt, current)
        for use in own:
            value = option.apply(rt, use, value)
        if context.typed:
            value = option.read(rt, value, own)
        if isinstance(value, List) and self._is_plural:
            value = Tuple(value.content)
        callback = self.spec.get("callback", NONE)
        return value if is_none(callback) else rt.call(callback, context, Unknown(), value)

    def _default(self, rt: Runtime, current: Value) -> Value:
        option, default = self.option, self.option.default or NONE
        if isinstance(default, Function):
            default = rt.call(default)
        if variable := self.spec.get("envvar"):
            default = environ(rt).get(rt, variable, default)
        if is_none(default):
            return List() if option.action == "append" or option.nargs == "*" else current
        if isinstance(default, Sequence) and self._is_plural:
            return List(option.converted(rt, item) for item in default.content.items)
        return option.converted(rt, default)

    @property
    def _is_plural(self) -> bool:
        return self.option.action == "append" or self.option.nargs not in (None, 0, "?")


def _typed(rt: Runtime, spec: Kwargs) -> dict[str, Any]:
    """The conversion of a parameter, which click infers from the default when none is named."""
    kind = spec.get("type")
    if isinstance(kind, _Type):
        return {"convert": kind.convert, "choices": kind.choices}
    if kind is None or is_none(kind):
        sample = known(spec.get("default"))
        sample = sample[0] if isinstance(sample, list | tuple) and sample else sample
        if not isinstance(sample, int | float):
            return {}
        kind = rt.library.resolve(rt, f"builtins.{type(sample).__name__}")
    if getattr(kind, "name", "") == "builtins.bool":
        return {"convert": TO_BOOL}
    return {"convert": kind}


def _attaching(parameter: _Parameter) -> Builtin:
    def attach(rt: Runtime, function: Value) -> Value:
        target = function.callback if isinstance(function, ClickCommand) else function
        target.set_attribute(rt, _PARAMETERS, Tuple((parameter, *_parameters(rt, target))))
        return function

    return Builtin("click.decorator", attach)


def _parameters(rt: Runtime, function: Value) -> list[_Parameter]:
    attached = function.attribute(rt, _PARAMETERS)
    return [p for p in (attached.parts() if attached else ()) if isinstance(p, _Parameter)]


def _identifier(name: str) -> str:
    return name.lstrip("-").replace("-", "_").lower()


@models.function()
def option(rt: Runtime, *declarations: Value, **spec: Value) -> Value:
    texts = [str(declaration.plain()) for declaration in declarations]
    sides = [text.partition("/") for text in texts if text.lstrip().startswith(("-", "/"))]
    flags = tuple(on.strip() for on, _, _ in sides if on.strip())
    negations = tuple(off.strip() for _, _, off in sides if off.strip())
    spelling = (*(flag for flag in flags if flag.startswith("--")), *flags, "")[0]
    default = spec.get("default", NONE)
    fields = _typed(rt, spec)
    if "flag_value" in spec:
        const = spec["flag_value"]
        default = const if default.truth(rt) else NONE
        fields = {"action": "store_const", "nargs": 0, "const": const}
    elif negations or known(spec.get("is_flag")):
        default = FALSE if is_none(default) else default
        const = Const(bool(negations) or not default.truth(rt))
        fields = {"action": "store_const", "nargs": 0, "const": const, "convert": TO_BOOL}
    elif known(spec.get("count")):
        default = Const(0) if is_none(default) else default
        fields = {"action": "count", "nargs": 0}
    else:
        fields["action"] = "append" if known(spec.get("multiple")) else "store"
        fields["nargs"] = _count(spec)
    declared = Option(
        dest=next((text for text in texts if text.isidentifier()), _identifier(spelling)),
        location=options.definition(rt, spelling),
        flags=flags,
        negations=negations,
        default=default,
        required=bool(known(spec.get("required")) or known(spec.get("prompt")))
        and is_none(default),
        **fields,
    )
    return _attaching(_Parameter(declared, spec))


@models.function()
def argument(rt: Runtime, name: Value, **spec: Value) -> Value:
    nargs = _count(spec)
    required = bool(known(spec.get("required"), "default" not in spec and nargs != "*"))
    declared = Option(
        dest=_identifier(known_text(name)),
        location=options.definition(rt, known_text(name)),
        nargs=nargs or (None if required else "?"),
        default=spec.get("default", NONE),
        required=required,
        **_typed(rt, spec),
    )
    return _attaching(_Parameter(declared, spec))


def _count(spec: Kwargs) -> int | str | None:
    nargs = known(spec.get("nargs"), 1)
    return "*" if nargs == -1 else nargs if isinstance(nargs, int) and nargs > 1 else None


class _Context(Native):
    types = ("click.Context",)

    def __init__(self, obj: Value, *, typed: bool) -> None:
        super().__init__()
        self.typed = typed
        """Whether the arguments come from the command line."""
        self.attributes["obj"] = obj

    @method()
    def ensure_object(self, rt: Runtime, kind: Value) -> Value:
        if is_none(rt.getattr(self, "obj")):
            self.set_attribute(rt, "obj", rt.call(kind))
        return rt.getattr(self, "obj")

    @method()
    def invoke(self, rt: Runtime, callee: Value, /, *args: Value, **kwargs: Value) -> Value:
        if not isinstance(callee, ClickCommand):
            return callee.call(rt, args, kwargs)
        defaults = callee.values(rt, [], _Context(NONE, typed=False))
        return callee.run(rt, self, args, {**defaults, **kwargs})

    @method("exit", "abort", "fail", ignores="*args")
    def leave(self, rt: Runtime) -> None:
        exit_program(rt)


class _Passing(Native):
    """A callback that takes something from the context as its first argument."""

    def __init__(self, rt: Runtime, function: Value, pick: Callable[[_Context], Value]) -> None:
        super().__init__()
        self.function, self.pick = function, pick
        self.attributes["__name__"] = rt.getattr(function, "__name__")
        self.attributes[_PARAMETERS] = Tuple(_parameters(rt, function))


@models.function()
def pass_context(rt: Runtime, function: Value) -> Value:
    return _Passing(rt, function, lambda context: context)


@models.function()
def pass_obj(rt: Runtime, function: Value) -> Value:
    return _Passing(rt, function, lambda context: rt.getattr(context, "obj"))


class ClickCommand(Native):
    types = ("click.Command",)

    def __init__(self, rt: Runtime, callback: Value, name: Value, *, is_group: bool) -> None:
        super().__init__()
        self.callback = self.attributes["callback"] = callback
        derived = rt.getattr(callback, "__name__").text(rt).lower().replace("_", "-")
        self.name = derived if is_none(name) else name.text(rt)
        self.commands: dict[str, ClickCommand] = {}
        self.selector: Option | None = None
        if is_group:
            self.selector = Option(dest="<command>", location=rt.location, nargs=argparse.PARSER)

    @method()
    def add_command(self, rt: Runtime, command: Value, name: Value = NONE) -> None:
        if isinstance(command, ClickCommand):
            self.commands[command.name if is_none(name) else name.text(rt)] = command
        else:
            rt.gap("a command that is not known is added to the group")

    @method(ignores="**kwargs")
    def command(self, rt: Runtime, name: Value = NONE) -> Value:
        return _declaring(rt, name, self, is_group=False)

    @method(ignores="**kwargs")
    def group(self, rt: Runtime, name: Value = NONE) -> Value:
        return _declaring(rt, name, self, is_group=True)

    @method("__call__", "main", ignores="*args")
    def main(self, rt: Runtime, args: Value = NONE, **settings: Value) -> Value:
        words, typed = options.arguments(rt, args)
        result = self._dispatch(rt, words, _Context(settings.get("obj", NONE), typed=typed))
        if known(settings.get("standalone_mode"), True):
            exit_program(rt)
        return result

    def values(self, rt: Runtime, uses: list[Occurrence], context: _Context) -> dict[str, Value]:
        values: dict[str, Value] = {}
        for parameter in _parameters(rt, self.callback):
            dest = parameter.option.dest
            sibling_given = any(use.option.dest == dest for use in uses)
            given = any(use.option is parameter.option for use in uses)
            if known(parameter.spec.get("expose_value"), True) and given == sibling_given:
                values[dest] = parameter.value(rt, uses, context, values.get(dest, NONE))
        return values

    def run(self, rt: Runtime, context: _Context, args: Args, values: Kwargs) -> Value:
        if isinstance(self.callback, _Passing):
            first = self.callback.pick(context)
            return self.callback.function.call(rt, (first, *args), values)
        return self.callback.call(rt, args, values)

    def _dispatch(self, rt: Runtime, words: list[str], context: _Context) -> Value:
        declared = [parameter.option for parameter in _parameters(rt, self.callback)]
        uses, extra = options.scan([*declared, *filter(None, [self.selector])], words)
        options.report_unrecognised(rt, extra if context.typed else ())
        values = self.values(rt, uses, context)
        context.set_attribute(rt, "params", Dict.of(values))
        result = self.run(rt, context, (), values)
        if self.selector is None or not self.commands:
            return result
        rest = next((use.words for use in uses if use.option is self.selector), [])
        name = string(rest[0]) if rest else Unknown()
        if context.typed:
            name = options.read_subcommand(rt, self.selector.origin, rest, self.commands)
        # Before version 7, click kept the underscores of a function's name.
        text = name.text(rt)
        chosen = self.commands.get(text) or self.commands.get(text.replace("_", "-"))
        if chosen is None and isinstance(name, Const):
            options.report_unrecognised(rt, [text])
        inner = _Context(rt.getattr(context, "obj"), typed=context.typed)
        inner.attributes["parent"] = context
        commands = [chosen] if chosen else self.commands.values()
        with rt.paths.depending(name.origins):
            return rt.paths.fork([partial(c._dispatch, rt, rest[1:], inner) for c in commands])


def _declaring(rt: Runtime, name: Value, parent: ClickCommand | None, *, is_group: bool) -> Value:
    """The decorator that makes a command, or the command when used without parentheses."""
    bare = isinstance(name, Function | _Passing)

    def declare(rt: Runtime, function: Value) -> Value:
        command = ClickCommand(rt, function, NONE if bare else name, is_group=is_group)
        if parent is not None:
            parent.add_command(rt, command)
        return command

    return declare(rt, name) if bare else Builtin("click.decorator", declare)


@models.function(ignores="**kwargs")
def command(rt: Runtime, name: Value = NONE) -> Value:
    return _declaring(rt, name, None, is_group=False)


@models.function(ignores="**kwargs")
def group(rt: Runtime, name: Value = NONE) -> Value:
    return _declaring(rt, name, None, is_group=True)


@models.function("version_option", "help_option", "confirmation_option")
def eager_option(rt: Runtime, *args: Value, **kwargs: Value) -> Value:
    return Builtin("click.decorator", lambda rt, function: function)
