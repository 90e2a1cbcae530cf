"""What the command-line parsers share: an option, the words to parse, and settings."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.core.run import Typed
from tflint_ckpt.core.text import HOLE, display, flag_name
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.operators import binary
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.scopes import locate
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    NONE,
    Const,
    Elements,
    Unknown,
    Value,
    is_none,
    origins_of,
    string,
)
from tflint_ckpt.libraries.stdlib.argv import Argv, CommandLine, argv, words_of
from tflint_ckpt.libraries.stdlib.file_objects import open_file, read_config

_PATH_NAME = re.compile(
    r"dir(?!ect)|directory|folder|path|(?<!pro)file|ckpt|chkpt|check_?point|restore|resume"
    r"|(?<!down)(?<!pay)load|weights|snapshot|pre_?train|_from$"
    r"|(^|_)(model|data|dataset|dataset_name|pattern|input|output)$",
    re.IGNORECASE,
)
_TRUTHS = {
    **dict.fromkeys(("true", "t", "1", "yes", "y", "on"), True),
    **dict.fromkeys(("false", "f", "0", "no", "n", "off"), False),
}


class Occurrence(NamedTuple):
    """One occurrence of an option on a command line."""

    option: Option
    flag: str
    words: list[str]


@dataclass(frozen=True, kw_only=True, eq=False)
class Option:
    """An option or, without `flags`, a positional argument. The fields follow argparse."""

    dest: str
    location: Location
    flags: tuple[str, ...] = ()
    negations: tuple[str, ...] = ()
    """Flags that store False."""
    action: str = "store"
    nargs: int | str | None = None
    convert: Value | None = None
    default: Value | None = NONE
    """None when it is suppressed."""
    const: Value = NONE
    choices: tuple[object, ...] = ()
    required: bool = False
    keyed: bool = False

    @property
    def origin(self) -> Origin:
        long = [flag for flag in self.flags if flag.startswith("--")]
        return Origin(Source.FLAG, (*long, *self.flags, self.dest)[0], self.location)

    def converted(self, rt: Runtime, word: Value) -> Value:
        return rt.call(self.convert, word) if self.convert else word

    def argument(self, rt: Runtime, use: Occurrence) -> Value:
        """What one use gives to its action."""
        if use.flag in self.negations:
            return Const(False)
        values = [self.converted(rt, string(word)) for word in use.words]
        if self.nargs not in (None, "?", 0):
            return List(values)
        if values:
            return values[0]
        is_word = self.nargs == "?" and is_text(self.const)
        return self.converted(rt, self.const) if is_word else self.const

    def apply(self, rt: Runtime, value: Value, current: Value) -> Value:
        """The value of `dest` after the action has been given `value`."""
        if self.action == "count":
            return Const(1) if is_none(current) else binary(rt, "add", current, Const(1))
        if self.action in ("append", "append_const", "extend"):
            earlier = Elements() if is_none(current) else current.elements(rt)
            more = value.elements(rt) if self.action == "extend" else Elements((value,))
            return List(earlier.concat(more))
        return value

    def read(self, rt: Runtime, value: Value, uses: Sequence[Occurrence]) -> Value:
        """Pass the parsed value through the run's settings."""
        origin, settings = self.origin, rt.settings
        given, switch = bool(uses), None
        typed = [Typed(use.flag, tuple(use.words)) for use in uses]
        if self.action == "store_const":
            if not (isinstance(self.const, Const) and isinstance(self.const.value, bool)):
                passed = settings.read(origin, Const(given), given=given, switch=True, typed=typed)
                chosen = self.const if passed.truth(rt) and not given else value
                return chosen.tagged(passed.origins)
            switch = self.const.value
        elif not given and self._is_left_open(rt, value):
            value = Unknown(exists=self.required)
        if self.nargs not in (None, "?", 0):
            settings.lists.add(origin)
        result = settings.read(
            origin,
            value,
            given=given,
            default=self._plain_default() if switch is None else ...,
            choices=self.choices,
            required=self.required,
            switch=switch,
            typed=typed,
            keyed=self.keyed,
        )
        # A default may itself come from a setting, such as an environment variable.
        return result if origin.name in settings.overrides else result.tagged(origins_of(value))

    def _plain_default(self) -> object:
        with suppress(NotKnown):
            return self.default.plain() if self.default else ...
        return ...

    def _is_left_open(self, rt: Runtime, value: Value) -> bool:
        """Whether a user would have filled it in."""
        if self.required:
            return True
        blank = isinstance(value, Const) and value.value in (None, "")
        numeric = getattr(self.convert, "name", "") in ("builtins.int", "builtins.float")
        path = _PATH_NAME.search(self.dest) and not numeric and not self.choices
        # A documented command with arguments of its own shows all that it needs.
        is_complete = rt.command.location is not None and bool(rt.command.args)
        return rt.command.discovered and not is_complete and blank and bool(path)


def is_text(value: Value) -> bool:
    return isinstance(value, Const) and isinstance(value.value, str)


def _to_bool(rt: Runtime, word: Value) -> Value:
    return lift(_TRUTHS.get(str(word.plain()).lower(), Unknown(exists=True)), word.origins)


TO_BOOL = Builtin("builtins.bool", _to_bool)
"""The conversion of libraries that understand `--flag=false`."""


def plain_choices(rt: Runtime, choices: Value | None) -> tuple[object, ...]:
    if choices is None or is_none(choices):
        return ()
    return tuple(item.value for item in choices.elements(rt).items if isinstance(item, Const))


def known(value: Value | None, default: Any = None) -> Any:
    """The concrete value of an optional argument."""
    with suppress(NotKnown):
        return default if value is None else value.plain()
    return default


class Words(NamedTuple):
    """What a parser is given."""

    texts: list[str]
    typed: bool
    """Whether they come from the command line, which makes the options settings."""
    complete: bool = True
    """When false, there may be others, which may set anything."""

    @classmethod
    def of(cls, rt: Runtime, args: Value) -> Words:
        """The words in a list, or the command's arguments for None."""
        if is_none(args):
            whole = cls.of(rt, argv(rt))
            return whole._replace(texts=whole.texts[1:])
        args = args.present() if isinstance(args, Unknown) else args
        # What is made from a discovered command has an open end, as the command has.
        if rt.command.discovered and isinstance(args, List):
            return cls(*words_of(rt, args))
        content = args.content if isinstance(args, Argv) else args.elements(rt)
        return cls(*words_of(rt, args), complete=content.rest is None)

    def may_hide_flags(self, rt: Runtime, unclaimed: Iterable[str]) -> bool:
        """Whether any option may have been given, in words that are not known."""
        is_vague = any(HOLE in word.partition("=")[0] for word in unclaimed)
        return not self.complete or (is_vague and not (self.typed and rt.command.discovered))


def arguments(rt: Runtime, args: Value) -> Words:
    """The same, for a parser that leaves no flag to absl."""
    words = Words.of(rt, args)
    rt.state(CommandLine).parsed |= words.typed
    return words


def with_files(
    rt: Runtime, words: Words, path_in: Callable[[str], str | None], split: Callable[[Value], Value]
) -> Words:
    """Replace each word that names a file by the words that `split` finds in its lines."""
    texts, pending, complete = [], words.texts[::-1], words.complete
    for _ in range(limits.ITEMS):
        if not pending:
            break
        word = pending.pop()
        if (path := path_in(word)) is None:
            texts.append(word)
            continue
        content = read_config(rt, open_file(rt, string(path)))
        lines = [split(string(line)).elements(rt) for line in content.text(rt).splitlines()]
        complete &= isinstance(content, Const) and all(line.rest is None for line in lines)
        pending += reversed([item.text(rt) for line in lines for item in line.items])
    return Words(texts, words.typed, complete and not pending)


def read_subcommand(
    rt: Runtime, origin: Origin, words: Sequence[str], choices: Iterable[str]
) -> Value:
    """The first of `words`, as a setting."""
    name = string(words[0]) if words else Unknown()
    typed = [Typed("", (word,)) for word in words[:1]]
    return rt.settings.read(
        origin, name, given=bool(words), choices=choices, required=True, typed=typed
    )


def report_unrecognised(rt: Runtime, words: Sequence[str]) -> None:
    """A README may be out of date, but a command that the user typed should be understood."""
    if words and not rt.command.discovered:
        names = " ".join(map(flag_name, words))
        rt.gap(f"the program does not recognise `{display(names)}`")


@dataclass
class _Literals:
    by_file: dict[str, dict[str, Location]] = field(default_factory=dict)


def definition(rt: Runtime, name: str) -> Location:
    """Where an option's name is written: in this call, in a helper's caller, or in a table."""
    bare = _bare(name)
    for caller in rt.code.callers:
        if caller.node and bare in _literals(caller.location.path, [caller.node]):
            return caller.location
    tables = rt.state(_Literals).by_file
    for caller in rt.code.callers:
        path = caller.location.path
        if path not in tables:
            tables[path] = _literals(path, rt.code.statements(path) if caller.node else ())
        if bare in tables[path]:
            return tables[path][bare]
    return rt.location


def _literals(path: str, nodes: Iterable[ast.AST]) -> dict[str, Location]:
    found: dict[str, Location] = {}
    for node in (child for root in nodes for child in ast.walk(root)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            found.setdefault(_bare(node.value), locate(path, node))
    return found


def _bare(name: str) -> str:
    return name.lstrip("-").replace("-", "_")
