"""`pydantic` and `attrs`. A field that they may convert, rename or validate is unknown."""

from dataclasses import dataclass

from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.containers import List, Sequence, Tuple
from tflint_ckpt.interpreter.functions import Function, keywords_of
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    NONE,
    SPREAD,
    Const,
    Unknown,
    Value,
    is_none,
    opaque,
)
from tflint_ckpt.libraries.adapters import Method, SpreadBuiltin
from tflint_ckpt.libraries.builtins.classes import ClassMethod, Property
from tflint_ckpt.libraries.stdlib import dataclasses
from tflint_ckpt.libraries.stdlib.copying import deep
from tflint_ckpt.libraries.stdlib.dataclasses import Field

models = Models()

_DESCRIPTIVE = "description title examples gt ge lt le min_length max_length repr frozen"
HARMLESS_CONFIG = frozenset({"extra", "frozen", "arbitrary_types_allowed", "protected_namespaces"})
_ANY_FIELD = "*"
_SEQUENCES = {"list": List, "tuple": Tuple}


@dataclass(eq=False)
class _Validator(Value):
    """A method that may replace the values of fields."""

    fields: frozenset[str] = frozenset({_ANY_FIELD})


@models.function("pydantic.Field")
def _model_field(
    rt: Runtime, default: Value | None = None, default_factory: Value | None = None, **others: Value
) -> Value:
    return Field(default, default_factory) if set(others) <= {*_DESCRIPTIVE.split()} else Unknown()


@models.function(
    *(f"pydantic.{kind}validator" for kind in ("", "model_", "root_")),
    ignores="*args **kwargs",
)
def _validator(rt: Runtime, first: Value = NONE) -> Value:
    return Builtin("pydantic.validator", _validator) if isinstance(first, Const) else _Validator()


@models.function("pydantic.field_validator", ignores="**kwargs")
def _field_validator(rt: Runtime, /, *fields: Value) -> Value:
    def decorate(rt: Runtime, member: Value) -> Value:
        function = member.function if isinstance(member, ClassMethod) else member
        # A further parameter gives it the other fields, which it may change.
        is_narrow = isinstance(function, Function) and not function.parameters[2:]
        if is_narrow and all(isinstance(each, Const) for each in fields):
            return _Validator(frozenset(each.text(rt) for each in fields))
        return _Validator()

    return Builtin("pydantic.field_validator", decorate)


class _Computed(Property):
    """A property that a dump includes."""


@models.function("pydantic.computed_field", ignores="title description examples repr return_type")
def _computed_field(rt: Runtime, member: Value | None = None, /) -> Value:
    if member is None:
        return Builtin("pydantic.computed_field", _computed_field)
    if isinstance(member, Property):
        return _Computed(member.getter, member.setter, member.deleter)
    if not isinstance(member, Function):
        raise NotKnown
    return _Computed(member, NONE)


models.alias("builtins.dict", "pydantic.ConfigDict")


def declared(rt: Runtime, cls: Class) -> dict[str, str]:
    """The annotation of each field."""
    return {
        key.text(rt): annotation.text(rt)
        for base in reversed(cls.mro)
        if isinstance(table := base.attributes.own("__annotations__"), Dict)
        for key, annotation in table.pairs()[0]
        if "ClassVar" not in annotation.text(rt) and not key.text(rt).startswith("_")
    }


def default_of(rt: Runtime, cls: Class, name: str) -> Value:
    member = cls.lookup(name)
    field = member if isinstance(member, Field) else Field(member)
    return deep(rt, field.initial(rt) or Unknown())


def has_validators(cls: Class) -> bool:
    return bool(_checked_fields(cls))


def _checked_fields(cls: Class) -> set[str]:
    members = (each for base in cls.mro for each in base.attributes.held())
    return {name for each in members if isinstance(each, _Validator) for name in each.fields}


def _is_plain(cls: Class) -> bool:
    config = cls.lookup("model_config") or Dict()
    if cls.lookup("Config") or _ANY_FIELD in _checked_fields(cls):
        return False
    return isinstance(config, Dict) and set(config.entries) <= HARMLESS_CONFIG


def validated(rt: Runtime, value: Value, annotation: str) -> Value:
    """The value if it has the annotated type already, so that nothing converts it."""
    kind, _, inner = annotation.removeprefix("typing.").removesuffix("]").partition("[")
    if is_none(value) or value.symbolic or kind in ("Any", "Literal"):
        return value
    if kind == "Optional" or annotation.endswith(" | None"):
        return validated(rt, value, inner if kind == "Optional" else annotation[:-7])
    if isinstance(value, Const) and kind == type(value.value).__name__:
        return value
    if isinstance(value, Instance) and kind == value.cls.name:
        return value
    if isinstance(value, Sequence) and (make := _SEQUENCES.get(kind.lower())):
        kinds = set(inner.removesuffix(", ...").split(", "))
        if len(kinds) == 1:
            return make(value.content.map(lambda item: validated(rt, item, min(kinds) or "Any")))
    return opaque(value)


def _initialize(rt: Runtime, self: Value, /, **given: Value) -> None:
    if not isinstance(self, Instance):
        raise NotKnown
    is_plain = _is_plain(self.cls) and SPREAD not in given
    checked = _checked_fields(self.cls)
    for name, annotation in declared(rt, self.cls).items():
        if not is_plain or name in checked or isinstance(self.cls.lookup(name), Unknown):
            value: Value = opaque(NONE, *given.values())
        elif name in given:
            value = validated(rt, given[name], annotation)
        else:
            value = default_of(rt, self.cls, name)
        self.store(rt, name, value)
    if finish := self.special(rt, "model_post_init"):
        rt.call(finish, NONE)


def _dump(rt: Runtime, self: Value, /, **options: Value) -> Value:
    if options or not isinstance(self, Instance):
        raise NotKnown
    members = (key.text(rt) for base in self.cls.mro[::-1] for key, *_ in base.attributes.listing())
    computed = [name for name in members if isinstance(self.cls.lookup(name), _Computed)]
    values = {name: rt.getattr(self, name) for name in (*declared(rt, self.cls), *computed)}
    return Dict.of({n: opaque(v) if isinstance(v, Instance) else v for n, v in values.items()})


def _validate(rt: Runtime, cls: Value, data: Value, /) -> Value:
    return cls.call(rt, (), keywords_of(data))


class _BaseModel:
    def __init__(self) -> None:
        dump = Method(Builtin("pydantic.BaseModel.model_dump", _dump))
        validate = ClassMethod(Builtin("pydantic.BaseModel.model_validate", _validate))
        members = {
            "__init__": Method(SpreadBuiltin("pydantic.BaseModel", _initialize)),
            **dict.fromkeys(("model_dump", "dict"), dump),
            **dict.fromkeys(("model_validate", "parse_obj"), validate),
        }
        self.cls = Class("BaseModel", [Unknown()], Entries(members))


models.provider("pydantic.BaseModel")(lambda rt: rt.state(_BaseModel).cls)


@models.function(
    *("attr.ib", "attr.attrib", "attr.field", "attrs.field"), ignores="validator repr type metadata"
)
def _attribute(rt: Runtime, default: Value | None = None, *, factory: Value | None = None) -> Value:
    return default if isinstance(default, Field) else Field(default, factory)


models.function("attr.Factory", "attrs.Factory")(lambda rt, factory: Field(None, factory))


@models.function(
    *("attr.s", "attr.attrs", "attr.dataclass", "attr.define", "attr.frozen"),
    *("attrs.define", "attrs.frozen", "attrs.mutable"),
)
def _define(rt: Runtime, cls: Value | None = None, /, **options: Value) -> Value:
    if cls is None:
        return Builtin("attrs.define", lambda rt, cls: _define(rt, cls, **options))
    if not isinstance(cls, Class):
        return cls
    body = {key.text(rt): member for key, member, _ in cls.attributes.listing()}
    explicit = [name for name, member in body.items() if isinstance(member, Field)]
    annotated = list(declared(rt, cls))
    is_simple = (
        set(options) <= {"auto_attribs", "frozen", "slots", "kw_only", "repr"}
        and not any(isinstance(member, Unknown) for member in body.values())
        and not any(name.startswith("_") for name in explicit)
        and (not annotated or set(explicit) <= set(annotated))
    )
    if not is_simple:
        for name in explicit:
            cls.set_attribute(rt, name, Unknown())
        cls.hide_fields(rt)
        return cls
    if not annotated:
        cls.set_attribute(rt, "__annotations__", Dict.of(dict.fromkeys(explicit, Const(""))))
    cls.set_attribute(rt, "__post_init__", cls.lookup("__attrs_post_init__"))
    return dataclasses.decorate(rt, cls)
