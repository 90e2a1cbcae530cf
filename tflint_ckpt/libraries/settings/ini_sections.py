"""The entries of a `ConfigParser`, and what changes them. A real parser reads each file."""

import configparser
import re
from typing import Any

from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import NO_ORIGINS, Origin, Origins, Source
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.containers import List, Sequence
from tflint_ckpt.interpreter.heap import Cell, union
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import method
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    Const,
    Unknown,
    Value,
    is_none,
    origins_of,
    string,
)
from tflint_ckpt.libraries.settings.readers import Reader, members_of
from tflint_ckpt.libraries.stdlib.file_objects import Absent, File, open_file, read_config

_LINE = re.compile(r"\s*(?:\[(?P<section>.+)\]|(?P<option>[^#;=:\s][^=:]*))")
_DIALECT = "delimiters comment_prefixes inline_comment_prefixes empty_lines_in_values"


class Interpolation(Value):
    def __init__(self, real: type[configparser.Interpolation]) -> None:
        self.real = real


def _lines(text: str) -> dict[tuple[str, str], int]:
    lines: dict[tuple[str, str], int] = {}
    section = ""
    for number, line in enumerate(text.split("\n"), 1):
        if match := _LINE.match(line):
            section = match["section"] or section
            lines.setdefault((section, (match["option"] or "").strip()), number)
    return lines


class Verbatim(configparser.RawConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr


class Sections(Reader):
    types = ("configparser.ConfigParser",)
    unmodelled = members_of(
        configparser.ConfigParser(), harmless="default_section getint getfloat getboolean"
    )
    interpolation: type[configparser.Interpolation] = configparser.BasicInterpolation

    def __init__(self) -> None:
        super().__init__()
        self.default_section = "DEFAULT"
        self.sections, self._defaults = Entries(), Dict()
        self._failures: Cell[tuple[Origins, ...]] = Cell((), union)
        self._dialect: dict[str, Any] = {}
        self._converters: Value = Dict()

    @property
    def unread(self) -> Origins | None:
        """The origins of the files that could not be read, and so may hold any option."""
        failures = self._failures.get()
        return NO_ORIGINS.union(*failures) if failures or self.is_lost else None

    @method("__init__")
    def initialize(
        self,
        rt: Runtime,
        defaults: Value = NONE,
        dict_type: Value = NONE,
        allow_no_value: Value = FALSE,
        **dialect: Value,
    ) -> None:
        dialect.pop("strict", None)
        self._converters = dialect.pop("converters", self._converters)
        self.default_section = dialect.pop("default_section", Const("DEFAULT")).plain()
        if style := dialect.pop("interpolation", None):
            if not (isinstance(style, Interpolation) or is_none(style)):
                raise NotKnown
            self.interpolation = getattr(style, "real", configparser.Interpolation)
        is_ordinary = is_none(dict_type) or not dict_type.user_code
        if dialect.keys() - _DIALECT.split() or not is_ordinary:
            raise NotKnown
        self._dialect = {name: value.plain() for name, value in dialect.items()}
        self._dialect["allow_no_value"] = allow_no_value.plain()
        if rt.code.python == 2:
            self._dialect.setdefault("inline_comment_prefixes", (";",))
        if not is_none(defaults):
            self.fill(rt, Const(self.default_section), defaults)

    @method()
    def optionxform(self, rt: Runtime, optionstr: Value) -> Value:
        return rt.invoke(optionstr, "lower")

    def _fold(self, rt: Runtime, option: Value) -> Value:
        return rt.invoke(self.owner, "optionxform", option)

    def table(self, section: str) -> Dict | None:
        table = self._defaults if section == self.default_section else self.sections.own(section)
        return table if isinstance(table, Dict) else None

    @method()
    def add_section(self, rt: Runtime, section: Value) -> None:
        if self.table(section.text(rt)) is None:
            self.sections.put(rt.heap, section, Dict())

    @method("set")
    def put(self, rt: Runtime, section: Value, option: Value, value: Value | None = NONE) -> None:
        self.add_section(rt, section)
        table, key = self.table(section.text(rt)), self._fold(rt, option)
        if table is None or not isinstance(key, Const):
            self.lose_track(rt)
        else:
            table.set_item(rt, key, value)

    @method()
    def remove_option(self, rt: Runtime, section: Value, option: Value) -> Value:
        self.put(rt, section, option, None)
        return Unknown(exists=True)

    @method()
    def remove_section(self, rt: Runtime, section: Value) -> Value:
        self.sections.put(rt.heap, section, None)
        return Unknown(exists=True)

    def fill(self, rt: Runtime, section: Value, entries: Value) -> None:
        self.add_section(rt, section)
        for key in entries.elements(rt).all:
            item = entries.item(rt, key)
            text = item if is_none(item) else string(item.text(rt), origins_of(item))
            self.put(rt, section, key, text)

    @method(ignores="source")
    def read_dict(self, rt: Runtime, dictionary: Value) -> None:
        for section in dictionary.elements(rt).all:
            self.fill(rt, section, dictionary.item(rt, section))

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        entries = Dict()
        entries.update(rt, value or Dict())
        old = self.table(key.text(rt)) or Dict()
        for option in old.elements(rt).all:
            old.set_item(rt, option, None)
        if value is None:
            self.remove_section(rt, key)
        else:
            self.fill(rt, key, entries)

    @method()
    def read(self, rt: Runtime, filenames: Value, encoding: Value = NONE) -> Value:
        several = isinstance(filenames, Sequence)
        names = filenames.elements(rt).all if several else (filenames,)
        for name in names:
            self.read_file(rt, open_file(rt, name, encoding=encoding))
        return List(names) if self.unread is None else Unknown(exists=True)

    @method("read_file", "readfp", "read_string", ignores="*args source filename")
    def read_file(self, rt: Runtime, f: Value) -> None:
        content = read_config(rt, f)
        text = content.text(rt).removeprefix("\ufeff")
        parsed = None if HOLE in text else self._parse(text)
        if parsed is None:
            self._failures.set(rt.heap, union(self._failures.get(), (content.origins,)))
            if not isinstance(content, Absent) or HOLE in content.path:
                self.lose_track(rt)
            for table in (self._defaults, *self.sections.held()):
                if isinstance(table, Dict):
                    for key, old, _ in table.entries.listing():
                        table.set_item(rt, key, Unknown(old.origins | content.origins))
            return
        lines = _lines(text)
        for section in parsed.sections():
            self.add_section(rt, Const(section))
            for option, raw in parsed.items(section):
                value: Value = Const(raw, content.origins)
                if isinstance(f, File) and f.path != HOLE:
                    where = Location.point(f.path, lines.get((section, option), 1))
                    origin = Origin(Source.CONFIG, f"{section}.{option}", where)
                    value = rt.settings.read(origin, value)
                self.put(rt, Const(section), Const(option), value)

    def _parse(self, text: str) -> configparser.RawConfigParser | None:
        # With no default section, `DEFAULT` is listed like any other and keeps its own lines.
        try:
            parsed = Verbatim(strict=False, default_section="", **self._dialect)
            parsed.read_string(text)
        except (configparser.Error, AttributeError, TypeError):
            return None
        return parsed

    @method(ignores="*args space_around_delimiters")
    def write(self, rt: Runtime, fp: Value) -> None:
        rt.invoke(fp, "write", Unknown())
