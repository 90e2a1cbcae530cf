"""`configparser`: looking up entries. Each is a setting named `section.option`."""

import configparser
import re
from functools import partial

from tflint_ckpt.core.origin import NO_ORIGINS
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin, Native, attribute, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    Const,
    Elements,
    Unknown,
    Value,
    boolean,
    is_none,
    opaque,
    origins_of,
    string,
)
from tflint_ckpt.libraries.settings.ini_sections import Interpolation, Sections, Verbatim
from tflint_ckpt.libraries.settings.options import TO_BOOL, known

models = Models("configparser")
models.alias("configparser", "ConfigParser")

_REFERENCE = re.compile(r"%\(([^)]+)\)s|\$\{(?:([^:}]+):)?([^}]+)\}")
_MOST_REFERENCES = 100
"""Ten levels of references let a few lines stand for gigabytes."""


models.function("BasicInterpolation")(lambda rt: Interpolation(configparser.BasicInterpolation))
models.function("ExtendedInterpolation")(
    lambda rt: Interpolation(configparser.ExtendedInterpolation)
)


@models.cls("ConfigParser", "SafeConfigParser")
class ConfigParser(Sections):
    def _raw(self, rt: Runtime, section: str, option: Value, first: Value) -> Value | None:
        """An entry as it was stored. `first` has entries that come before the section's."""
        own, key = self.table(section), self._fold(rt, option)
        if self.is_lost or HOLE in section or not isinstance(key, Const):
            return opaque(option).tagged(self.unread or NO_ORIGINS)
        for name in () if is_none(first) else first.elements(rt).all:
            if known(self._fold(rt, name), key.value) == key.value:
                item = first.item(rt, name)
                return string(item.text(rt), item.origins)
        for table in (own, self._defaults) if own else ():
            if found := table.entries.find(key.value):
                is_sure = table.entries.has(key.value) and self.sections.has(section) is not None
                is_sure = is_sure and (table is own or self.unread is None)
                return found if is_sure else opaque(found)
        return None if (unread := self.unread) is None else Unknown(unread)

    def lookup(
        self, rt: Runtime, section: Value, option: Value, first: Value = NONE, *, raw: bool = False
    ) -> Value | None:
        name = section.text(rt)
        value = self._raw(rt, name, option, first)
        if value and not raw and self.interpolation is not configparser.Interpolation:
            value = self._interpolated(rt, name, value, first)
        return value and value.tagged(origins_of(section, option))

    def _interpolated(self, rt: Runtime, section: str, value: Value, first: Value) -> Value:
        text, origins = value.text(rt), value.origins
        if "%" not in text and "$" not in text:
            return value
        # The real parser gets the entries that the text refers to.
        real = Verbatim(default_section="")
        pending = [(section, text)]
        for _ in range(_MOST_REFERENCES):
            if not pending:
                break
            home, referring = pending.pop()
            for basic, other, extended in _REFERENCE.findall(referring)[:_MOST_REFERENCES]:
                target, name = other or home, basic or extended
                if found := self._raw(
                    rt, target, Const(name), first if target == section else NONE
                ):
                    origins |= found.origins
                    real.read_dict({target: {name: found.text(rt)}})
                    pending.append((target, found.text(rt)))
        if pending:
            return Unknown(origins, exists=True)
        entries = dict(real.items(section)) if real.has_section(section) else {}
        try:
            return string(
                self.interpolation().before_get(real, section, "", text, entries), origins
            )
        except configparser.Error:
            return Unknown(origins, exists=True)

    @method()
    def get(
        self,
        rt: Runtime,
        section: Value,
        option: Value,
        raw: Value = FALSE,
        vars: Value = NONE,
        fallback: Value | None = None,
    ) -> Value:
        value = self.lookup(rt, section, option, vars, raw=bool(raw.plain()))
        missing = "NoOptionError" if self.table(section.text(rt)) else "NoSectionError"
        return value or fallback or rt.fail(missing)

    def converter(self, rt: Runtime, name: str) -> Value | None:
        """What a getter such as `getint` applies to the text."""
        kind = name.removeprefix("get")
        if kind == name or not kind:
            return None
        own = self._converters.unwrap()
        if found := own.entries.find(kind) if isinstance(own, Dict) else Unknown():
            return found
        if kind in ("int", "float"):
            return rt.library.resolve(rt, f"builtins.{kind}")
        return TO_BOOL if kind == "boolean" else None

    def member(self, rt: Runtime, name: str) -> Value | None:
        convert = None if name in self.attributes else self.converter(rt, name)
        if convert is None:
            return super().member(rt, name)

        def get(rt: Runtime, section: Value, option: Value, **options: Value) -> Value:
            value = rt.invoke(self.owner, "get", section, option, **options)
            is_missing = self.lookup(rt, section, option, options.get("vars", NONE)) is None
            return value if is_missing else rt.call(convert, value)

        return Builtin(f"configparser.ConfigParser.{name}", get)

    def names(self, section: str) -> Elements:
        tables = [table for table in (self.table(section), self._defaults) if table]
        return self._listing(*(table.entries for table in tables), is_open=HOLE in section)

    def _listing(self, *tables: Entries, is_open: bool = False) -> Elements:
        listed = [entry for table in tables for entry in table.listing()]
        names = dict.fromkeys(key.plain() for key, _, certain in listed if certain)
        is_open |= self.unread is not None or not all(certain for _, _, certain in listed)
        rest = Unknown(self.unread or NO_ORIGINS, exists=True) if is_open else None
        return Elements(tuple(map(Const, names)), rest)

    def elements(self, rt: Runtime) -> Elements:
        return Elements((Const(self.default_section),)).concat(self._listing(self.sections))

    @method("sections")
    def section_names(self, rt: Runtime) -> List:
        return List(self._listing(self.sections))

    @method()
    def keys(self, rt: Runtime) -> List:
        return List(self.elements(rt))

    @method()
    def values(self, rt: Runtime) -> List:
        return List(self.elements(rt).map(partial(_Section, rt, self)))

    @method()
    def options(self, rt: Runtime, section: Value) -> Value:
        return List(self.names(section.text(rt)))

    @method()
    def items(self, rt: Runtime, section: Value | None = None, raw: Value = FALSE) -> Value:
        if section is None:
            return List(self.elements(rt).map(lambda name: Tuple((name, self.item(rt, name)))))
        names, rest, _ = self.names(section.text(rt))
        # Here the defaults come first.
        first = [name for name in self._defaults.entries if self._defaults.entries.has(name)]
        ordered = map(Const, dict.fromkeys([*first, *(name.plain() for name in names)]))
        pairs = Elements(tuple(ordered), rest)
        return List(pairs.map(lambda name: Tuple((name, self.get(rt, section, name, raw)))))

    @method()
    def defaults(self, rt: Runtime) -> Value:
        return self._defaults if self.unread is None else Unknown(exists=True)

    @attribute("_sections")
    def tables(self, rt: Runtime) -> Value:
        return Dict(self.sections) if self.unread is None else Unknown(exists=True)

    @method()
    def has_option(self, rt: Runtime, section: Value, option: Value) -> Value:
        value = self._raw(rt, section.text(rt), option, NONE)
        return boolean(None if isinstance(value, Unknown) else value is not None)

    @method()
    def has_section(self, rt: Runtime, section: Value) -> Value:
        name = section.text(rt)
        found = None if self.is_lost or HOLE in name else self.sections.has(name)
        return boolean(found if found or self.unread is None else None)

    def contains(self, rt: Runtime, member: Value) -> Value:
        is_default = member.text(rt) == self.default_section
        return Const(True) if is_default else self.has_section(rt, member)

    def item(self, rt: Runtime, key: Value) -> Value:
        absent = self.contains(rt, key).truth(rt) is False
        return rt.fail("KeyError") if absent else _Section(rt, self, key)


@models.cls("RawConfigParser")
class RawConfigParser(ConfigParser):
    interpolation = configparser.Interpolation


class _Section(Native):
    def __init__(self, rt: Runtime, parser: ConfigParser, name: Value) -> None:
        super().__init__()
        self._rt, self.parser, self.name = rt, parser, name
        self.attributes["name"] = name

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name in ("clear", "parser", "pop", "popitem", "setdefault"):
            self.parser.lose_track(rt)
        if name != "get" and self.parser.converter(rt, name) is None:
            return super().attribute(rt, name)

        def get(rt: Runtime, option: Value, fallback: Value = NONE, **options: Value) -> Value:
            return rt.invoke(self.parser, name, self.name, option, fallback=fallback, **options)

        return Builtin(f"configparser.SectionProxy.{name}", get)

    def item(self, rt: Runtime, key: Value) -> Value:
        return self.parser.lookup(rt, self.name, key) or rt.fail("KeyError")

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        self.parser.put(rt, self.name, key, value)

    def contains(self, rt: Runtime, member: Value) -> Value | None:
        return self.parser.has_option(rt, self.name, member)

    def elements(self, rt: Runtime) -> Elements:
        return self.parser.names(self.name.text(rt))

    def unwrap(self) -> Value:
        """What `dict(section)` and `**section` see."""
        names = self.elements(self._rt).all
        return Dict(Entries.from_pairs((name, self.item(self._rt, name)) for name in names))

    @method()
    def update(self, rt: Runtime, other: Value = NONE, /, **entries: Value) -> None:
        for source in (Dict.of(entries),) if is_none(other) else (other, Dict.of(entries)):
            self.parser.fill(rt, self.name, source)

    @method()
    def keys(self, rt: Runtime) -> Value:
        return List(self.elements(rt))

    @method()
    def values(self, rt: Runtime) -> Value:
        return List(self.elements(rt).map(partial(self.item, rt)))

    @method()
    def items(self, rt: Runtime) -> Value:
        return List(self.elements(rt).map(lambda name: Tuple((name, self.item(rt, name)))))
