"""`optparse`."""

import optparse
from collections.abc import Iterable
from functools import partial
from typing import Any, NoReturn

from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.functions import keywords_of
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.native import Builtin, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import FALSE, NONE, TRUE, Kwargs, Value, is_none
from tflint_ckpt.libraries.settings import options
from tflint_ckpt.libraries.settings.options import Occurrence, Option, known
from tflint_ckpt.libraries.settings.parsers import Action, Namespace, Parser
from tflint_ckpt.libraries.settings.readers import members_of
from tflint_ckpt.libraries.stdlib.argv import leftover

models = Models("optparse")

_SWITCHES = {"store_true": TRUE, "store_false": FALSE}


class _SilentOptionParser(optparse.OptionParser):
    def __init__(self) -> None:
        super().__init__(prog="", add_help_option=False, conflict_handler="resolve")

    def error(self, msg: str) -> NoReturn:
        raise optparse.OptParseError(msg)


def _convert(real: optparse.Option, rt: Runtime, word: Value) -> object:
    try:
        return lift(real.check_value("", word.plain()), word.origins)
    except optparse.OptParseError:
        raise NotKnown from None


@models.function("make_option", "Option")
def make_option(rt: Runtime, /, *names: Value, **spec: Value) -> Action:
    fields: dict[str, Any] = {
        n: spec[n].plain()
        for n in ("action", "type", "dest", "nargs", "choices")
        if n in spec and not hasattr(spec[n], "name")
    }
    if name := getattr(spec.get("type"), "name", None):
        fields["type"] = name.removeprefix("builtins.")
    if "callback" in spec:
        fields["callback"] = print
    flags = [name.plain() for name in names]
    try:
        real = optparse.Option(*flags, **fields)
    except (optparse.OptParseError, TypeError):
        raise NotKnown from None
    action = Action("store_const" if real.action in _SWITCHES else str(real.action))
    action.location = options.definition(rt, real.get_opt_string())
    derived = {
        "option_strings": flags,
        "dest": real.dest or real.get_opt_string(),
        "nargs": 0 if real.nargs is None else real.nargs if real.nargs > 1 else None,
        "const": _SWITCHES.get(str(real.action)) or spec.get("const"),
        "type": None,
    }
    if real.type not in (None, "string", "choice"):
        derived["type"] = Builtin(
            f"builtins.{real.type}", lambda rt, word: _convert(real, rt, word)
        )
    action.attributes.update(spec | {name: lift(value) for name, value in derived.items()})
    if "callback" in spec:
        action.callback = _calling(action, spec)
    return action


def _calling(action: Action, spec: Kwargs) -> Value:
    def call(rt: Runtime, parser: Value, target: Value, value: Value, flag: Value) -> Value:
        if isinstance(value, List):
            value = Tuple(value.content) if value.content.items else NONE
        more = spec.get("callback_args", List()).elements(rt).items
        named = keywords_of(spec["callback_kwargs"]) if "callback_kwargs" in spec else {}
        return spec["callback"].call(rt, (action, flag, value, parser, *more), named)

    return Builtin("optparse.Option.take_action", call)


@models.cls("OptionParser")
class OptionParser(Parser):
    types = ("optparse.OptionParser",)
    unmodelled = members_of(
        _SilentOptionParser(),
        harmless="format print help usage prog description epilog version values destroy",
    ) - {"allow_interspersed_args"}

    @method(
        "__init__",
        ignores="version conflict_handler description formatter add_help_option prog epilog",
    )
    def initialize(self, rt: Runtime, usage: Value = NONE, option_list: Value = NONE) -> None:
        if not is_none(option_list):
            self.add_options(rt, option_list)

    @method()
    def add_options(self, rt: Runtime, option_list: Value) -> None:
        for option in option_list.elements(rt).all:
            self.add_option(rt, option)

    @method()
    def add_option(self, rt: Runtime, /, *names: Value, **spec: Value) -> Value:
        made = names[0] if names and isinstance(names[0], Action) else None
        action = made or make_option(rt, *names, **spec)
        dest, default = action.field("dest").plain(), action.attributes.own("default")
        # Options that share a destination share the last default that was given.
        self.declare(rt, action)
        self.set_defaults(rt, **{dest: default or self.defaults.own(dest) or NONE})
        return action

    @method()
    def set_default(self, rt: Runtime, dest: Value, value: Value) -> None:
        self.set_defaults(rt, **{str(dest.plain()): value})

    @method("add_option_group", ignores="*args **kwargs")
    def group(self, rt: Runtime) -> Value:
        return self

    @method()
    def has_option(self, rt: Runtime, opt_str: Value) -> bool:
        return any(opt_str.plain() in each.option(rt).flags for each in self.actions.get())

    @method()
    def disable_interspersed_args(self, rt: Runtime) -> None:
        self.set_attribute(rt, "allow_interspersed_args", FALSE)

    @method()
    def parse_args(self, rt: Runtime, args: Value = NONE, values: Value = NONE) -> Value:
        words = options.arguments(rt, args)
        target = Namespace() if is_none(values) else values
        self.set_attribute(rt, "values", target)
        uses, extra = self.parse(rt, words, target)
        for option in {use.option for use in uses if use.option.action == "store"}:
            if isinstance(value := target.attribute(rt, option.dest), List):
                target.set_attribute(rt, option.dest, Tuple(value.content))
        return Tuple((target, leftover(extra, 1, typed=words.typed)))

    def scan(
        self, rt: Runtime, declared: Iterable[Option], words: list[str]
    ) -> tuple[list[Occurrence], list[str]]:
        uses: list[Occurrence] = []

        def note(option: Option, _: object, flag: str, value: Any, __: object) -> None:
            found = [value] if isinstance(value, str) else list(value or ())
            uses.append(Occurrence(option, flag, found))

        real = _SilentOptionParser()
        real.allow_interspersed_args = known(self.attributes.own("allow_interspersed_args"), True)
        for option in declared:
            takes: Any = {} if option.nargs == 0 else {"type": "string", "nargs": option.nargs}
            real.add_option(
                *option.flags, action="callback", callback=partial(note, option), **takes
            )
        try:
            return uses, real.parse_args(list(words))[1]
        except optparse.OptParseError:
            used = {word for use in uses for word in (use.flag, *use.words)}
            rest = [word for word in words if word.partition("=")[0] not in used]
            options.report_unrecognised(rt, rest)
            return uses, rest


@models.function("OptionGroup", ignores="*args **kwargs")
def option_group(rt: Runtime, parser: Value) -> Value:
    return parser
