"""Hydra's composition: a defaults list and overrides to one config, whose entries are settings.

Whatever Hydra would refuse, and any config that is no YAML file in the folder, raises `NotKnown`.
"""

import posixpath
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import NO_ORIGINS, Origin, Origins, Source
from tflint_ckpt.core.text import HOLE, may_equal
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import Const, Unknown, Value
from tflint_ckpt.libraries.settings.documents import ParsedConfig, Route
from tflint_ckpt.libraries.settings.hydra_overrides import Override
from tflint_ckpt.libraries.settings.omegaconf_nodes import (
    MISSING,
    ConfigNode,
    DictConfig,
    Interpolated,
    ListConfig,
    Missing,
    adopted,
    as_container,
    assign,
)
from tflint_ckpt.libraries.settings.options import Occurrence, Option
from tflint_ckpt.libraries.settings.yaml_ import parse_as_omegaconf
from tflint_ckpt.libraries.stdlib.file_objects import config_text, unix_lines

_HEADER = re.compile(r"(?:\s*#\s*@.*\n)*?\s*#\s*@package +(\S+)")
_GROUP = re.compile(r"((?:(?:optional|override) +)*)([\w./-]+)(?:@([\w.]*))?")
_MOST_FILES = 100


class StoredConfigs(set[str]):
    """The paths that the program has given to the `ConfigStore`."""


class _ConfigFile(NamedTuple):
    path: str
    document: ParsedConfig
    package: str
    origins: Origins
    """The choices that select it."""

    @property
    def data(self) -> Any:
        return {} if self.document.data is None else self.document.data

    def name(self, route: Route) -> str:
        """That of an entry in the composed config."""
        return ".".join(filter(None, (self.package, *map(str, route))))

    def location(self, *route: Any) -> Location:
        return Location.point(self.path, *self.document.positions.get(route, (1, 1)))


class _Default(NamedTuple):
    """An item of a defaults list. Unless it `is_group`, `name` is that of a config."""

    name: str
    package: str | None
    location: Location
    keywords: str = ""
    is_group: bool = False
    option: object = None


def _dotted(*parts: str) -> str:
    """A package, in which `_global_` starts afresh."""
    names = [name for part in parts for name in part.split(".") if name and name != "_here_"]
    if "_group_" in names or "_name_" in names:
        raise NotKnown
    return ".".join(names).rpartition("_global_")[2].lstrip(".")


class Composition:
    def __init__(self, rt: Runtime, folder: str | None, words: list[str], *, typed: bool) -> None:
        """With `typed`, the overrides come from the command, which may set any entry."""
        self._rt, self._folder, self._typed = rt, folder, typed
        self._overrides = [Override.parse(word) for word in words]
        self._choices: dict[str, object] = {}
        self._given: dict[str, Override] = {}
        self._used: dict[str, object] = {}
        self._places: dict[str, tuple[Location, Origins]] = {}
        self._choosers: dict[str, Origins] = {}
        self._deletions = NO_ORIGINS
        self._files = 0

    def compose(self, name: Value, *, may_be_1_0: bool = False) -> DictConfig:
        """Hydra 1.0 merges a config without `_self_` first, and later releases do so last."""
        rt, config = self._rt, DictConfig()
        appended, changes = [], []
        for each in self._overrides:
            group, at, package = each.key.partition("@")
            self._given[each.key] = each
            if group.startswith("hydra/"):
                continue
            if isinstance(each.value, dict) or not self._is_group(group):
                changes.append(each)
            elif each.prefix == "+":
                where = package if at else None
                appended.append(_Default(group, where, rt.location, "", True, each.value))
            else:
                self._choices[each.key] = None if each.prefix == "~" else each.value
        empty = _ConfigFile("", ParsedConfig({}, {}), "", NO_ORIGINS)
        path = str(name.plain() or "")
        primary = self._load(path, None, "", name.origins) if path else empty
        if primary is None:
            raise NotKnown
        files = self._expand(primary, posixpath.dirname(path), appended)
        if may_be_1_0 and _order_matters(primary, files):
            raise NotKnown
        for file in files:
            self._merge(config, file)
        if self._choices.keys() - self._used.keys():
            raise NotKnown
        for each in changes:
            self._apply(config, each)
        mode = config.select("hydra.mode")
        if config.select("hydra.searchpath") or (mode and mode.text(rt) not in ("RUN", "None")):
            raise NotKnown
        deleted = (self._note(each) for each in changes if each.prefix == "~")
        self._deletions = self._deletions.union(*deleted)
        self._expose(config, "", NO_ORIGINS)
        return config

    def _is_group(self, group: str) -> bool:
        if any(may_equal(f"{group}/{HOLE}", path) for path in self._rt.state(StoredConfigs)):
            raise NotKnown
        return self._folder is not None and self._rt.files.is_dir(self._path(group))

    def _path(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self._folder or "", name))

    def _load(
        self, name: str, package: str | None, usual: str, origins: Origins
    ) -> _ConfigFile | None:
        """The `package` of a defaults list counts first, then the file's own, then the `usual`."""
        self._files += 1
        name = name.removesuffix(".yaml")
        is_stored = any(may_equal(name, path) for path in self._rt.state(StoredConfigs))
        if is_stored or self._folder is None or HOLE in name or self._files > _MOST_FILES:
            raise NotKnown
        path = self._path(f"{name}.yaml")
        if (text := config_text(self._rt, path)) is None and not self._rt.files.is_file(path):
            return None
        text = text and unix_lines(text).removeprefix("\ufeff")
        if text is None or not (document := parse_as_omegaconf(text)):
            raise NotKnown
        header = _HEADER.match(text)
        if package is None:
            package = _dotted(header[1]) if header and header[1] != "_group_" else usual
        return _ConfigFile(path, document, package, origins)

    def _expand(self, file: _ConfigFile, group: str, appended: list[_Default]) -> list[_ConfigFile]:
        """The files to merge, in order. Later items go first, since they may override earlier."""
        defaults = list(_defaults(file))
        if all(each.name != "_self_" for each in defaults):
            defaults.append(_Default("_self_", None, file.location()))
        defaults += appended
        for each in defaults:
            if "override" in each.keywords and not each.name.lstrip("/").startswith("hydra/"):
                key = _choice_key(each, file, group)
                if key not in self._choices:
                    self._choices[key], self._choosers[key] = each.option, file.origins
        files: list[_ConfigFile] = []
        for each in reversed(defaults):
            if each.name == "_self_":
                files.insert(0, file)
            elif "override" not in each.keywords:
                files[:0] = self._include(each, file, group)
        return files

    def _include(self, default: _Default, parent: _ConfigFile, group: str) -> list[_ConfigFile]:
        names, origins = [default.name], parent.origins
        if default.is_group:
            chosen = self._choose(_choice_key(default, parent, group), default)
            option, origins = chosen.plain(), origins | chosen.origins
            options = option if isinstance(option, list) else [] if option is None else [option]
            if not all(isinstance(each, str) and "${" not in each for each in options):
                raise NotKnown
            names = [f"{default.name}/{each}" for each in options]
        files: list[_ConfigFile] = []
        for name in reversed(names):
            path = posixpath.join(group, name).lstrip("/")
            own_group = default.name if default.is_group else posixpath.dirname(name)
            usual = _dotted(parent.package, own_group.replace("/", "."))
            package = None if default.package is None else _dotted(parent.package, default.package)
            if file := self._load(path, package, usual, origins):
                full_group = posixpath.join(group, own_group).strip("/")
                files[:0] = self._expand(file, full_group, [])
            elif "optional" not in default.keywords and not path.startswith("hydra/"):
                raise NotKnown
        return files

    def _choose(self, key: str, default: _Default) -> Value:
        if key in self._used:
            raise NotKnown
        option = self._used[key] = self._choices.get(key, default.option)
        value = Unknown(exists=True) if option == MISSING else lift(option)
        chosen = self._setting(key, value, default.location, is_choice=True)
        if key in self._given and option is None:
            self._deletions |= chosen.origins
        return chosen.tagged(self._choosers.get(key, NO_ORIGINS))

    def _merge(self, config: DictConfig, file: _ConfigFile) -> None:
        data = file.data
        if isinstance(data, dict):
            data = {key: item for key, item in data.items() if key != "defaults"}
        elif not file.package:
            raise NotKnown
        for route in ((), *file.document.positions):
            self._places[file.name(route)] = file.location(*route), file.origins
        for part in reversed(file.package.split(".") if file.package else ()):
            data = {part: data}
        config.merge(self._rt, lift(data))

    def _apply(self, config: DictConfig, change: Override) -> None:
        is_own = change.key.startswith("hydra.")
        if "+" not in change.prefix and not is_own and config.select(change.key) is None:
            raise NotKnown
        value = None if change.prefix == "~" else lift(change.value)
        assign(self._rt, config, change.key, value, merge=True)

    def _note(self, change: Override) -> Origins:
        """An override that is no single entry's value is a setting of its own."""
        value = Const(change.text) if HOLE not in change.text else Unknown(exists=True)
        return self._setting(change.key, value, self._rt.location, is_choice=True).origins

    def _expose(self, node: ConfigNode, prefix: str, inherited: Origins) -> None:
        """Make a setting of each entry, at any depth, that is no interpolation."""
        rt = self._rt
        if isinstance(node, DictConfig):
            node.origins |= self._deletions | self._places.get(prefix[:-1], (None, NO_ORIGINS))[1]
        for key in node.names():
            name, value = prefix + key, node.stored(key) or Unknown()
            location, origins = self._places.get(name, (rt.location, NO_ORIGINS))
            given = self._given.get(name) if name not in self._used else None
            origins = inherited if given else origins | inherited
            if isinstance(value, ConfigNode) and not _is_flat(value):
                self._expose(value, f"{name}.", self._note(given) if given else inherited)
                continue
            is_missing = isinstance(value, Missing)
            read = Unknown(exists=True) if is_missing else as_container(value, resolve=False)
            is_derived = isinstance(value, Interpolated) and name not in rt.settings.overrides
            if given or not (is_derived or name in self._used):
                read = self._setting(name, read, location)
            read = read.tagged(origins)
            is_open = is_missing and isinstance(read, Unknown)
            node.store(rt, key, Missing(read) if is_open else adopted(rt, read, node))

    def _setting(
        self, name: str, value: Value, location: Location, *, is_choice: bool = False
    ) -> Value:
        if not self._typed:
            return self._rt.settings.read(Origin(Source.CONFIG, name, location), value)
        # An option is never left open as a path is, whatever its group is called.
        dest = "" if is_choice else name.rpartition(".")[2]
        option = Option(dest=dest, location=location, flags=(name,), default=None, keyed=True)
        given = self._given.get(name)
        words = [given.text] if given and (given.text or given.prefix != "~") else []
        uses = [Occurrence(option, given.prefix + name, words)] if given else []
        read = option.read(self._rt, value, uses)
        # Two overrides that are not understood need not give the same value.
        return Unknown(read.origins) if given and given.value is ... else read


def _order_matters(primary: _ConfigFile, files: list[_ConfigFile]) -> bool:
    """Whether it leaves out `_self_`, and sets an entry that one of its defaults sets too."""
    if any(each.name == "_self_" for each in _defaults(primary)):
        return False
    routes = {route for route in primary.document.positions if route[0] != "defaults"}
    own = set(map(primary.name, routes - {route[:-1] for route in routes}))
    others = files[: files.index(primary)]
    return any(file.name(route) in own for file in others for route in file.document.positions)


def _is_flat(node: Value) -> bool:
    return isinstance(node, ListConfig) and all(isinstance(item, Const) for item in node.raw.all)


def _choice_key(default: _Default, parent: _ConfigFile, group: str) -> str:
    """How an override names a group: with its package, where that is not the usual one."""
    path = posixpath.join(group, default.name).lstrip("/")
    own = default.name.replace("/", ".") if default.package is None else default.package
    package = _dotted(parent.package, own)
    return path if package == path.replace("/", ".") else f"{path}@{package or '_global_'}"


def _defaults(file: _ConfigFile) -> Iterator[_Default]:
    items = file.data.get("defaults", []) if isinstance(file.data, dict) else []
    if not isinstance(items, list):
        raise NotKnown
    for index, item in enumerate(items):
        is_group = isinstance(item, dict) and len(item) == 1
        key, option = next(iter(item.items())) if is_group else (item, None)
        if not (match := isinstance(key, str) and _GROUP.fullmatch(key)):
            raise NotKnown
        location = file.location("defaults", index, key)
        yield _Default(match[2], match[3], location, match[1], is_group, option)
