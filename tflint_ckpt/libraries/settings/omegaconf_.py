"""The functions of OmegaConf. Structured configs and the program's own resolvers are unknown."""

from contextlib import nullcontext

from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.core.run import Typed
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.containers import Sequence, is_too_large
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Context
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    TRUE,
    Args,
    Const,
    Kwargs,
    Unknown,
    Value,
    boolean,
    contents,
    is_none,
    opaque,
    origins_of,
)
from tflint_ckpt.libraries.settings import documents, options
from tflint_ckpt.libraries.settings.omegaconf_nodes import (
    MISSING,
    ConfigNode,
    DictConfig,
    Interpolated,
    ListConfig,
    adopted,
    as_container,
    assign,
)
from tflint_ckpt.libraries.settings.yaml_ import parse_as_omegaconf
from tflint_ckpt.libraries.stdlib.file_objects import File, open_file

models = Models("omegaconf")
models.alias("omegaconf", "omegaconf.omegaconf", "omegaconf.dictconfig", "omegaconf.listconfig")
models.define(MISSING, "MISSING")
models.cls("DictConfig")(DictConfig)

_READERS = (
    "is_",
    "get_",
    "has_",
    "set_",
    "register_",
    "clear_",
    "missing_",
    "masked_",
    "struct",
    "to_",
)
"""How the functions begin that change no entry."""


@models.cls("ListConfig")
class _NewListConfig(ListConfig):
    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return super().attribute(rt, "extend" if name == "__init__" else name)


def _config(rt: Runtime, data: Value) -> Value:
    if is_none(data):
        return DictConfig()
    return adopted(rt, data) if isinstance(data, Dict | Sequence) else opaque(data)


@models.function("OmegaConf.create", ignores="flags")
def create(rt: Runtime, obj: Value = NONE) -> Value:
    is_text = options.is_text(obj) or "builtins.str" in (obj.types or ())
    return _config(rt, documents.load(rt, obj, parse_as_omegaconf) if is_text else obj)


@models.function("OmegaConf.load")
def load(rt: Runtime, file_: Value) -> Value:
    stream = file_ if isinstance(file_, File) else open_file(rt, file_)
    return _config(rt, documents.load(rt, stream, parse_as_omegaconf))


@models.function("OmegaConf.save")
def save(rt: Runtime, config: Value, f: Value, resolve: Value = FALSE) -> None:
    stream = f if isinstance(f, File) else open_file(rt, f, Const("w"))
    documents.dump(rt, to_container(rt, config, resolve=resolve), stream)


@models.function("OmegaConf.to_yaml")
def to_yaml(rt: Runtime, cfg: Value, *, resolve: Value = FALSE, sort_keys: Value = FALSE) -> Value:
    return rt.library.call(
        rt, "yaml.dump", to_container(rt, cfg, resolve=resolve), sort_keys=sort_keys
    )


@models.function("OmegaConf.to_container", ignores="throw_on_missing enum_to_str")
def to_container(rt: Runtime, cfg: Value, *, resolve: Value = FALSE) -> Value:
    return as_container(cfg, resolve=bool(resolve.plain()))


@models.function("OmegaConf.to_object")
def to_object(rt: Runtime, cfg: Value) -> Value:
    return as_container(cfg, resolve=True)


@models.function("OmegaConf.merge", "OmegaConf.unsafe_merge")
def merge(rt: Runtime, first: Value, /, *others: Value) -> Value:
    """An unknown first config may be a schema, which converts the values of the others."""
    if not isinstance(first, Dict):
        raise NotKnown
    merged = DictConfig()
    merged.parent = first.parent if isinstance(first, ConfigNode) else None
    for each in (first, *others):
        merged.merge(rt, each)
    return merged


@models.function("OmegaConf.resolve")
def resolve_in_place(rt: Runtime, cfg: Value) -> None:
    if not isinstance(cfg, ConfigNode):
        return
    for name in cfg.names():
        entry = cfg.stored(name)
        if isinstance(entry, Interpolated):
            cfg.store(rt, name, adopted(rt, _snapshot(cfg.resolved(entry)), cfg))
        elif entry:
            resolve_in_place(rt, entry)


def _snapshot(value: Value) -> Value:
    return Unknown() if is_too_large(value) else as_container(value, resolve=True)


@models.function("OmegaConf.select", ignores="throw_on_missing throw_on_resolution_failure")
def select(rt: Runtime, cfg: Value, key: Value, *, default: Value = NONE) -> Value:
    if not isinstance(cfg, ConfigNode):
        raise NotKnown
    return cfg.select(key.text(rt)) or default


@models.function("OmegaConf.update", ignores="force_add")
def update(rt: Runtime, cfg: Value, key: Value, value: Value = NONE, merge: Value = TRUE) -> None:
    try:
        if not isinstance(cfg, ConfigNode):
            raise NotKnown
        assign(rt, cfg, key.text(rt), value, merge=bool(merge.plain()))
    except NotKnown:
        _forget(rt, [cfg])


def _from_words(rt: Runtime, words: options.Words) -> Value:
    if not words.complete:
        raise NotKnown
    config = DictConfig()
    for word in words.texts:
        key, _, text = word.partition("=")
        parsed = None if HOLE in text else parse_as_omegaconf(text)
        value = lift(parsed.data) if parsed else Unknown()
        if words.typed:
            origin, typed = Origin(Source.FLAG, key, rt.location), [Typed(key, (text,))]
            value = rt.settings.read(origin, value, given=True, typed=typed, keyed=True)
        assign(rt, config, key, value, merge=True)
    return config


@models.function("OmegaConf.from_dotlist")
def from_dotlist(rt: Runtime, dotlist: Value) -> Value:
    return _from_words(rt, options.arguments(rt, dotlist))


@models.function("OmegaConf.from_cli")
def from_cli(rt: Runtime, args_list: Value = NONE) -> Value:
    return _from_words(rt, options.arguments(rt, args_list))


def _is_a(kind: type, obj: Value) -> Value:
    return boolean(None if isinstance(obj, Unknown) else isinstance(obj, kind))


models.function("OmegaConf.is_config")(lambda rt, obj: _is_a(ConfigNode, obj))
models.function("OmegaConf.is_dict")(lambda rt, obj: _is_a(DictConfig, obj))
models.function("OmegaConf.is_list")(lambda rt, obj: _is_a(ListConfig, obj))


@models.function("open_dict", "read_write")
def unlocked(rt: Runtime, config: Value) -> Value:
    return Context(lambda: nullcontext(config))


def _forget(rt: Runtime, values: Args) -> None:
    for each in contents(values):
        if isinstance(each, ConfigNode):
            each.forget(rt)


@models.fallback()
def unmodelled(rt: Runtime, name: str, args: Args, kwargs: Kwargs) -> Value:
    given = [*args, *kwargs.values()]
    if not name.rpartition(".")[2].startswith(_READERS):
        _forget(rt, given)
    return Unknown(origins_of(*given))
