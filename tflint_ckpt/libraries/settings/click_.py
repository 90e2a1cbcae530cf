"""The commands, groups and contexts of `click`."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import click

from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.functions import keywords_of
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin, Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    NONE,
    SPREAD,
    Args,
    Const,
    Kwargs,
    Unknown,
    Value,
    is_none,
    join,
    opaque,
    origins_of,
    string,
)
from tflint_ckpt.libraries.adapters import spread_function
from tflint_ckpt.libraries.builtins.execution import exit_program
from tflint_ckpt.libraries.settings import options
from tflint_ckpt.libraries.settings.click_parameters import Parameter, Parsed, concrete
from tflint_ckpt.libraries.settings.options import Words, known
from tflint_ckpt.libraries.settings.readers import Reader, members_of

models = Models("click")

_PARAMETERS = "__click_params__"
_PARSING = ("auto_envvar_prefix", "ignore_unknown_options", "allow_interspersed_args")
_CONTEXT = {
    *_PARSING,
    *("obj", "default_map", "allow_extra_args", "help_option_names", "show_default", "color"),
    *("max_content_width", "terminal_width", "prog_name", "standalone_mode", "complete_var"),
}
_COMMAND = {
    *("context_settings", "invoke_without_command", "help", "short_help", "epilog", "hidden"),
    *("options_metavar", "subcommand_metavar", "add_help_option", "no_args_is_help", "deprecated"),
}


def _attaching(parameter: Parameter) -> Builtin:
    def attach(rt: Runtime, function: Value) -> Value:
        target = function.callback if isinstance(function, ClickCommand) else function
        target.set_attribute(rt, _PARAMETERS, Tuple((parameter, *_parameters(rt, target))))
        return function

    return Builtin("click.decorator", attach)


def _parameters(rt: Runtime, function: Value) -> list[Parameter]:
    attached = function.attribute(rt, _PARAMETERS)
    return [p for p in (attached.parts() if attached else ()) if isinstance(p, Parameter)]


@spread_function(models, "option")
def option(rt: Runtime, /, *names: Value, **spec: Value) -> Value:
    return _attaching(Parameter(rt, click.Option, names, spec))


@spread_function(models, "argument")
def argument(rt: Runtime, /, *names: Value, **spec: Value) -> Value:
    return _attaching(Parameter(rt, click.Argument, names, spec))


class _Current:
    def __init__(self) -> None:
        self.context: Cell[Value] = Cell(NONE, join)


@models.function(ignores="silent")
def get_current_context(rt: Runtime) -> Value:
    return rt.state(_Current).context.get()


class _Context(Native):
    types = ("click.Context",)

    def __init__(self, rt: Runtime, settings: Kwargs) -> None:
        super().__init__()
        self.settings = settings
        for name in ("obj", "default_map", "parent", "invoked_subcommand"):
            self.attributes[name] = settings.get(name, NONE)
        self.attributes["params"] = Dict()
        self.attributes["resilient_parsing"] = Const(False)

    def inner(self, rt: Runtime, name: str) -> dict[str, Value]:
        """What the context of a subcommand inherits."""
        defaults, prefix = rt.getattr(self, "default_map"), self.settings.get(_PARSING[0], NONE)
        found = {"parent": self, "obj": rt.getattr(self, "obj")}
        if not is_none(defaults):
            found["default_map"] = rt.invoke(defaults, "get", name)
        if not is_none(prefix):
            found[_PARSING[0]] = string(f"{prefix.text(rt)}_{name}")
        return found

    @method()
    def ensure_object(self, rt: Runtime, object_type: Value) -> Value:
        if is_none(rt.getattr(self, "obj")):
            self.set_attribute(rt, "obj", rt.call(object_type))
        return rt.getattr(self, "obj")

    @method()
    def invoke(self, rt: Runtime, callee: Value, /, *args: Value, **kwargs: Value) -> Value:
        if not isinstance(callee, ClickCommand):
            return callee.call(rt, args, kwargs)
        context = _Context(rt, {"parent": self, "obj": rt.getattr(self, "obj")})
        defaults, _ = callee.parse(rt, Words([], typed=False), context, has_callbacks=False)
        return callee.run(rt, context, args, {**defaults, **kwargs})

    @method()
    def forward(self, rt: Runtime, callee: Value, /, **kwargs: Value) -> Value:
        return self.invoke(rt, callee, **(keywords_of(rt.getattr(self, "params")) | kwargs))

    @method("exit", "abort", "fail", ignores="*args")
    def leave(self, rt: Runtime) -> None:
        exit_program(rt)


class _Passing(Native):
    """A callback that takes something from the context as its first argument."""

    def __init__(self, rt: Runtime, function: Value, pick: Callable[[Value], Value]) -> None:
        super().__init__()
        self.function, self.pick = function, pick
        self.attributes["__name__"] = rt.getattr(function, "__name__")
        self.attributes[_PARAMETERS] = Tuple(_parameters(rt, function))

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        return self.function.call(rt, (self.pick(get_current_context(rt)), *args), kwargs)


@models.function()
def pass_context(rt: Runtime, function: Value) -> Value:
    return _Passing(rt, function, lambda context: context)


@models.function()
def pass_obj(rt: Runtime, function: Value) -> Value:
    return _Passing(rt, function, lambda context: rt.getattr(context, "obj"))


class ClickCommand(Reader):
    types = ("click.Command",)
    unmodelled = members_of(click.Group(), harmless="help usage format name callback epilog")

    def __init__(
        self, rt: Runtime, callback: Value, name: Value, spec: Kwargs, *, is_group: bool
    ) -> None:
        super().__init__()
        self.callback = self.attributes["callback"] = callback
        derived = rt.getattr(callback, "__name__").text(rt).lower().replace("_", "-")
        self.name = derived if is_none(name) else name.text(rt)
        self.spec, self.commands = spec, Entries()
        self.selector = Origin(Source.FLAG, "<command>", rt.location) if is_group else None
        if spec.keys() - _COMMAND:
            self.lose_track(rt)

    def parameters(self, rt: Runtime) -> list[Parameter]:
        return _parameters(rt, self.callback)

    @method()
    def add_command(self, rt: Runtime, cmd: Value, name: Value = NONE) -> None:
        if isinstance(cmd, ClickCommand):
            self.commands.put(rt.heap, string(cmd.name) if is_none(name) else name, cmd)
        else:
            rt.gap("a command that is not known is added to the group")

    @method()
    def command(self, rt: Runtime, name: Value = NONE, **spec: Value) -> Value:
        return _declaring(rt, name, spec, self, is_group=False)

    @method()
    def group(self, rt: Runtime, name: Value = NONE, **spec: Value) -> Value:
        return _declaring(rt, name, spec, self, is_group=True)

    @method("__call__", "main", ignores="*args")
    def main(self, rt: Runtime, args: Value = NONE, **settings: Value) -> Value:
        result = self._dispatch(rt, options.arguments(rt, args), {}, settings)
        if known(settings.get("standalone_mode"), True):
            exit_program(rt)
        return result

    def parse(
        self, rt: Runtime, words: Words, context: _Context, *, has_callbacks: bool = True
    ) -> tuple[dict[str, Value], list[str]]:
        """The callback's arguments, and the words that are left over."""
        try:
            declared = [Parsed(rt, parameter) for parameter in self.parameters(rt)]
            settings = {n: context.settings[n].plain() for n in _PARSING if n in context.settings}
            if self.is_lost or context.settings.keys() - {*_CONTEXT, "parent"}:
                raise NotKnown
            if self.selector:
                settings["allow_interspersed_args"] = False
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                parse = _Parse(rt, declared, words, context, settings)
                return parse.run(has_callbacks=has_callbacks)
        except click.UsageError as error:
            flag = getattr(error, "option_name", None)
            options.report_unrecognised(rt, [flag] if flag else words.texts)
            # A README may be out of date, so the other words of its command still count.
            kept = [word for word in words.texts if word.partition("=")[0] != flag]
            if kept != words.texts:
                return self.parse(rt, words._replace(texts=kept), context)
        except NotKnown:
            rt.gap(f"the parameters of the command `{self.name}` are not understood")
        return {SPREAD: Unknown()}, []

    def run(self, rt: Runtime, context: _Context, args: Args, values: Kwargs) -> Value:
        current = rt.state(_Current).context
        outer = current.get()
        current.set(rt.heap, context)
        result = self.callback.call(rt, args, values)
        current.set(rt.heap, outer)
        return result

    def _dispatch(self, rt: Runtime, words: Words, inherited: Kwargs, given: Kwargs) -> Value:
        own = self.spec.get("context_settings", NONE)
        context = _Context(rt, {**inherited, **({} if is_none(own) else keywords_of(own)), **given})
        values, rest = self.parse(rt, words, context)
        context.set_attribute(rt, "args", lift([string(word) for word in rest]))
        is_alone = not rest and known(self.spec.get("invoke_without_command"))
        if self.selector is None or not self.commands or is_alone:
            takes_more = known(context.settings.get("allow_extra_args"))
            options.report_unrecognised(rt, rest if words.typed and not takes_more else ())
            return self.run(rt, context, (), values)
        commands = {
            str(k): c for k in self.commands if isinstance(c := self.commands.own(k), ClickCommand)
        }
        name = string(rest[0]) if rest else Unknown()
        if words.typed:
            name = options.read_subcommand(rt, self.selector, rest, commands)
        context.set_attribute(rt, "invoked_subcommand", name)
        self.run(rt, context, (), values)
        # Before version 7, click kept the underscores of a function's name.
        text = name.text(rt)
        chosen = [each for each in (text, text.replace("_", "-")) if each in commands][:1]
        if not chosen and isinstance(name, Const):
            options.report_unrecognised(rt, [text])
        words = words._replace(texts=rest[1:])
        arms = [
            partial(commands[each]._dispatch, rt, words, context.inner(rt, each), {})
            for each in chosen or commands
        ]
        with rt.paths.depending(name.origins):
            return rt.paths.fork(arms)


class _Parse:
    """One run of the real parser, which calls back for what the program wrote."""

    def __init__(
        self,
        rt: Runtime,
        declared: list[Parsed],
        words: Words,
        context: _Context,
        settings: dict[str, Any],
    ) -> None:
        self.rt, self.declared, self.words, self.context = rt, declared, words, context
        self.command = click.Command("", params=[p.real for p in declared], add_help_option=False)
        self.real = click.Context(self.command, allow_extra_args=True, **settings)
        self.given, rest, _ = self.command.make_parser(self.real).parse_args(list(words.texts))
        self.is_vague = words.may_hide_flags(rt, rest)

    def run(self, *, has_callbacks: bool) -> tuple[dict[str, Value], list[str]]:
        called = [p for p in self.declared if not is_none(p.spec.get("callback", NONE))]
        called = called if has_callbacks else []
        for each in called:
            each.real.callback = partial(self._call_back, each)
        self._share_defaults()
        rest = self.command.parse_args(self.real, list(self.words.texts))
        values = self._values()
        for each in self.declared:
            if each.name in values and each not in called:
                values[each.name] = self._read(each, values[each.name])
        self.context.set_attribute(self.rt, "params", Dict.of(values))
        return values, rest

    def _values(self) -> dict[str, Value]:
        params = self.real.params
        return {
            each.name: value if isinstance(value, Value) else each.value(value, self.context)
            for each in self.declared
            if each.name in params
            for value in [params[each.name]]
        }

    def _read(self, each: Parsed, value: Value) -> Value:
        defaults = self.rt.getattr(self.context, "default_map").unwrap()
        if isinstance(defaults, Dict):
            each.origins |= origins_of(defaults.entries.find(each.name) or NONE)
        value = opaque(value) if self.is_vague else value
        if not self.words.typed:
            return value.tagged(each.origins | origins_of(each.spec.get("default", NONE)))
        return each.read(value, self.words.texts, self.given.get(each.name))

    def _call_back(self, each: Parsed, _: object, __: object, result: object) -> Value:
        rt, params = self.rt, Dict.of(before := self._values())
        self.context.set_attribute(rt, "params", params)
        value = self._read(each, each.value(result, self.context))
        described = Native()
        described.attributes["name"] = Const(each.name)
        value = rt.call(each.spec["callback"], self.context, described, value)
        if keywords_of(params) != before:
            raise NotKnown
        self._share_defaults()
        return value

    def _share_defaults(self) -> None:
        """A callback may have set the context's `default_map`, as from a config file."""
        defaults = self.rt.getattr(self.context, "default_map")
        entries = {} if is_none(defaults) else keywords_of(defaults)
        found = ((p.name, entries.get(p.name) or entries.get(SPREAD)) for p in self.declared)
        self.real.default_map = {name: concrete(value) for name, value in found if value}


def _declaring(
    rt: Runtime, name: Value, spec: Kwargs, parent: ClickCommand | None, *, is_group: bool
) -> Value:
    """The decorator that makes a command, or the command when used without parentheses."""
    bare = name.user_code or isinstance(name, _Passing)

    def declare(rt: Runtime, function: Value) -> Value:
        command = ClickCommand(rt, function, NONE if bare else name, spec, is_group=is_group)
        if parent is not None:
            parent.add_command(rt, command)
        return command

    return declare(rt, name) if bare else Builtin("click.decorator", declare)


@spread_function(models, "command")
def command(rt: Runtime, name: Value = NONE, **spec: Value) -> Value:
    return _declaring(rt, name, spec, None, is_group=False)


@spread_function(models, "group")
def group(rt: Runtime, name: Value = NONE, **spec: Value) -> Value:
    return _declaring(rt, name, spec, None, is_group=True)


@models.function("version_option", "help_option", "confirmation_option", ignores="*args **kwargs")
def eager_option(rt: Runtime) -> Value:
    return Builtin("click.decorator", lambda rt, function: function)
