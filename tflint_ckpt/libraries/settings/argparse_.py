"""`argparse`, and its forerunner `optparse`."""

import argparse
from dataclasses import replace
from typing import Any, NamedTuple

from tflint_ckpt.core.origin import NO_ORIGINS, Origins
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.containers import Dict, Tuple
from tflint_ckpt.interpreter.heap import Cell, union
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin, Native, attribute, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    TRUE,
    Const,
    Kwargs,
    Unknown,
    Value,
    boolean,
    is_none,
    join,
    string,
)
from tflint_ckpt.libraries.builtins.execution import exit_program
from tflint_ckpt.libraries.settings import options
from tflint_ckpt.libraries.settings.options import Occurrence, Option, is_text, known
from tflint_ckpt.libraries.stdlib.argv import leftover

models = Models()

for _name in ("SUPPRESS", "OPTIONAL", "ZERO_OR_MORE", "ONE_OR_MORE", "REMAINDER"):
    models.define(getattr(argparse, _name), f"argparse.{_name}")

_WITHOUT_WORDS = frozenset({"store_const", "append_const", "count"})


@models.cls("argparse.Namespace", "optparse.Values")
class Namespace(Native):
    types = ("argparse.Namespace",)

    @method("__init__")
    def initialize(self, rt: Runtime, /, **values: Value) -> None:
        for name, value in values.items():
            self.set_attribute(rt, name, value)

    @attribute("__dict__")
    def as_dict(self, rt: Runtime) -> Value:
        return Dict(self.attributes)

    @method("_get_kwargs")
    def pairs(self, rt: Runtime) -> list[tuple[Value, Value]]:
        return Dict(self.attributes).pairs()[0]

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return self.member(rt, name) or self.attributes.find(name)

    def contains(self, rt: Runtime, member: Value) -> Value | None:
        return Dict(self.attributes).contains(rt, member)


class _Request(NamedTuple):
    """One parser's share of a call of `parse_args`."""

    words: list[str]
    typed: bool
    """Whether the words come from the command line, which makes the options settings."""
    origins: Origins = NO_ORIGINS
    """The choice of subcommand that led to this parser."""


@models.cls("argparse.ArgumentParser", "absl.flags.argparse_flags.ArgumentParser")
class Parser(Native):
    types = ("argparse.ArgumentParser",)

    def __init__(self) -> None:
        super().__init__()
        self.options: Cell[tuple[Option, ...]] = Cell((), union)
        self.defaults = Entries()
        self.registered = Entries()
        self.commands = _Subparsers(self)
        self.config: Kwargs = {}

    @method("__init__", ignores="*args")
    def initialize(self, rt: Runtime, /, **config: Value) -> None:
        self.config = config
        for parent in config["parents"].elements(rt).all if "parents" in config else ():
            parser = parent.unwrap()
            if isinstance(parser, Parser):
                self.options.set(rt.heap, self.options.get() + parser.options.get())
                self.defaults.absorb(rt.heap, parser.defaults)
            else:
                self.defaults.put(rt.heap, Unknown(), Unknown())

    @method()
    def add_argument(self, rt: Runtime, /, *names: Value, **spec: Value) -> Value:
        texts = [name.text(rt) for name in names]
        if any(HOLE in text for text in texts) or not (texts or "dest" in spec):
            self.defaults.put(rt.heap, Unknown(), Unknown())
        elif known(spec.get("action")) not in ("help", "version"):
            self.declare(rt, self._option(rt, texts, spec))
        return Unknown(exists=True)

    def declare(self, rt: Runtime, option: Option) -> None:
        kept = (old for old in self.options.get() if not old.flags or old.flags != option.flags)
        self.options.set(rt.heap, (*kept, option))

    @property
    def _prefixes(self) -> str:
        return str(known(self.config.get("prefix_chars"), "-"))

    def _option(self, rt: Runtime, names: list[str], spec: dict[str, Value]) -> Option:
        flags = tuple(name for name in names if name.startswith(tuple(self._prefixes)))
        spelling = (*(flag for flag in flags if flag.startswith("--")), *names, "")[0]
        derived = spelling.lstrip(self._prefixes).replace("-", "_") if flags else spelling
        dest = str(known(spec.get("dest")) or derived)
        nargs = known(spec.get("nargs"))
        convert = spec.get("type", NONE)
        if is_text(convert):
            convert = self._named_type(rt, convert.plain())
        default = spec.get("default") or self.defaults.own(dest)
        default = default or self.config.get("argument_default")
        fields: dict[str, Any] = {
            "nargs": nargs if isinstance(nargs, int | str) else None,
            "const": spec.get("const", NONE),
            "default": default or NONE,
            **self._action(spec.get("action", NONE), flags, default),
        }
        if default and known(default) == argparse.SUPPRESS:
            fields["default"] = None
        optional = nargs in ("?", "*", argparse.REMAINDER)
        return Option(
            dest=dest,
            location=options.definition(rt, spelling or dest),
            flags=flags,
            convert=None if is_none(convert) else convert,
            choices=options.plain_choices(rt, spec.get("choices")),
            required=bool(known(spec.get("required"))) if flags else not optional,
            **fields,
        )

    def _named_type(self, rt: Runtime, name: str) -> Value:
        return self.registered.own(name) or Unknown()

    def _action(
        self, action: Value, flags: tuple[str, ...], default: Value | None
    ) -> dict[str, Any]:
        """The fields of an option that follow from its action."""
        switch = {"action": "store_const", "nargs": 0}
        if getattr(action, "name", "") == "argparse.BooleanOptionalAction":
            negations = tuple(f"--no-{flag[2:]}" for flag in flags if flag.startswith("--"))
            return {**switch, "const": TRUE, "negations": negations}
        name = str(known(action, "custom") or "store")
        if name == "store_true":
            return {**switch, "const": TRUE, "default": default or FALSE}
        if name == "store_false":
            return {**switch, "const": FALSE, "default": default or TRUE}
        return {"action": name, "nargs": 0} if name in _WITHOUT_WORDS else {"action": name}

    @method("add_argument_group", "add_mutually_exclusive_group", "add_option_group")
    def group(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        return self

    @method()
    def register(self, rt: Runtime, registry: Value, name: Value, function: Value) -> None:
        self.registered.put(rt.heap, name, function)

    @method()
    def set_defaults(self, rt: Runtime, /, **values: Value) -> None:
        self.defaults.absorb(rt.heap, Entries(values))
        changed = tuple(
            replace(option, default=values[option.dest]) if option.dest in values else option
            for option in self.options.get()
        )
        self.options.set(rt.heap, changed)

    @method()
    def get_default(self, rt: Runtime, dest: Value) -> Value:
        found = (option.default for option in self.options.get() if option.dest == dest.plain())
        return next(found, None) or self.defaults.find(dest.key()) or NONE

    @method()
    def add_subparsers(self, rt: Runtime, /, **spec: Value) -> Value:
        dest = str(known(spec.get("dest")) or _Subparsers.UNNAMED)
        self.declare(rt, Option(dest=dest, location=rt.location, nargs=argparse.PARSER))
        return self.commands

    @method("error", "exit")
    def leave(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
        exit_program(rt)

    @method("parse_args", "parse_intermixed_args")
    def parse_all(self, rt: Runtime, args: Value = NONE, namespace: Value = NONE) -> Value:
        request = _Request(*options.arguments(rt, args))
        result, extra = self._parse_into(rt, request, namespace)
        options.report_unrecognised(rt, extra if request.typed else ())
        return result

    @method("parse_known_args", "parse_known_intermixed_args")
    def parse_known(self, rt: Runtime, args: Value = NONE, namespace: Value = NONE) -> Value:
        request = _Request(*options.arguments(rt, args))
        result, extra = self._parse_into(rt, request, namespace)
        return Tuple((result, leftover(extra, 1, typed=request.typed)))

    def _parse_into(
        self, rt: Runtime, request: _Request, namespace: Value
    ) -> tuple[Value, list[str]]:
        target = Namespace() if is_none(namespace) else namespace
        present = {}
        for name in (*(option.dest for option in self.options.get()), *map(str, self.defaults)):
            if (value := target.attribute(rt, name)) is not None:
                present[name] = value
        values, extra = self.parse(rt, request, present)
        for name, value in values.items():
            target.set_attribute(rt, name, value)
        if isinstance(target, Namespace) and self.defaults.has(HOLE) is None:
            target.attributes.put(rt.heap, Unknown(), Unknown())
        return target, extra

    def parse(
        self, rt: Runtime, request: _Request, present: Kwargs
    ) -> tuple[dict[str, Value], list[str]]:
        declared = self.options.get()
        abbreviate = bool(known(self.config.get("allow_abbrev"), True))
        uses, extra = options.scan(
            declared, request.words, abbreviate=abbreviate, prefixes=self._prefixes
        )
        values = self._starting_values(rt, uses, request.origins) | dict(present)
        for use in uses:
            if use.option.nargs != argparse.PARSER:
                dest = use.option.dest
                values[dest] = use.option.apply(rt, use, values.get(dest, NONE))
        for option in declared:
            given = [use for use in uses if use.option is option]
            if option.nargs == argparse.PARSER:
                words = given[0].words if given else []
                more, rest = self.commands.parse(rt, option, request._replace(words=words))
                values |= more
                extra += rest
            elif request.typed and (
                option.dest in values or option.origin.name in rt.settings.overrides
            ):
                value = values.get(option.dest, NONE)
                values[option.dest] = option.read(rt, value, given)
        return values, extra

    def _starting_values(
        self, rt: Runtime, uses: list[Occurrence], origins: Origins
    ) -> dict[str, Value]:
        used = {use.option.dest for use in uses}
        values: dict[str, Value] = {}
        for option in self.options.get():
            default = option.default
            if default is None or option.dest in values:
                continue
            if is_text(default) and option.dest not in used:
                default = option.converted(rt, default)
            elif is_none(default) and not option.flags and option.nargs in ("*", "..."):
                default = leftover([], 1, typed=False)
            values[option.dest] = default
        values.pop(_Subparsers.UNNAMED, None)
        for key, value, _ in self.defaults.listing():
            if isinstance(key, Const):
                values.setdefault(key.value, value.tagged(origins))
        return values


class _Subparsers(Native):
    UNNAMED = "<command>"

    def __init__(self, parent: Parser) -> None:
        super().__init__()
        self.parent = parent
        self.parsers: dict[str, Parser] = {}
        self.aliases: dict[str, Parser] = {}

    @method()
    def add_parser(self, rt: Runtime, name: Value, **config: Value) -> Value:
        parser = self.parsers[name.text(rt)] = Parser()
        parser.initialize(rt, **config)
        for alias in options.plain_choices(rt, config.get("aliases")):
            self.aliases[str(alias)] = parser
        return parser

    def parse(
        self, rt: Runtime, option: Option, request: _Request
    ) -> tuple[dict[str, Value], list[str]]:
        words = request.words
        choice = string(words[0]) if words else Unknown()
        if request.typed:
            choice = options.read_subcommand(rt, option.origin, words, self.parsers)
        chosen = (self.parsers | self.aliases).get(choice.text(rt))
        request = _Request(words[1:], request.typed, choice.origins)
        values: dict[str, Value] = {}
        extra = words[:1] if isinstance(choice, Const) else []
        for parser in [chosen] if chosen else self.parsers.values():
            own, rest = parser.parse(rt, request, {})
            values |= {name: join(values.get(name, value), value) for name, value in own.items()}
            extra = rest if chosen else extra
        if option.dest != self.UNNAMED:
            values[option.dest] = choice
        return values, extra


@models.function("argparse.FileType")
def file_type(rt: Runtime, mode: Value = NONE, *args: Value, **kwargs: Value) -> Value:
    def open_file(rt: Runtime, path: Value) -> Value:
        return rt.call(rt.library.resolve(rt, "builtins.open"), path, known(mode) or "r")

    return Builtin("argparse.FileType", open_file)


@models.cls("optparse.OptionParser")
class OptionParser(Parser):
    types = ("optparse.OptionParser",)

    @method()
    def add_option(self, rt: Runtime, /, *names: Value, **spec: Value) -> Value:
        dest = known(spec.get("dest"))
        fallback = self.defaults.own(dest) if isinstance(dest, str) else None
        return self.add_argument(rt, *names, **{"default": fallback or NONE, **spec})

    @method()
    def has_option(self, rt: Runtime, flag: Value) -> Value:
        return boolean(any(flag.plain() in option.flags for option in self.options.get()))

    def _named_type(self, rt: Runtime, name: str) -> Value:
        return rt.library.resolve(rt, f"builtins.{name}") if name in ("int", "float") else NONE

    @method("parse_args")
    def parse_options(self, rt: Runtime, args: Value = NONE, values: Value = NONE) -> Value:
        return self.parse_known(rt, args, values)


@models.function("optparse.OptionGroup")
def option_group(rt: Runtime, parser: Value, *args: Value, **kwargs: Value) -> Value:
    return parser
