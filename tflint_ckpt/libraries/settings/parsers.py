"""What `argparse` and `optparse` share: actions that fill a namespace.

The real parser assigns the words to the options. The values are stored here, since a default or the
result of the program's own type function may not be known.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from dataclasses import replace

from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import NO_ORIGINS, Origins
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import operators
from tflint_ckpt.interpreter.heap import Cell, union
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Native, attribute, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import NONE, Const, Unknown, Value, is_none, join, opaque
from tflint_ckpt.libraries.builtins.execution import exit_program
from tflint_ckpt.libraries.settings import options
from tflint_ckpt.libraries.settings.options import Occurrence, Option, Words, is_text, known
from tflint_ckpt.libraries.settings.readers import Reader
from tflint_ckpt.libraries.stdlib.argv import leftover

models = Models()

CUSTOM = "custom"
"""The kind of action that is the program's own code."""


@models.cls("argparse.Namespace", "optparse.Values")
class Namespace(Native):
    types = ("argparse.Namespace",)
    has_own_equality = True

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        if op not in ("eq", "ne") or not isinstance(other, Namespace):
            return None
        return operators.compare(rt, op, self.as_dict(rt), other.as_dict(rt))

    @method("__init__")
    def initialize(self, rt: Runtime, entries: Value = NONE, /, **values: Value) -> None:
        for source in (Dict.of(values),) if is_none(entries) else (entries,):
            Dict(self.attributes).update(rt, source)

    @attribute("__dict__")
    def as_dict(self, rt: Runtime) -> Value:
        return Dict(self.attributes)

    @method("_get_kwargs")
    def pairs(self, rt: Runtime) -> Value:
        return rt.invoke(Dict(self.attributes), "items")

    @method("__setattr__")
    def assign(self, rt: Runtime, name: Value, value: Value) -> None:
        self.attributes.put(rt.heap, name, value)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return self.member(rt, name) or self.attributes.find(name)

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        if name != "__dict__" or value is None:
            return super().set_attribute(rt, name, value)
        entries = Dict()
        entries.update(rt, value)
        for old in list(self.attributes):
            rt.heap.write(self.attributes, old, None)
        return self.attributes.absorb(rt.heap, entries.entries)

    def contains(self, rt: Runtime, member: Value) -> Value | None:
        return Dict(self.attributes).contains(rt, member)


class Action(Native):
    """A declared option. The program may change its attributes until the words are parsed."""

    types = ("argparse.Action",)

    def __init__(self, kind: str = CUSTOM) -> None:
        super().__init__()
        self.kind = kind
        self.location: Location | None = None
        self.negations: tuple[str, ...] = ()
        self.callback: Value | None = None
        """What runs for each use, with the arguments of an `argparse.Action`."""

    def field(self, name: str) -> Value:
        return self.attributes.own(name) or NONE

    def option(self, rt: Runtime) -> Option:
        """Raises `NotKnown`."""
        flags, default = self.field("option_strings").plain(), self.field("default")
        if not isinstance(flags, list | tuple):
            raise NotKnown
        return Option(
            dest=str(self.field("dest").plain()),
            location=self.location or rt.location,
            flags=tuple(flag for flag in flags if flag not in self.negations),
            negations=self.negations,
            action=self.kind,
            nargs=self.field("nargs").plain(),
            convert=None if is_none(self.field("type")) else self.field("type"),
            default=None if known(default) == argparse.SUPPRESS else default,
            const=self.field("const"),
            choices=options.plain_choices(rt, self.field("choices")),
            required=bool(known(self.field("required"))),
        )


class Parser(Reader):
    def __init__(self) -> None:
        super().__init__()
        self.actions: Cell[tuple[Action, ...]] = Cell((), union)
        self.defaults = Entries()

    def scan(
        self, rt: Runtime, declared: Iterable[Option], words: list[str]
    ) -> tuple[list[Occurrence], list[str]]:
        """Each use of an option, in order, and the words that are left over."""
        raise NotImplementedError

    def declare(self, rt: Runtime, action: Action) -> None:
        """It replaces an option that has the same flags."""
        flags = known(action.field("option_strings"))
        earlier = self.actions.get()
        kept = (old for old in earlier if not flags or known(old.field("option_strings")) != flags)
        self.actions.set(rt.heap, (*kept, action))

    def declare_unknown(self, rt: Runtime) -> Value:
        self.defaults.put(rt.heap, Unknown(), Unknown())
        return Unknown(exists=True)

    @method()
    def set_defaults(self, rt: Runtime, /, **values: Value) -> None:
        self.defaults.absorb(rt.heap, Entries(values))
        for action in self.actions.get():
            if default := values.get(action.field("dest").text(rt)):
                action.set_attribute(rt, "default", default)

    @method("error", "exit", ignores="*args **kwargs")
    def leave(self, rt: Runtime) -> None:
        exit_program(rt)

    def parse(
        self, rt: Runtime, words: Words, target: Value, origins: Origins = NO_ORIGINS
    ) -> tuple[list[Occurrence], list[str]]:
        """Fill in `target`. `origins` are those of the subcommand that led to this parser."""
        declared = self._declared(rt)
        uses, extra = self.scan(rt, declared, words.texts)
        for name, value in self._starting_values(rt, declared, uses, origins).items():
            if target.attribute(rt, name) is None:
                target.set_attribute(rt, name, value)
        if isinstance(target, Namespace) and self.defaults.has(HOLE) is None:
            target.attributes.put(rt.heap, Unknown(), Unknown())
        plain = [option for option in declared if option.nargs != argparse.PARSER]
        for use in (use for use in uses if use.option in plain):
            self._act(rt, declared[use.option], use, target, words)
        if self.is_lost or words.may_hide_flags(rt, extra):
            for name in {*(option.dest for option in plain), *map(str, self.defaults)}:
                old = target.attribute(rt, name) or NONE
                target.set_attribute(rt, name, old if old.user_code else opaque(old))
            if isinstance(target, Namespace):
                target.attributes.put(rt.heap, Unknown(), Unknown())
        for option in plain if words.typed else ():
            given = [use for use in uses if use.option is option]
            found = target.attribute(rt, option.dest)
            is_read = bool(given and declared[option].callback)
            if not is_read and (found or option.origin.name in rt.settings.overrides):
                target.set_attribute(rt, option.dest, option.read(rt, found or NONE, given))
        return uses, extra

    def _declared(self, rt: Runtime) -> dict[Option, Action]:
        found: dict[object, tuple[Option, Action]] = {}
        for action in self.actions.get():
            option = action.option(rt)
            # Both arms of a condition that is not known have declared it.
            if twin := found.get(key := option.flags or action):
                old, new = twin[0].default or Unknown(), option.default or Unknown()
                option = replace(option, default=join(old, new))
            found[key] = option, action
        return dict(found.values())

    def _starting_values(
        self, rt: Runtime, declared: Iterable[Option], uses: list[Occurrence], origins: Origins
    ) -> dict[str, Value]:
        used = {use.option.dest for use in uses}
        values: dict[str, Value] = {}
        for option in declared:
            default = option.default
            if default is None or option.dest in values:
                continue
            if is_text(default) and option.dest not in used:
                default = option.converted(rt, default)
            elif is_none(default) and not option.flags and option.nargs in ("*", "..."):
                default = leftover([], 1, typed=False)
            values[option.dest] = default
        for key, value, certain in self.defaults.listing():
            if isinstance(key, Const):
                value = value if certain or value.user_code else opaque(value)
                values.setdefault(key.value, value.tagged(origins))
        return values

    def _act(
        self, rt: Runtime, action: Action, use: Occurrence, target: Value, words: Words
    ) -> None:
        option = use.option
        value = option.argument(rt, use)
        if action.callback is None:
            current = target.attribute(rt, option.dest) or NONE
            target.set_attribute(rt, option.dest, option.apply(rt, value, current))
            return
        value = lift([]) if option.nargs == 0 else value
        value = option.read(rt, value, [use]) if words.typed else value
        if isinstance(action.callback, Unknown):
            self.lose_track(rt)
        with rt.paths.depending(value.origins):
            before = dict(target.attributes) if isinstance(target, Namespace) else {}
            rt.call(action.callback, self.owner, target, value, use.flag or None)
        for name in map(str, target.attributes if isinstance(target, Namespace) else ()):
            if (new := target.attribute(rt, name)) and new is not before.get(name):
                target.set_attribute(rt, name, new.tagged(value.origins))
