"""`pydantic_settings`: a field comes from the arguments, the environment, or its default."""

from contextlib import suppress

from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.containers import Sequence
from tflint_ckpt.interpreter.functions import keywords_of
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    Const,
    Kwargs,
    Unknown,
    Value,
    is_none,
    opaque,
)
from tflint_ckpt.libraries.adapters import Method, SpreadBuiltin
from tflint_ckpt.libraries.builtins.classes import ClassMethod
from tflint_ckpt.libraries.settings import field_classes
from tflint_ckpt.libraries.settings.dotenv_ import assignments
from tflint_ckpt.libraries.stdlib.os_ import environ

models = Models()
models.alias("builtins.dict", "pydantic_settings.SettingsConfigDict")

_UNDERSTOOD = field_classes.HARMLESS_CONFIG.union(
    ("env_prefix", "env_file", "env_file_encoding", "case_sensitive")
)
_KEYWORDS = "__class_keywords__"
_BOOLEANS = {
    **dict.fromkeys(("1", "on", "t", "true", "y", "yes"), True),
    **dict.fromkeys(("0", "off", "f", "false", "n", "no"), False),
}


def _configuration(rt: Runtime, cls: Class) -> Kwargs:
    found: dict[str, Value] = {}
    for base in reversed(cls.mro):
        if isinstance(inner := base.attributes.own("Config"), Class):
            members = ((key.text(rt), value) for key, value, _ in inner.attributes.listing())
            found |= {name: value for name, value in members if not name.startswith("__")}
        for name in ("model_config", _KEYWORDS):
            found |= keywords_of(base.attributes.own(name) or Dict())
    return found


def _names_in_files(rt: Runtime, files: Value) -> set[str] | None:
    names: set[str] = set()
    for file in files.content.all if isinstance(files, Sequence) else [files]:
        if not is_none(file):
            if HOLE in (path := disk.resolve(rt, file)):
                return None
            names.update(name.upper() for name in assignments(rt, path))
    return names


def _converted(rt: Runtime, value: Value, annotation: str) -> Value:
    kind = annotation.removesuffix(" | None").removeprefix("Optional[").removesuffix("]")
    if kind in ("Path", "pathlib.Path") and not is_none(value):
        return rt.library.call(rt, "pathlib.Path", value)
    if isinstance(value, Const) and isinstance(text := value.value, str):
        with suppress(KeyError, ValueError):
            if kind == "bool":
                return Const(_BOOLEANS[text.lower()], value.origins)
            return Const({"int": int, "float": float}[kind](text), value.origins)
    return field_classes.validated(rt, value, annotation)


def _initialize(rt: Runtime, self: Value, /, **given: Value) -> None:
    if not isinstance(self, Instance):
        raise NotKnown
    config, fields = _configuration(rt, self.cls), field_classes.declared(rt, self.cls)
    prefix = config.get("env_prefix", Const("")).text(rt)
    is_exact = config.get("case_sensitive", FALSE).truth(rt)
    in_files = _names_in_files(rt, config.get("env_file", NONE))
    is_plain = (
        config.keys() <= _UNDERSTOOD
        and given.keys() <= fields.keys()
        and is_exact is not None
        and not field_classes.has_validators(self.cls)
        and not self.cls.lookup("settings_customise_sources")
    )
    variables = environ(rt)
    assigned = (key.text(rt) for key, _, _ in variables.assigned.listing())
    spellings = {name.upper(): name for name in (*dict(rt.command.env), *assigned)}

    def read(name: str) -> Value:
        if name in given:
            return given[name]
        key = (prefix + name).upper()
        # A `.env` file is where secrets are kept, so no value is taken from it.
        is_hidden = in_files is None or key in in_files
        default = Unknown() if is_hidden else field_classes.default_of(rt, self.cls, name)
        spelled = prefix + name if is_exact else spellings.get(key, key)
        return variables.get(rt, Const(spelled), default)

    for name, annotation in fields.items():
        if is_plain and not isinstance(self.cls.lookup(name), Unknown):
            self.store(rt, name, _converted(rt, read(name), annotation))
        else:
            self.store(rt, name, opaque(NONE, *given.values()))
    if finish := self.special(rt, "model_post_init"):
        rt.call(finish, NONE)


def _keep_keywords(rt: Runtime, cls: Value, /, **keywords: Value) -> None:
    cls.set_attribute(rt, _KEYWORDS, Dict.of(keywords))


class _BaseSettings:
    def __init__(self) -> None:
        self.cls: Class | None = None


@models.provider("pydantic_settings.BaseSettings")
def base_settings(rt: Runtime) -> Value:
    state = rt.state(_BaseSettings)
    if state.cls is None:
        members = {
            "__init__": Method(SpreadBuiltin("pydantic_settings.BaseSettings", _initialize)),
            "__init_subclass__": ClassMethod(Builtin("__init_subclass__", _keep_keywords)),
        }
        base = rt.library.resolve(rt, "pydantic.BaseModel")
        state.cls = Class("BaseSettings", [base], Entries(members))
    return state.cls
