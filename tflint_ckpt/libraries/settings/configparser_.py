"""`configparser`. Each option is a setting named `section.option`."""

import configparser
import re

from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import NO_ORIGINS, Origin, Origins, Source
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.containers import Dict, List, Sequence, Tuple
from tflint_ckpt.interpreter.heap import Cell, union
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin, Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    Const,
    Elements,
    Kwargs,
    Unknown,
    Value,
    boolean,
    is_none,
    opaque,
    string,
)
from tflint_ckpt.libraries.settings.options import TO_BOOL, known
from tflint_ckpt.libraries.stdlib.file_objects import File, open_file, read_config

models = Models("configparser")
models.alias("configparser", "ConfigParser")

_DEFAULT = "DEFAULT"
_BASIC = re.compile(r"%%|%\((?P<section>)(?P<option>[^)]+)\)s")
_EXTENDED = re.compile(r"\$\$|\$\{(?:(?P<section>[^:}]+):)?(?P<option>[^}]+)\}")
_EXTENDED_MARK = Const("extended interpolation")
_LINE = re.compile(r"\s*(?:\[(?P<section>.+)\]|(?P<option>[^#;=:\s][^=:]*))")
_GETTERS = {"get": "", "getint": "int", "getfloat": "float", "getboolean": "bool"}
_MOST_REFERENCES = 100


@models.function("ExtendedInterpolation")
def extended(rt: Runtime) -> Value:
    return _EXTENDED_MARK


def _converted(rt: Runtime, getter: str, value: Value) -> Value:
    kind = _GETTERS[getter]
    if not kind:
        return value
    return rt.call(TO_BOOL if kind == "bool" else rt.library.resolve(rt, f"builtins.{kind}"), value)


def _lines(text: str) -> dict[tuple[str, str], int]:
    lines: dict[tuple[str, str], int] = {}
    section = ""
    for number, line in enumerate(text.split("\n"), 1):
        if match := _LINE.match(line):
            section = match["section"] or section
            lines.setdefault((section, (match["option"] or "").strip()), number)
    return lines


@models.cls("ConfigParser", "SafeConfigParser")
class ConfigParser(Native):
    types = ("configparser.ConfigParser",)
    references: re.Pattern[str] | None = _BASIC

    def __init__(self) -> None:
        super().__init__()
        self.sections = Entries({_DEFAULT: Dict()})
        self._failures: Cell[tuple[Origins, ...]] = Cell((), union)
        self._dialect: Kwargs = {}

    @property
    def unread(self) -> Origins | None:
        """The origins of the files that could not be read, and so may hold any option."""
        failures = self._failures.get()
        return NO_ORIGINS.union(*failures) if failures else None

    @method("__init__")
    def initialize(self, rt: Runtime, defaults: Value = NONE, **dialect: Value) -> None:
        self._dialect = dialect
        if style := dialect.get("interpolation"):
            self.references = _EXTENDED if style is _EXTENDED_MARK else _BASIC
            self.references = None if is_none(style) else self.references
        if not is_none(defaults):
            self.set_item(rt, Const(_DEFAULT), defaults)

    def _fold(self, option: str) -> str:
        """Programs replace `optionxform` in order to keep the case."""
        return option if self.attributes.has("optionxform") else option.lower()

    def _table(self, section: str) -> Dict | None:
        table = self.sections.own(section)
        return table if isinstance(table, Dict) else None

    def _store(self, rt: Runtime, section: str, option: str, value: Value) -> None:
        self.add_section(rt, Const(section))
        if table := self._table(section):
            table.set_item(rt, string(self._fold(option)), value)

    @method()
    def read(self, rt: Runtime, filenames: Value, encoding: Value = NONE) -> Value:
        several = isinstance(filenames, Sequence)
        names = filenames.elements(rt).all if several else (filenames,)
        for name in names:
            self.read_file(rt, open_file(rt, name, encoding=encoding))
        return List(names) if self.unread is None else Unknown(exists=True)

    @method("read_file", "readfp", "read_string")
    def read_file(self, rt: Runtime, source: Value, *args: Value, **kwargs: Value) -> None:
        content = read_config(rt, source)
        text = content.text(rt).removeprefix("\ufeff")
        parsed = None if HOLE in text else self._parse(text)
        if parsed is None:
            self._failures.set(rt.heap, union(self._failures.get(), (content.origins,)))
            return
        lines = _lines(text)
        for section in parsed.sections():
            self.add_section(rt, Const(section))
            for option, raw in parsed.items(section):
                value: Value = Const(raw, content.origins)
                if isinstance(source, File) and source.path != HOLE:
                    where = Location.point(source.path, lines.get((section, option), 1))
                    origin = Origin(Source.CONFIG, f"{section}.{option}", where)
                    value = rt.settings.read(origin, value)
                self._store(rt, section, option, value)

    def _parse(self, text: str) -> configparser.RawConfigParser | None:
        # With no default section, `DEFAULT` is listed like any other and keeps its own lines.
        parsed = _Verbatim(
            strict=False,
            default_section="",
            allow_no_value=bool(known(self._dialect.get("allow_no_value"))),
            inline_comment_prefixes=[
                str(prefix) for prefix in known(self._dialect.get("inline_comment_prefixes")) or ()
            ],
        )
        try:
            parsed.read_string(text)
        except (configparser.Error, AttributeError):
            return None
        return parsed

    def raw(self, section: str, option: str) -> Value | None:
        tables = (self._table(section), self._table(_DEFAULT))
        found = (table.entries.find(self._fold(option)) for table in tables if table)
        return next(filter(None, found), None) if tables[0] else None

    def lookup(self, rt: Runtime, section: Value, option: Value) -> Value | None:
        name, key = section.text(rt), option.text(rt)
        value, unread = self.raw(name, key), self.unread
        if HOLE in name + key or (value is None and unread is not None):
            return opaque(section, option).tagged(unread or NO_ORIGINS)
        return value and self.interpolated(name, value).tagged(opaque(section, option).origins)

    def interpolated(self, section: str, value: Value) -> Value:
        pattern, origins, budget = self.references, set(value.origins), _MOST_REFERENCES
        if pattern is None or not pattern.search(str(known(value))):
            return value

        def expand(section: str, text: str) -> str:
            def replace(match: re.Match[str]) -> str:
                nonlocal budget
                budget -= 1
                if match["option"] is None:
                    return match[0][0]
                target = match["section"] or section
                found = self.raw(target, match["option"]) if budget > 0 else None
                origins.update(found.origins if found else ())
                return expand(target, str(known(found, HOLE))) if found else HOLE

            return pattern.sub(replace, text)

        text = expand(section, str(known(value)))
        return string(text, frozenset(origins))

    def names(self, section: str) -> Elements:
        tables = (self._table(section), self._table(_DEFAULT))
        keys = dict.fromkeys(key for table in tables if table for key in table.entries)
        return self._listing([key for key in keys if isinstance(key, str)])

    def _listing(self, names: list[str]) -> Elements:
        unread = self.unread
        rest = None if unread is None else Unknown(unread, exists=True)
        return Elements(tuple(map(Const, names)), rest)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name not in _GETTERS:
            return super().attribute(rt, name)

        def get(rt: Runtime, section: Value, option: Value, **options: Value) -> Value:
            verbatim = options.get("raw", FALSE).truth(rt)
            value = self.raw(section.text(rt), option.text(rt)) if verbatim else None
            if value := value or self.lookup(rt, section, option):
                return _converted(rt, name, value)
            return options.get("fallback") or rt.fail("NoOptionError")

        return Builtin(f"configparser.ConfigParser.{name}", get)

    @method()
    def add_section(self, rt: Runtime, section: Value) -> None:
        if self._table(section.text(rt)) is None:
            self.sections.put(rt.heap, section, Dict())

    @method("set")
    def put(self, rt: Runtime, section: Value, option: Value, value: Value = NONE) -> None:
        self._store(rt, section.text(rt), option.text(rt), value)

    @method("sections")
    def section_names(self, rt: Runtime) -> List:
        return List(self._listing([str(name) for name in self.sections if name != _DEFAULT]))

    @method("keys")
    def all_names(self, rt: Runtime) -> List:
        return List(self.elements(rt))

    @method()
    def options(self, rt: Runtime, section: Value) -> Value:
        return _Section(self, section).keys(rt)

    @method()
    def items(self, rt: Runtime, section: Value) -> Value:
        return _Section(self, section).items(rt)

    @method()
    def has_option(self, rt: Runtime, section: Value, option: Value) -> Value:
        value = self.lookup(rt, section, option)
        return boolean(None if isinstance(value, Unknown) else value is not None)

    @method("has_section")
    def contains(self, rt: Runtime, member: Value) -> Value:
        name = member.text(rt)
        closed = self.unread is None and HOLE not in name
        return boolean(self.sections.has(name) or (False if closed else None))

    def elements(self, rt: Runtime) -> Elements:
        return self._listing(list(map(str, self.sections)))

    def item(self, rt: Runtime, key: Value) -> Value:
        absent = self.contains(rt, key).truth(rt) is False
        return rt.fail("KeyError") if absent else _Section(self, key)

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        self.sections.put(rt.heap, key, value and Dict())
        table = value and value.unwrap()
        for option, item in table.pairs()[0] if isinstance(table, Dict) else ():
            self.put(rt, key, option, string(item.text(rt), item.origins))

    @method()
    def write(self, rt: Runtime, stream: Value, *args: Value, **kwargs: Value) -> None:
        rt.invoke(stream, "write", Unknown())


@models.cls("RawConfigParser")
class RawConfigParser(ConfigParser):
    references = None


class _Verbatim(configparser.RawConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr


class _Section(Native):
    def __init__(self, parser: ConfigParser, name: Value) -> None:
        super().__init__()
        self.parser, self.name = parser, name

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name not in _GETTERS:
            return super().attribute(rt, name)

        def get(rt: Runtime, option: Value, fallback: Value = NONE, **options: Value) -> Value:
            return rt.invoke(self.parser, name, self.name, option, fallback=fallback, **options)

        return Builtin(f"configparser.SectionProxy.{name}", get)

    def item(self, rt: Runtime, key: Value) -> Value:
        return self.parser.lookup(rt, self.name, key) or rt.fail("KeyError")

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        self.parser.put(rt, self.name, key, value or Unknown())

    def contains(self, rt: Runtime, member: Value) -> Value | None:
        return self.parser.has_option(rt, self.name, member)

    def elements(self, rt: Runtime) -> Elements:
        if HOLE in self.name.text(rt):
            return Elements((), opaque(self.name))
        return self.parser.names(self.name.text(rt))

    def unwrap(self) -> Value:
        """What `dict(section)` and `**section` see."""
        section = known(self.name, HOLE)
        names, rest, _ = self.parser.names(section)
        found = ((key, self.parser.raw(section, key.plain())) for key in names)
        pairs = [(key, self.parser.interpolated(section, value)) for key, value in found if value]
        if rest is not None or not isinstance(self.name, Const):
            pairs.append((Unknown(), Unknown()))
        return Dict(Entries.from_pairs(pairs))

    @method()
    def keys(self, rt: Runtime) -> Value:
        return List(self.elements(rt))

    @method()
    def items(self, rt: Runtime) -> Value:
        names, rest, _ = self.elements(rt)
        pairs = tuple(Tuple((name, self.item(rt, name))) for name in names)
        return List(Elements(pairs, rest and Tuple((rest, rest))))
