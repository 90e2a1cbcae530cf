"""The options and arguments of `click`, which the real library parses and converts.

It is kept from the terminal, the environment and the disk: a prompt counts as a missing value, the
variables are the command's, and a path stays text.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import NO_ORIGINS
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.containers import Sequence, Tuple
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    NONE,
    Args,
    Const,
    Kwargs,
    Unknown,
    Value,
    is_none,
    opaque,
    origins_of,
    string,
)
from tflint_ckpt.libraries.settings import options
from tflint_ckpt.libraries.settings.options import Occurrence, Option, known
from tflint_ckpt.libraries.stdlib.os_ import environ

models = Models("click")
models.alias("argparse.FileType", "click.File")
for _name, _builtin in {"INT": "int", "FLOAT": "float", "STRING": "str", "BOOL": "bool"}.items():
    models.alias(f"builtins.{_builtin}", f"click.{_name}")

_BUILTINS: dict[str, type] = {f"builtins.{kind.__name__}": kind for kind in (int, float, str, bool)}
_PASSED = "is_flag flag_value multiple count nargs envvar is_eager expose_value allow_from_autoenv"
_HANDLED = "type default callback required prompt"
_HARMLESS = (
    "help hidden metavar show_default show_choices show_envvar hide_input confirmation_prompt"
    " prompt_required shell_complete autocompletion deprecated"
)


class _Type(Value):
    """One of click's own types, and the program's function that gets its result."""

    def __init__(self, real: Any, then: Value = NONE) -> None:
        self.real, self.then = real, then


def _define_type(real: Callable[..., Any]) -> None:
    @models.function(real.__name__)
    def make(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        try:
            return _Type(
                real(*(a.plain() for a in args), **{k: v.plain() for k, v in kwargs.items()})
            )
        except (TypeError, ValueError):
            raise NotKnown from None


for _real in (click.Choice, click.IntRange, click.FloatRange):
    _define_type(_real)


@models.function("Path", ignores="*args exists *_okay *able allow_dash resolve_path")
def path(rt: Runtime, *, path_type: Value = NONE) -> Value:
    return _Type(click.STRING, path_type)


def _real_type(kind: Value) -> tuple[Any, Value]:
    if isinstance(kind, _Type):
        return kind.real, kind.then
    if is_none(kind) or getattr(kind, "name", "") in _BUILTINS:
        return _BUILTINS.get(getattr(kind, "name", "")), NONE
    if isinstance(kind, Sequence):
        parts = [_real_type(item) for item in kind.content.all]
        is_plain = all(is_none(then) for _, then in parts)
        return tuple(real for real, _ in parts), NONE if is_plain else Unknown()
    return click.UNPROCESSED, kind


def concrete(value: Value) -> object:
    """What the real library gets. It hands back unchanged a value that is not known."""
    with suppress(NotKnown):
        return value.plain()
    return value


def _abstract(value: object) -> Value:
    if isinstance(value, tuple):
        return Tuple(map(_abstract, value))
    return string(value) if isinstance(value, str) else lift(value)


class Parameter(Value):
    """A declaration, from which each parse makes a real parameter."""

    def __init__(self, rt: Runtime, kind: type[click.Parameter], names: Args, spec: Kwargs) -> None:
        self.kind, self.spec = kind, spec
        self.names = [name.text(rt) for name in names]
        flags = (name.partition("/")[0] for name in self.names if name.startswith("--"))
        self.location: Location = options.definition(rt, next(flags, (*self.names, "")[0]))


class Parsed:
    """A parameter during one parse. Making one raises `NotKnown` if it is not understood."""

    def __init__(self, rt: Runtime, parameter: Parameter) -> None:
        self.rt, self.spec, self.location = rt, parameter.spec, parameter.location
        self.origins = NO_ORIGINS
        """Those of the default or of the variable, if its value comes from there."""
        spec = self.spec
        if (
            HOLE in "".join(parameter.names)
            or spec.keys() - f"{_PASSED} {_HANDLED} {_HARMLESS}".split()
        ):
            raise NotKnown
        fields = {name: spec[name].plain() for name in _PASSED.split() if name in spec}
        fields["type"], self._then = _real_type(spec.get("type", NONE))
        if "default" in spec:
            fields["default"] = self._default(spec["default"])
            if isinstance(concrete(spec["default"]), Unknown) and fields["type"] is None:
                self._then = Unknown()
        hooks = {"type_cast_value": self._cast, "resolve_envvar_value": self._variable}
        try:
            self.real = parameter.kind(parameter.names, required=False, **fields)
        except (TypeError, ValueError):
            raise NotKnown from None
        vars(self.real).update(hooks)
        self.name = str(self.real.name)

    def _default(self, default: Value) -> object:
        if default.user_code:
            return lambda: self._noted(self.rt.call(default))
        plain = concrete(default)
        return (lambda: plain) if isinstance(plain, Value) else plain

    def _noted(self, value: Value) -> object:
        self.origins |= origins_of(value)
        return concrete(value)

    def _cast(self, context: click.Context, value: object) -> object:
        if isinstance(value, Value):
            return opaque(value)
        try:
            return type(self.real).type_cast_value(self.real, context, value)
        except (click.UsageError, AttributeError, TypeError, ValueError):
            return Unknown(exists=True)

    def _variable(self, context: click.Context) -> str | None:
        given = self.real.envvar
        names = [given] if isinstance(given, str) else list(given or ())
        if context.auto_envvar_prefix and getattr(self.real, "allow_from_autoenv", False):
            names.append(f"{context.auto_envvar_prefix}_{self.name.upper()}")
        for name in names:
            value = environ(self.rt).get(self.rt, Const(name))
            self.origins |= value.origins
            if value.truth(self.rt) is not False:
                return value.text(self.rt)
        return None

    def value(self, result: object, context: Value) -> Value:
        """The real result, after the program's own type has converted it."""
        value = _abstract(result)
        if is_none(self._then) or is_none(value):
            return value

        def convert(item: Value) -> Value:
            if isinstance(item, Tuple) and (self.real.multiple or self.real.nargs != 1):
                return Tuple(item.content.map(convert))
            if isinstance(self._then, Instance) and self._then.special(self.rt, "convert"):
                return self.rt.invoke(self._then, "convert", item, Unknown(), context)
            return self.rt.call(self._then, item)

        return convert(value)

    def read(self, value: Value, words: list[str], given: object) -> Value:
        """Pass it through the run's settings. `given` is what the real parser found for it."""
        real, spec = self.real, self.spec
        is_argument = isinstance(real, click.Argument)
        is_switch = getattr(real, "is_flag", False)
        is_asked = known(spec.get("required"), is_argument and real.nargs > 0) or "prompt" in spec
        option = Option(
            dest=self.name,
            location=self.location,
            flags=() if is_argument else tuple(real.opts),
            action="store_const" if is_switch else "store",
            default=spec.get("default", NONE),
            const=lift(getattr(real, "flag_value", None)),
            convert=self.rt.library.find(self.rt, f"builtins.{_NUMBERS.get(real.type.name)}"),
            choices=tuple(getattr(real.type, "choices", ())),
            required=bool(is_asked) and is_none(value),
        )
        flags = [word.partition("=")[0] for word in words]
        flag = next((f for f in flags if f in (*real.opts, *real.secondary_opts)), real.opts[0])
        if is_argument:
            flag = ""
        groups = given if isinstance(given, list) else [given]
        uses = [
            Occurrence(option, flag, [] if is_switch else _texts(group))
            for group in groups
            if _texts(group) or (isinstance(group, int | str) and flag in flags)
            if flag in flags or not is_switch
        ]
        inherited = NO_ORIGINS if uses else self.origins | origins_of(spec.get("default", NONE))
        value = option.read(self.rt, value.tagged(inherited), uses)
        return Tuple(value.content) if isinstance(value, Sequence) and real.multiple else value


_NUMBERS = {"integer": "int", "float": "float"}


def _texts(given: object) -> list[str]:
    items = given if isinstance(given, tuple) else (given,)
    return [item for item in items if isinstance(item, str)]
