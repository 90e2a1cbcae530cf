"""The nested configs of `ml_collections`, `yacs` and `addict`."""

from __future__ import annotations

import ast
import posixpath
from collections.abc import Callable
from contextlib import nullcontext
from typing import ClassVar

from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.containers import Sequence
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Builtin, Context
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import ignoring
from tflint_ckpt.interpreter.values import (
    NONE,
    Const,
    Unknown,
    Value,
    is_none,
    opaque,
    origins_of,
    string,
)
from tflint_ckpt.libraries.settings.absl_flag import Flag
from tflint_ckpt.libraries.settings.easydict_ import EasyDict
from tflint_ckpt.libraries.settings.options import known
from tflint_ckpt.libraries.stdlib.argv import argv, words_of

models = Models()
for _module in ("config_dict", "config_flags"):
    models.alias("ml_collections", f"ml_collections.{_module}")
models.alias("yacs", "yacs.config")


@ignoring("*args")
def _itself(rt: Runtime, config: Tree, /) -> Value:
    return config


def _as_dict(rt: Runtime, config: Value, /) -> Value:
    if not isinstance(config, Tree):
        return config
    plain = Dict(origins=config.origins)
    plain.update(rt, config)
    for key, value in config.pairs()[0]:
        plain.set_item(rt, key, _as_dict(rt, value))
    return plain


class Tree(EasyDict):
    """Its `update` merges nested configs, where a dict's would replace them."""

    methods: ClassVar[dict[str, Callable[..., object]]] = {}

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name in self.methods:
            return Bound(Builtin(name, self.methods[name]), self)
        return super().attribute(rt, name)

    def update(self, rt: Runtime, source: Value) -> None:
        if isinstance(mapping := source.unwrap(), Dict):
            sure, rest = mapping.pairs()
            for key, value in sure:
                old = self.entries.own(key.key())
                if isinstance(old, Tree) and not isinstance(value, Const):
                    old.update(rt, value)
                else:
                    self.merge(rt, key, value)
            if rest is not None:
                self._add_unknown(rt, opaque(rest[1]))
        elif isinstance(source, Unknown):
            self._add_unknown(rt, opaque(source))
        else:
            super().update(rt, source)

    def _add_unknown(self, rt: Runtime, value: Value) -> None:
        """Entries under any keys, old or new."""
        self.put_anywhere(rt, value)
        self.entries.put(rt.heap, Unknown(), value)

    def merge(self, rt: Runtime, key: Value, value: Value) -> None:
        """Set an entry from another config, or from the command."""
        self.set_item(rt, key, value)

    def put_anywhere(self, rt: Runtime, value: Value) -> None:
        """Any entry, at any depth, may have been given this value."""
        for key, old in self.pairs()[0]:
            if isinstance(old, Tree):
                old.put_anywhere(rt, value)
            else:
                self.set_item(rt, key, opaque(value, old))

    def assign(self, rt: Runtime, dotted: str, value: Value) -> None:
        """Set an entry such as `model.units`."""
        if HOLE in dotted:
            self.put_anywhere(rt, Unknown())
            return
        *route, name = dotted.split(".")
        parent = self.at(rt, route).unwrap()
        (parent.merge if isinstance(parent, Tree) else parent.set_item)(rt, Const(name), value)

    def at(self, rt: Runtime, route: list[str]) -> Value:
        found: Value = self
        for part in route:
            found = found.item(rt, Const(part))
        return found


def _literal(value: Value) -> Value:
    """Text that spells a Python literal stands for it."""
    if not (isinstance(value, Const) and isinstance(value.value, str)):
        return value
    try:
        return lift(ast.literal_eval(value.value), value.origins)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return value


def _initialize(rt: Runtime, config: Tree, /, *args: Value, **kwargs: Value) -> None:
    """Only the first argument holds entries. The others are options."""
    for source in (*args[:1], kwargs.get("initial_dictionary"), kwargs.get("init_dict")):
        config.update(rt, source or NONE)


def _update_flattened(rt: Runtime, config: Tree, flattened_dict: Value) -> None:
    for key in flattened_dict.elements(rt).all:
        config.assign(rt, key.text(rt), flattened_dict.item(rt, key))


class _Reference(Unknown):
    """It follows an entry, and setting it sets that entry."""

    def __init__(self, rt: Runtime, config: Tree, key: Value) -> None:
        super().__init__(origins_of(config.item(rt, key)))
        self._config, self._key = config, key

    def set(self, rt: Runtime, value: Value, type_safe: Value = NONE) -> None:
        self._config.entries.put(rt.heap, self._key, opaque(value))

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name == "set":
            return Builtin("ml_collections.FieldReference.set", self.set)
        return super().attribute(rt, name)


@models.cls("ml_collections.ConfigDict", "ml_collections.FrozenConfigDict")
class ConfigDict(Tree):
    types = ("ml_collections.ConfigDict",)
    methods: ClassVar = {
        "__init__": _initialize,
        **dict.fromkeys(("lock", "unlock", "as_configdict"), _itself),
        **dict.fromkeys(("unlocked", "ignore_type"), lambda rt, _: Context(nullcontext)),
        "get_ref": lambda rt, config, key: _Reference(rt, config, key),
        "get_oneway_ref": lambda rt, config, key: opaque(config.item(rt, key)),
        **dict.fromkeys(("to_json", "to_json_best_effort", "to_yaml"), lambda rt, _: string(HOLE)),
        "to_dict": _as_dict,
        "update_from_flattened_dict": _update_flattened,
    }

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        old = self.entries.own(key.text(rt))
        if isinstance(old, _Reference) and value is not None:
            old.set(rt, value)
            return
        if value and type(known(old)) is float and type(known(value)) is int:
            value = rt.library.call(rt, "builtins.float", value)
        super().set_item(rt, key, value)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        """It is no dict, but it has a dict's methods."""
        is_own = name in self.methods or self.entries.own(name) is not None
        if not is_own and (model := rt.library.find(rt, f"builtins.dict.{name}")):
            return Bound(model, self)
        return super().attribute(rt, name)


@models.function("ml_collections.create")
def create(rt: Runtime, /, **entries: Value) -> Value:
    config = ConfigDict()
    config.update(rt, Dict.of(entries))
    return config


models.function("ml_collections.placeholder")(lambda rt, field_type, required=NONE: NONE)


@models.function("ml_collections.DEFINE_config_file")
def define_file(
    rt: Runtime, name: Value, default: Value = NONE, *args: Value, **kwargs: Value
) -> Value:
    """The flag names a file, whose `get_config` takes what follows a colon."""
    flag = rt.call(rt.library.resolve(rt, "absl.flags.DEFINE_string"), name, default, "")
    chosen = rt.getattr(flag, "value")
    path, colon, variant = chosen.text(rt).partition(":")
    config: Value = opaque(chosen)
    if not is_none(chosen) and rt.files.is_file(path := disk.resolve(rt, path)):
        module = rt.code.import_file(posixpath.basename(path).removesuffix(".py"), path)
        config = rt.call(rt.getattr(module, "get_config"), *([string(variant)] if colon else []))
    return _hold(rt, flag, config)


@models.function("ml_collections.DEFINE_config_dict")
def define_dict(rt: Runtime, name: Value, config: Value, *args: Value, **kwargs: Value) -> Value:
    flag = rt.call(rt.library.resolve(rt, "absl.flags.DEFINE_string"), name, NONE, "")
    return _hold(rt, flag, config)


def _hold(rt: Runtime, flag: Value, config: Value) -> Value:
    """Give the flag its config, with each `--config.entry=value` of the command applied."""
    prefix = f"--{rt.getattr(flag, 'name').text(rt)}."
    words = words_of(rt, argv(rt))[0]
    for option in (word.partition("=")[0] for word in words if word.startswith(prefix)):
        if isinstance(config, Tree):
            _override(rt, config, option, option.removeprefix(prefix))
    flag.set_attribute(rt, "value", config)
    if isinstance(flag, Flag):
        flag.is_final = True
    return flag


def _override(rt: Runtime, config: Tree, option: str, entry: str) -> None:
    old = config.at(rt, entry.split("."))
    kind = type(old.value) if isinstance(old, Const) else None
    definer = rt.library.resolve(rt, f"absl.flags.DEFINE_{_FLAG_KINDS.get(kind, 'string')}")
    value = rt.getattr(rt.call(definer, option.removeprefix("--"), old, ""), "value")
    config.assign(rt, entry, value if kind in _FLAG_KINDS else opaque(value))


_FLAG_KINDS: dict[type | None, str] = {
    bool: "boolean",
    int: "integer",
    float: "float",
    str: "string",
}


def _decoded(rt: Runtime, value: Value) -> Value:
    if isinstance(value, Dict):
        for key, item in value.pairs()[0]:
            value.set_item(rt, key, _decoded(rt, item))
    return _literal(value)


def _merge_file(rt: Runtime, config: Tree, cfg_filename: Value) -> None:
    stream = rt.call(rt.library.resolve(rt, "builtins.open"), cfg_filename)
    config.update(rt, _decoded(rt, rt.call(rt.library.resolve(rt, "yaml.safe_load"), stream)))


def _merge_list(rt: Runtime, config: Tree, cfg_list: Value) -> None:
    items, rest, _ = cfg_list.elements(rt)
    for key, value in zip(items[::2], items[1::2], strict=False):
        config.assign(rt, key.text(rt), _literal(value))
    if rest is not None:
        config.put_anywhere(rt, opaque(rest))


def _clone(rt: Runtime, config: Tree) -> Value:
    return rt.call(rt.library.resolve(rt, "copy.deepcopy"), config)


@models.cls("yacs.CfgNode")
class CfgNode(Tree):
    types = ("yacs.CfgNode", "builtins.dict")
    methods: ClassVar = {
        "__init__": _initialize,
        **dict.fromkeys(("freeze", "defrost", "set_new_allowed"), _itself),
        "update": lambda rt, config, other: EasyDict.update(config, rt, other),
        "merge_from_other_cfg": lambda rt, config, other: config.update(rt, _clone(rt, other)),
        "merge_from_file": _merge_file,
        "merge_from_list": _merge_list,
        "clone": _clone,
        "dump": lambda rt, _: string(HOLE),
    }

    def merge(self, rt: Runtime, key: Value, value: Value) -> None:
        """A list stays a list, and a tuple a tuple."""
        old = self.entries.own(key.text(rt))
        if isinstance(old, Sequence) and isinstance(value, Sequence):
            value = old.like(value.content)
        self.set_item(rt, key, value)


@models.cls("addict.Dict", "addict.Addict")
class Addict(Tree):
    """An absent entry reads as an empty config, which is kept so that it can be filled."""

    types = ("addict.Dict", "builtins.dict")
    methods: ClassVar = {"to_dict": _as_dict, "freeze": _itself, "unfreeze": _itself}

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        found = super().attribute(rt, name)
        if found is None and not name.startswith("__"):
            self.set_item(rt, Const(name), found := Addict())
        return found
