"""`absl.flags` and `absl.app`, under the keyword spellings of TensorFlow 1 as well."""

import csv
import re
from dataclasses import replace
from typing import Any

from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.scopes import Imports
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    SPREAD,
    TRUE,
    Args,
    Const,
    Elements,
    Kwargs,
    Unknown,
    Value,
    is_none,
    opaque,
)
from tflint_ckpt.libraries.adapters import SpreadBuiltin, pure
from tflint_ckpt.libraries.builtins.execution import exit_program
from tflint_ckpt.libraries.settings import options
from tflint_ckpt.libraries.settings.absl_flag import Flag, scan, with_flag_files
from tflint_ckpt.libraries.settings.options import TO_BOOL, Option, Words
from tflint_ckpt.libraries.settings.readers import Reader
from tflint_ckpt.libraries.stdlib.argv import CommandLine, leftover

models = Models("absl")
models.alias("absl.flags", "gflags")

_KEYWORDS = {"flag_name": "name", "default_value": "default"}
_HARMLESS = re.compile(r"valid|mark_|key_flag|help|wrap|Error|Parser|Serializer", re.IGNORECASE)
"""The functions without a model that leave every value as it is."""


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
class FlagValues(Reader):
    """Each flag is parsed as it is defined, since TensorFlow 1 parses on first use."""

    types = ("absl.flags.FlagValues",)
    unmodelled = frozenset(
        {"_set_attributes", "append_flag_values", "read_flags_from_files", "remove_flag_values"}
        | {"set_gnu_getopt", "unparse_flags", "AppendFlagValues", "Reset", "UseGnuGetOpt"}
    )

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

    def peek(self, rt: Runtime, key: str | Const) -> Value | None:
        return self.attribute(rt, key) if isinstance(key, str) and self.flag(key) else None

    def lose_track(self, rt: Runtime) -> None:
        for flag in self._all().values():
            flag.set_attribute(rt, "value", opaque(flag.value))
        self.flags.put(rt.heap, Unknown(), Unknown())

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

    @method("__setattr__")
    def assign(self, rt: Runtime, name: Value, value: Value) -> None:
        self.set_attribute(rt, name.plain(), value)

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

    @method("set_default", "SetDefault")
    def set_default(self, rt: Runtime, name: Value, value: Value) -> None:
        if flag := self.flag(name.plain()):
            flag.set_default(rt, value)

    @method("__init__", "_parse_flags", "flags_into_string", "is_parsed")
    def ignore(self, rt: Runtime, *args: Value, **kwargs: Value) -> Value:
        return Unknown()

    @method()
    def mark_as_parsed(self, rt: Runtime) -> None:
        for flag in self._all().values():
            flag.read(rt, [], Words([], typed=False))

    @method("__call__")
    def parse(self, rt: Runtime, argv: Value, known_only: Value = FALSE) -> Value:
        whole = Words.of(rt, argv)
        script, texts = whole.texts[:1], whole.texts[1:]
        if not isinstance(argv, List) or not argv.content.items:
            script, texts = [HOLE], whole.texts
        words = with_flag_files(rt, whole._replace(texts=texts))
        flags = dict.fromkeys(self._all().values())
        uses, rest, unknown = scan(flags, words.texts)
        for flag in flags:
            flag.read(rt, [use for use in uses if use.option is flag.option], words)
        if words.may_hide_flags(rt, rest):
            self.lose_track(rt)
        elsewhere = rt.state(CommandLine).parsed or known_only.truth(rt)
        if words.typed and flags and not elsewhere:
            options.report_unrecognised(rt, unknown)
        return leftover([*script, *rest], 0, typed=words.typed)


@models.provider("flags.FLAGS", "app.FLAGS")
def global_flags(rt: Runtime) -> FlagValues:
    return rt.state(FlagValues)


def _integer(value: str | int) -> int:
    if not isinstance(value, str):
        return value
    return int(value, {"0o": 8, "0x": 16}.get(value[:2], 10))


def _comma_list(text: str) -> list[str]:
    try:
        return [part.strip() for part in next(csv.reader([text], strict=True))]
    except csv.Error:
        raise NotKnown from None


def _conversion(rt: Runtime, kind: str, spec: Kwargs) -> Value | None:
    match kind:
        case "integer" | "int":
            return Builtin("builtins.int", pure(_integer))
        case "float":
            return rt.library.resolve(rt, "builtins.float")
        case "boolean" | "bool":
            return TO_BOOL
        case "list":
            return Builtin("absl.flags.ListParser", pure(_comma_list))
        case "spaceseplist" if "comma_compat" not in spec:
            return Builtin("absl.flags.WhitespaceSeparatedListParser", pure(str.split))
        case "string" | "enum" if spec.get("case_sensitive", TRUE).truth(rt):
            return None
    return Builtin("absl.flags.ArgumentParser", lambda rt, word: opaque(word))


def _definer(kind: str) -> Builtin:
    single = kind.removeprefix("multi").lstrip("_")

    def define(rt: Runtime, /, *args: Value, **keywords: Value) -> Value:
        spec = dict(zip(("name", "default", "enum_values"), args, strict=False))
        spec |= {_KEYWORDS.get(name, name): value for name, value in keywords.items()}
        registry = spec.get("flag_values")
        registry = registry if isinstance(registry, FlagValues) else global_flags(rt)
        name = spec.get("name", Unknown()).text(rt)
        if HOLE in name or SPREAD in spec:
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
            convert=_conversion(rt, single, spec),
            default=spec.get("default", NONE),
            required=bool(options.known(spec.get("required"))),
            **fields,
        )
        flag = Flag(option)
        rt.heap.write(registry.flags, name, flag)
        flag.read_early(rt)
        return flag

    return SpreadBuiltin(f"absl.flags.DEFINE_{kind}", define)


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
        flag.read_early(rt)


@models.function("flags.mark_flag_as_required", "flags.MarkFlagAsRequired", ignores="**kwargs")
def mark_required(rt: Runtime, flag_name: Value) -> None:
    flag = flag_name if isinstance(flag_name, Flag) else global_flags(rt).flag(flag_name.key())
    if flag and is_none(flag.value):
        flag.option = replace(flag.option, required=True)
        flag.read_early(rt)


@models.function("flags.mark_flags_as_required", ignores="**kwargs")
def mark_all_required(rt: Runtime, flag_names: Value) -> None:
    for name in flag_names.elements(rt).items:
        mark_required(rt, name)


@models.function("flags.set_default")
def set_default(rt: Runtime, flag_holder: Value, value: Value) -> None:
    global_flags(rt).set_default(rt, rt.getattr(flag_holder, "name"), value)


@models.function("flags.override_value")
def override_value(rt: Runtime, flag_holder: Value, value: Value) -> None:
    if not isinstance(flag_holder, Flag):
        global_flags(rt).lose_track(rt)
    flag_holder.set_attribute(rt, "value", value)


@models.fallback("flags", "testing.flagsaver")
def unmodelled(rt: Runtime, name: str, args: Args, kwargs: Kwargs) -> Value:
    if "DEFINE" in name:
        global_flags(rt).flags.put(rt.heap, Unknown(), Unknown())
    elif not _HARMLESS.search(name):
        global_flags(rt).lose_track(rt)
    return rt.call_unknown(Unknown(member=name), args, kwargs)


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
