"""`absl.flags` and `absl.app`, under the keyword spellings of TensorFlow 1 as well."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.containers import Dict, List
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin, Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.scopes import Imports
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    TRUE,
    Const,
    Elements,
    Unknown,
    Value,
    is_none,
)
from tflint_ckpt.libraries.builtins.execution import exit_program
from tflint_ckpt.libraries.settings import options
from tflint_ckpt.libraries.settings.options import TO_BOOL, Occurrence, Option, is_text
from tflint_ckpt.libraries.stdlib.argv import CommandLine, argv, leftover, words_of

models = Models("absl")
models.alias("absl.flags", "gflags")

_FLAG = re.compile(r"--?([^=\d-][^=]*)(?:=(.*))?", re.DOTALL)
_BUILT_IN = re.compile(r"(also)?logtostderr|log_dir|v|verbosity|stderrthreshold|undefok")
_KEYWORDS = {"flag_name": "name", "default_value": "default"}


class Flag(Native):
    """A flag, which also serves as the holder that its definition returns."""

    types = ("absl.flags.Flag",)

    def __init__(self, option: Option) -> None:
        super().__init__()
        self.option = option
        self.attributes["name"] = Const(option.dest)
        self.attributes["default"] = option.default or NONE

    @property
    def value(self) -> Value:
        return self.attributes.own("value") or Unknown()

    def spelled(self, name: str) -> bool:
        return f"--{name}" in (*self.option.flags, *self.option.negations)

    def uses(self, words: list[str]) -> Iterator[Occurrence]:
        for index, word in enumerate(words):
            if word == "--":
                return
            match = _FLAG.fullmatch(word)
            if match is None or not self.spelled(match[1]):
                continue
            if match[2] is not None:
                given = [match[2]]
            else:
                given = [] if self.option.negations else words[index + 1 : index + 2] or [HOLE]
            yield Occurrence(self.option, f"--{match[1]}", given)

    def parse(self, rt: Runtime, words: list[str], *, typed: bool = True) -> None:
        option, uses = self.option, list(self.uses(words))
        value = NONE if uses else self._default(rt)
        for use in uses:
            value = option.apply(rt, use, value)
        if typed:
            value = option.read(rt, value, uses)
        self.set_attribute(rt, "value", value)
        self.set_attribute(rt, "present", Const(len(uses)))
        self.set_attribute(rt, "using_default_value", Const(not uses))

    def _default(self, rt: Runtime) -> Value:
        option, default = self.option, self.attributes.own("default") or NONE
        if is_none(default) or not isinstance(default, Const):
            return default
        if option.action == "append":
            return List((option.converted(rt, default),))
        # The oldest TensorFlow leaves `DEFINE_integer("n", 1e4, "")` alone, and absl refuses it.
        exact = isinstance(default.value, float) or not (is_text(default) or option.convert)
        return default if exact else option.converted(rt, default)

    def reparse(self, rt: Runtime) -> None:
        self.parse(rt, words_of(rt, argv(rt))[0][1:])


class _Listed(Const):
    """An entry of `FLAGS.__flags`: the value up to TensorFlow 1.4, and the flag after that.

    It serves as both, since code that runs uses it as the one that it is.
    """

    flag: Flag

    @classmethod
    def of(cls, flag: Flag) -> Value:
        value = flag.value
        if not isinstance(value, Const):
            return value if isinstance(value, Unknown) else flag
        listed = cls(value.value, value.origins)
        listed.flag = flag
        return listed

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return super().attribute(rt, name) or self.flag.attribute(rt, name)

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        self.flag.set_attribute(rt, name, value)


@models.cls("flags.FlagValues")
class FlagValues(Native):
    """Each flag is parsed as it is defined, since TensorFlow 1 parses on first use."""

    types = ("absl.flags.FlagValues",)

    def __init__(self) -> None:
        super().__init__()
        self.flags = Entries()

    def flag(self, name: object) -> Flag | None:
        found = self.flags.own(name)
        if isinstance(found, Unknown) and found.options:
            found = found.options[0]
        return found if isinstance(found, Flag) else None

    def _all(self) -> dict[str, Flag]:
        return {str(name): flag for name in self.flags if (flag := self.flag(name))}

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        found = self.flags.own(name)
        if found is not None:
            return found.attribute(rt, "value")
        if name.endswith("__flags"):
            return Dict.of({name: _Listed.of(flag) for name, flag in self._all().items()})
        if name == "__dict__":
            # Before it wrapped absl, TensorFlow kept the plain values here.
            return Dict.of({"__flags": self.values(rt), "__wrapped": self, "__parsed": TRUE})
        return self.member(rt, name) or self.flags.find(name)

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        if value is None:
            rt.heap.write(self.flags, name, None)
        elif flag := self.flags.own(name):
            flag.set_attribute(rt, "value", value)
        else:
            super().set_attribute(rt, name, value)

    def item(self, rt: Runtime, key: Value) -> Value:
        return Dict(self.flags).item(rt, key)

    def elements(self, rt: Runtime) -> Elements:
        return Dict(self.flags).elements(rt)

    def contains(self, rt: Runtime, member: Value) -> Value | None:
        return Dict(self.flags).contains(rt, member)

    @method("flag_values_dict", "FlagValuesDict")
    def values(self, rt: Runtime) -> Value:
        return Dict.of({name: flag.value for name, flag in self._all().items()})

    @method("_flags")
    def by_name(self, rt: Runtime) -> Value:
        return Dict(self.flags)

    @method("get_flag_value")
    def get(self, rt: Runtime, name: Value, default: Value) -> Value:
        flag = self.flag(name.plain())
        return default if flag is None or is_none(flag.value) else flag.value

    @method()
    def set_default(self, rt: Runtime, name: Value, value: Value) -> None:
        if flag := self.flag(name.plain()):
            flag.set_attribute(rt, "default", value)
            flag.reparse(rt)

    @method("__init__", "_parse_flags", "mark_as_parsed", "flags_into_string", "is_parsed")
    def ignore(self, rt: Runtime, *args: Value, **kwargs: Value) -> Value:
        return Unknown()

    @method("__call__")
    def parse(self, rt: Runtime, argv: Value, known_only: Value = FALSE) -> Value:
        words, typed = words_of(rt, argv)
        flags = list(self._all().values())
        if not typed:
            for flag in flags:
                if any(flag.uses(words)):
                    flag.parse(rt, words, typed=False)
        rest, unknown = _unclaimed(flags, words)
        elsewhere = rt.state(CommandLine).parsed or known_only.truth(rt)
        if typed and flags and not elsewhere:
            options.report_unrecognised(rt, unknown)
        return leftover(rest, 0, typed=typed)


def _unclaimed(flags: list[Flag], words: list[str]) -> tuple[list[str], list[str]]:
    """The words that no flag takes, and the flags among them."""
    rest: list[str] = []
    unknown: list[str] = []
    remaining = iter(words)
    for word in remaining:
        match = _FLAG.fullmatch(word)
        flag = match and next((flag for flag in flags if flag.spelled(match[1])), None)
        if word == "--":
            rest += remaining
        elif match is None:
            rest.append(word)
        elif flag is not None:
            if match[2] is None and not flag.option.negations:
                next(remaining, None)
        elif not _BUILT_IN.fullmatch(match[1]):
            rest.append(word)
            unknown.append(word)
    return rest, unknown


@models.provider("flags.FLAGS", "app.FLAGS")
def global_flags(rt: Runtime) -> FlagValues:
    return rt.state(FlagValues)


def _splitter(separator: str | None) -> Builtin:
    def split(rt: Runtime, text: Value) -> list[str]:
        whole = str(text.plain())
        return [part.strip() for part in whole.split(separator)] if whole else []

    return Builtin("absl.flags.ListParser", split)


def _conversion(rt: Runtime, kind: str) -> Value | None:
    match kind:
        case "integer" | "int":
            return rt.library.resolve(rt, "builtins.int")
        case "float":
            return rt.library.resolve(rt, "builtins.float")
        case "boolean" | "bool":
            return TO_BOOL
        case "list" | "spaceseplist":
            return _splitter("," if kind == "list" else None)
        case "enum_class":
            return Builtin("absl.flags.EnumClassParser", lambda rt, word: Unknown(exists=True))
    return None


def _definer(kind: str) -> Builtin:
    single = kind.removeprefix("multi").lstrip("_")

    def define(rt: Runtime, /, *args: Value, **keywords: Value) -> Value:
        spec = dict(zip(("name", "default", "enum_values"), args, strict=False))
        spec |= {_KEYWORDS.get(name, name): value for name, value in keywords.items()}
        registry = spec.get("flag_values")
        registry = registry if isinstance(registry, FlagValues) else global_flags(rt)
        name = spec.get("name", Unknown()).text(rt)
        if HOLE in name:
            registry.flags.put(rt.heap, Unknown(), Unknown())
            return Unknown()
        fields: dict[str, Any] = {}
        if single in ("boolean", "bool"):
            fields = {"negations": (f"--no{name}",), "const": TRUE}
        elif single == "enum":
            fields = {"choices": options.plain_choices(rt, spec.get("enum_values"))}
        short = options.known(spec.get("short_name"))
        option = Option(
            dest=name,
            location=options.definition(rt, name),
            flags=(f"--{name}", *([f"--{short}"] if short else [])),
            action="store" if single == kind else "append",
            convert=_conversion(rt, single),
            default=spec.get("default", NONE),
            required=bool(options.known(spec.get("required"))),
            **fields,
        )
        flag = Flag(option)
        rt.heap.write(registry.flags, name, flag)
        flag.reparse(rt)
        return flag

    return Builtin(f"absl.flags.DEFINE_{kind}", define)


_KINDS = (
    *("string", "integer", "float", "boolean", "bool", "enum", "enum_class", "list"),
    *("spaceseplist", "multi_string", "multi_integer", "multi_float", "multi_enum"),
    *("multistring", "multi_int"),
)
for _kind in _KINDS:
    models.define(_definer(_kind), f"flags.DEFINE_{_kind}")


@models.function("flags.DEFINE_alias", ignores="**kwargs")
def define_alias(rt: Runtime, name: Value, original_name: Value) -> None:
    registry = global_flags(rt)
    if flag := registry.flag(original_name.plain()):
        flag.option = replace(flag.option, flags=(*flag.option.flags, f"--{name.plain()}"))
        registry.flags.put(rt.heap, name, flag)
        flag.reparse(rt)


@models.function("flags.mark_flag_as_required", "flags.MarkFlagAsRequired", ignores="**kwargs")
def mark_required(rt: Runtime, flag_name: Value) -> None:
    flag = flag_name if isinstance(flag_name, Flag) else global_flags(rt).flag(flag_name.key())
    if flag and is_none(flag.value):
        flag.option = replace(flag.option, required=True)
        flag.reparse(rt)


@models.function("flags.mark_flags_as_required", ignores="**kwargs")
def mark_all_required(rt: Runtime, flag_names: Value) -> None:
    for name in flag_names.elements(rt).items:
        mark_required(rt, name)


@models.function("flags.set_default")
def set_default(rt: Runtime, flag_holder: Value, value: Value) -> None:
    global_flags(rt).set_default(rt, rt.getattr(flag_holder, "name"), value)


@models.function("flags.register_validator", "flags.register_multi_flags_validator")
def register_validator(rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
    """A validator can only stop a run."""


@models.function("app.run")
def run(rt: Runtime, main: Value = NONE, argv: Value = NONE, flags_parser: Value = NONE) -> None:
    if is_none(main):
        script = rt.state(Imports).modules.get("__main__")
        main = rt.getattr(script, "main") if script else Unknown()
    arguments = rt.library.resolve(rt, "sys.argv") if is_none(argv) else argv
    parser = global_flags(rt) if is_none(flags_parser) else flags_parser
    rt.call(main, rt.call(parser, arguments))
    exit_program(rt)
