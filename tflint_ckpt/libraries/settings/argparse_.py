"""`argparse`."""

import argparse
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

from tflint_ckpt.core.origin import NO_ORIGINS, Origins
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin, attribute, method
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.signature import bind
from tflint_ckpt.interpreter.values import (
    NONE,
    Const,
    Kwargs,
    Unknown,
    Value,
    is_none,
    join,
    options_of,
    string,
)
from tflint_ckpt.libraries.settings import options
from tflint_ckpt.libraries.settings.options import Occurrence, Option, Words, is_text, known
from tflint_ckpt.libraries.settings.parsers import CUSTOM, Action, Namespace, Parser
from tflint_ckpt.libraries.settings.readers import members_of
from tflint_ckpt.libraries.stdlib.argv import leftover

models = Models("argparse")
models.alias("argparse.ArgumentParser", "absl.flags.argparse_flags.ArgumentParser")

for _name in ("SUPPRESS", "OPTIONAL", "ZERO_OR_MORE", "ONE_OR_MORE", "REMAINDER"):
    models.define(getattr(argparse, _name), _name)

_FIELDS = "option_strings dest nargs const default type choices required=False help metavar"
_CONFIG = (
    "prog usage description epilog parents=() formatter_class prefix_chars='-'"
    " fromfile_prefix_chars argument_default conflict_handler add_help allow_abbrev=True"
)
_READ_AT_USE = ("prefix_chars", "fromfile_prefix_chars", "argument_default", "allow_abbrev")


class _SilentArgumentParser(argparse.ArgumentParser):
    def __init__(self, prefix_chars: str = "-", *, allow_abbrev: bool = True) -> None:
        super().__init__(
            prog="",
            add_help=False,
            prefix_chars=prefix_chars,
            allow_abbrev=allow_abbrev,
            conflict_handler="resolve",
        )

    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


@models.cls("Action")
class _Action(Action):
    @method("__init__")
    def initialize(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
        for name, value in bind(_FIELDS, args, kwargs).items():
            self.set_attribute(rt, name, value)

    @method("__call__", ignores="*args option_string")
    def store(self, rt: Runtime, parser: Value, namespace: Value, values: Value) -> None:
        option = self.option(rt)
        current = namespace.attribute(rt, option.dest) or NONE
        namespace.set_attribute(rt, option.dest, option.apply(rt, values, current))


models.cls("_StoreAction")(partial(_Action, "store"))
models.cls("_AppendAction")(partial(_Action, "append"))


@models.cls("ArgumentParser")
class ArgumentParser(Parser):
    types = ("argparse.ArgumentParser",)
    unmodelled = members_of(
        _SilentArgumentParser(),
        harmless="format print help usage prog description epilog color _chars argument_default"
        " allow_abbrev conflict_handler _on_error",
    )

    def __init__(self) -> None:
        super().__init__()
        self.registered = Entries()

    @method("__init__")
    def initialize(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
        config = bind(_CONFIG, args, kwargs)
        for name in _READ_AT_USE:
            self.set_attribute(rt, name, config[name])
        for parent in config["parents"].elements(rt).all:
            parser = parent.unwrap()
            if not isinstance(parser, ArgumentParser):
                self.declare_unknown(rt)
                continue
            for action in parser.actions.get():
                self.declare(rt, action)
            self.defaults.absorb(rt.heap, parser.defaults)
            if parser.is_lost:
                self.lose_track(rt)

    def _config(self, name: str, default: object = None) -> Any:
        return (self.attributes.own(name) or lift(default)).plain()

    @method()
    def add_argument(self, rt: Runtime, /, *names: Value, **spec: Value) -> Value:
        texts = [name.text(rt) for name in names]
        if any(HOLE in text for text in texts):
            return self.declare_unknown(rt)
        kind = spec.pop("action", NONE)
        if isinstance(kind, Const):
            kind = self.registered.own(("action", kind.value)) or kind
        if known(kind) in ("help", "version"):
            return Unknown(exists=True)
        if is_text(spec.get("type", NONE)):
            spec["type"] = self.registered.own(("type", spec["type"].plain())) or Unknown()
        is_negatable = getattr(kind, "name", "") == "argparse.BooleanOptionalAction"
        standard = argparse.BooleanOptionalAction if is_negatable else known(kind)
        real = self._derived(texts, standard, spec)
        inherited = self.attributes.own("argument_default") or NONE
        if default := self.defaults.own(real.dest) or (None if is_none(inherited) else inherited):
            spec.setdefault("default", default)
        spec |= {"option_strings": lift(real.option_strings), "dest": Const(real.dest)}
        if not real.option_strings:
            spec["required"] = Const(real.nargs not in ("?", "*", argparse.REMAINDER))
        if standard or is_none(kind):
            is_switch = is_negatable or standard in ("store_true", "store_false")
            action: Action = _Action("store_const" if is_switch else str(standard or "store"))
            action.negations = tuple(flag for flag in real.option_strings if flag not in texts)
            implied = {"const": is_negatable or real.const, "default": real.default}
            implied["nargs"] = real.nargs
            rt.invoke(action, "__init__", **(implied | spec))
        else:
            action = _custom(rt, kind, spec)
        spelling = next((text for text in texts if text.startswith("--")), (*texts, real.dest)[0])
        action.location = options.definition(rt, spelling)
        self.declare(rt, action)
        return action.owner

    def _derived(self, names: list[str], action: Any, spec: Kwargs) -> argparse.Action:
        """The real action, for the fields that follow from the names and from its kind."""
        fields = {name: spec[name].plain() for name in ("dest", "nargs") if name in spec}
        if action is None and fields.get("nargs") == 0:
            del fields["nargs"]
        if action in ("store_const", "append_const"):
            fields["const"] = None
        try:
            return _SilentArgumentParser(self._config("prefix_chars", "-")).add_argument(
                *names, action=action, **fields
            )
        except (LookupError, TypeError, ValueError):
            raise NotKnown from None

    @method("add_argument_group", ignores="*args title description")
    def group(self, rt: Runtime) -> Value:
        return self

    @method("add_mutually_exclusive_group", ignores="required")
    def exclusive_group(self, rt: Runtime) -> Value:
        return self

    @attribute("_optionals", "_positionals")
    def own_group(self, rt: Runtime) -> Value:
        return self

    @attribute("_action_groups")
    def own_groups(self, rt: Runtime) -> Value:
        return List((self, self))

    @attribute("_actions", "_group_actions")
    def listed(self, rt: Runtime) -> Value:
        return List(action.owner for action in self.actions.get())

    @method()
    def register(self, rt: Runtime, registry_name: Value, value: Value, object: Value) -> None:
        self.registered.put(rt.heap, Tuple((registry_name, value)), object)

    @method()
    def get_default(self, rt: Runtime, dest: Value) -> Value:
        if self.is_lost or not isinstance(dest, Const):
            return Unknown(dest.origins)
        named = (each for each in self.actions.get() if known(each.field("dest")) == dest.value)
        found = (each.field("default") for each in named if not is_none(each.field("default")))
        return next(found, None) or self.defaults.find(dest.value) or NONE

    @method(ignores="title description prog required help metavar")
    def add_subparsers(self, rt: Runtime, dest: Value = NONE, parser_class: Value = NONE) -> Value:
        if is_none(parser_class):
            parser_class = rt.library.resolve(rt, "argparse.ArgumentParser")
            parser_class = self.owner.cls if isinstance(self.owner, Instance) else parser_class
        action = _Subparsers(rt, dest, parser_class)
        self.declare(rt, action)
        return action

    @method()
    def convert_arg_line_to_args(self, rt: Runtime, arg_line: Value) -> Value:
        return List((arg_line,))

    @method("parse_args", "parse_intermixed_args")
    def parse_all(self, rt: Runtime, args: Value = NONE, namespace: Value = NONE) -> Value:
        pair = rt.invoke(self.owner, "parse_known_args", args, namespace)
        rest = Words.of(rt, pair.item(rt, Const(1)))
        refused = rest.texts if rest.typed and rest.complete else ()
        options.report_unrecognised(rt, refused)
        first = next(iter(rt.command.args), "")
        rt.settings.refuses_words |= first in refused and first[:1].isalnum()
        return pair.item(rt, Const(0))

    @method("parse_known_args", "parse_known_intermixed_args")
    def parse_known(self, rt: Runtime, args: Value = NONE, namespace: Value = NONE) -> Value:
        words = options.arguments(rt, args)
        target = Namespace() if is_none(namespace) else namespace
        extra = self.dispatch(rt, words, target)
        rest = leftover(extra, 1, typed=words.typed) if words.complete else Unknown(exists=True)
        return Tuple((target, rest))

    def dispatch(
        self, rt: Runtime, words: Words, target: Value, origins: Origins = NO_ORIGINS
    ) -> list[str]:
        """Parse its own options, and then those of the subcommand."""
        if prefixes := tuple(self._config("fromfile_prefix_chars") or ()):
            split = partial(rt.invoke, self.owner, "convert_arg_line_to_args")
            words = options.with_files(
                rt, words, lambda word: word[1:] if word.startswith(prefixes) else None, split
            )
        uses, extra = self.parse(rt, words, target, origins)
        rest = next((use.words for use in uses if use.option.nargs == argparse.PARSER), [])
        for action in self.actions.get():
            if isinstance(action, _Subparsers):
                complete = words.complete and not self.is_lost
                extra += action.dispatch(rt, Words(rest, words.typed, complete), target)
        return extra

    def scan(
        self, rt: Runtime, declared: Iterable[Option], words: list[str]
    ) -> tuple[list[Occurrence], list[str]]:
        uses: list[Occurrence] = []
        if not words:
            return uses, []

        noted: dict[argparse.Action, Option] = {}

        class Note(argparse.Action):
            def __call__(self, _: object, __: object, values: Any, flag: str | None = None) -> None:
                found = [values] if isinstance(values, str) else list(values or ())
                if found or flag:
                    uses.append(Occurrence(noted[self], flag or "", found))

        real = _SilentArgumentParser(
            str(self._config("prefix_chars", "-")), allow_abbrev=self._config("allow_abbrev", 1)
        )
        for option in declared:
            names = (*option.flags, *option.negations) or (option.dest,)
            nargs: Any = option.nargs
            with suppress(LookupError, TypeError, ValueError):
                action = real.add_argument(*names, action=Note, nargs=nargs)
                action.required, noted[action] = False, option
        try:
            return uses, real.parse_known_args(words)[1]
        except (ValueError, argparse.ArgumentError):
            used = {word for use in uses for word in (use.flag, *use.words)}
            return uses, [word for word in words if word.partition("=")[0] not in used]


def _custom(rt: Runtime, kind: Value, spec: Kwargs) -> Action:
    """An action of the program's own class, or of one that is not known."""
    made = kind.call(rt, (), spec)
    action = made.unwrap()
    if not isinstance(action, Action):
        action, made = _Action(CUSTOM), Unknown()
        rt.invoke(action, "__init__", **{**spec, "default": Unknown()})
    action.callback = made
    return action


class _Subparsers(Action):
    def __init__(self, rt: Runtime, dest: Value, parser_class: Value) -> None:
        super().__init__()
        self.location, self._parser_class = rt.location, parser_class
        self._parsers, self._names = Entries(), Entries()
        fields = {"option_strings": (), "nargs": argparse.PARSER, "default": argparse.SUPPRESS}
        self.attributes.update({name: lift(value) for name, value in fields.items()})
        self.attributes["dest"] = Const("<command>") if is_none(dest) else dest
        self.attributes["choices"] = Dict(self._parsers)

    @method()
    def add_parser(self, rt: Runtime, name: Value, **config: Value) -> Value:
        aliases = config.pop("aliases", List()).elements(rt).all
        config.pop("help", None)
        parser = self._parser_class.call(rt, (), config)
        self._names.put(rt.heap, name, parser)
        for each in (name, *aliases):
            self._parsers.put(rt.heap, each, parser)
        return parser

    def dispatch(self, rt: Runtime, words: Words, target: Value) -> list[str]:
        option, texts = self.option(rt), words.texts
        choice = string(texts[0]) if texts else Unknown()
        if words.typed:
            names = [name for name in self._names if isinstance(name, str)]
            choice = options.read_subcommand(rt, option.origin, texts, names)
        if option.dest != "<command>":
            target.set_attribute(rt, option.dest, choice)
        chosen = self._parsers.own(choice.text(rt))
        extra = texts[:1] if isinstance(choice, Const) else []
        values: dict[str, Value] = {}
        for each in [chosen] if chosen else self._names.held():
            for parser in (one.unwrap() for one in options_of(each)):
                if not isinstance(parser, ArgumentParser):
                    raise NotKnown
                own = Namespace()
                rest = parser.dispatch(rt, words._replace(texts=texts[1:]), own, choice.origins)
                extra = rest if chosen else extra
                for key, value, _ in own.attributes.listing():
                    values[key.text(rt)] = join(values.get(key.text(rt), value), value)
        if values.pop(HOLE, None) and isinstance(target, Namespace):
            target.attributes.put(rt.heap, Unknown(), Unknown())
        for name, value in values.items():
            target.set_attribute(rt, name, value)
        return extra


@models.function("FileType")
def file_type(rt: Runtime, mode: Value = NONE, *args: Value, **kwargs: Value) -> Value:
    def open_file(rt: Runtime, path: Value) -> Value:
        return rt.call(rt.library.resolve(rt, "builtins.open"), path, known(mode) or "r")

    return Builtin("argparse.FileType", open_file)
