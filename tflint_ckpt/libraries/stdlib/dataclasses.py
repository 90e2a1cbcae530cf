"""`dataclasses`."""

from dataclasses import dataclass

from tflint_ckpt.interpreter import operators
from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    FALSE,
    SPREAD,
    TRUE,
    Const,
    Elements,
    Unknown,
    Value,
    opaque,
)
from tflint_ckpt.libraries.adapters import Method, SpreadBuiltin
from tflint_ckpt.libraries.stdlib.simple_types import SimpleNamespace

models = Models("dataclasses")

_FIELDS = "__dataclass_fields__"


@dataclass(eq=False)
class Field(Value):
    default: Value | None = None
    factory: Value | None = None
    is_parameter: bool = True
    is_stored: bool = True
    """An `InitVar` is only passed on to `__post_init__`."""
    is_keyword_only: bool | None = None
    is_compared: bool = True

    def initial(self, rt: Runtime) -> Value | None:
        return rt.call(self.factory) if self.factory else self.default


@models.function(ignores="repr hash metadata doc")
def field(
    rt: Runtime,
    *,
    default: Value | None = None,
    default_factory: Value | None = None,
    init: Value = TRUE,
    compare: Value = TRUE,
    kw_only: Value | None = None,
) -> Value:
    return Field(
        default,
        default_factory,
        init.truth(rt) is not False,
        is_keyword_only=bool(kw_only.plain()) if kw_only else None,
        is_compared=bool(compare.plain()),
    )


def _fields(value: Value) -> dict[str, Field]:
    cls = value.cls if isinstance(value, Instance) else value
    table = cls.lookup(_FIELDS) if isinstance(cls, Class) else None
    if not isinstance(table, Dict):
        raise NotKnown
    return {str(name): field for name, field in table.entries.items() if isinstance(field, Field)}


def _stored(rt: Runtime, self: Value) -> dict[str, Value]:
    return {name: rt.getattr(self, name) for name, f in _fields(self).items() if f.is_stored}


def _collect(rt: Runtime, cls: Class, *, keyword_only: bool) -> dict[str, Field]:
    """The fields of a class, whose body is left with plain defaults."""
    fields: dict[str, Field] = {}
    for base in reversed(cls.mro[1:]):
        fields |= _fields(base) if base.attributes.has(_FIELDS) else {}
    annotations = cls.attributes.own("__annotations__") or Dict()
    for key in annotations.elements(rt).items:
        name, annotation = key.text(rt), annotations.item(rt, key).text(rt)
        if "KW_ONLY" in annotation:
            keyword_only = True
        elif "ClassVar" not in annotation:
            declared = cls.lookup(name)
            fields[name] = declared if isinstance(declared, Field) else Field(declared)
            fields[name].is_stored = "InitVar" not in annotation
            if fields[name].is_keyword_only is None:
                fields[name].is_keyword_only = keyword_only
            cls.set_attribute(rt, name, fields[name].default)
    return fields


def _initializer(fields: dict[str, Field]) -> Value:
    parameters = [
        name for name, field in fields.items() if field.is_parameter and not field.is_keyword_only
    ]

    def initialize(rt: Runtime, self: Value, /, *args: Value, **kwargs: Value) -> None:
        if not isinstance(self, Instance):
            raise NotKnown
        given = dict(zip(parameters, args, strict=False)) | kwargs
        passed_on = []
        for name, field in fields.items():
            unknown = opaque(kwargs[SPREAD]) if SPREAD in kwargs and field.is_parameter else None
            value = given.get(name) or unknown or field.initial(rt)
            if value is None and field.is_parameter:
                value = rt.fail("TypeError")
            if not field.is_stored:
                passed_on.append(value)
            elif value is not None:
                self.store(rt, name, value)
        if finish := self.special(rt, "__post_init__"):
            rt.call(finish, *passed_on)

    return Method(SpreadBuiltin("dataclasses.dataclass.__init__", initialize))


def _equal(rt: Runtime, self: Instance, other: Value) -> Value:
    if not isinstance(other.unwrap(), Instance):
        return FALSE if other.types else opaque(other)
    if rt.getattr(other, "__class__").key() != self.cls.key():
        return FALSE
    names = [name for name, f in _fields(self).items() if f.is_stored and f.is_compared]
    sides = (Tuple(rt.getattr(side, name) for name in names) for side in (self, other))
    return operators.compare(rt, "eq", *sides)


def _refuse(rt: Runtime, self: Instance, name: Value, value: Value) -> None:
    """A plain subclass of a frozen class may still set attributes that are not fields."""
    if name.text(rt) in _fields(self):
        rt.fail("AttributeError")
    else:
        self.store(rt, name.text(rt), value)


@models.function("dataclass")
def decorate(rt: Runtime, cls: Value | None = None, /, **options: Value) -> Value:
    if cls is None:
        return Builtin("dataclasses.dataclass", lambda rt, cls: decorate(rt, cls, **options))
    if not isinstance(cls, Class):
        return cls
    fields = _collect(rt, cls, keyword_only=bool(options.get("kw_only", FALSE).truth(rt)))
    cls.set_attribute(rt, _FIELDS, Dict.of(fields))
    made = {"init": _initializer(fields), "eq": Method(Builtin("dataclasses.__eq__", _equal))}
    for name, member in made.items():
        if options.get(name, TRUE).truth(rt) and not cls.attributes.has(f"__{name}__"):
            cls.set_attribute(rt, f"__{name}__", member)
    if options.get("frozen", FALSE).truth(rt):
        cls.set_attribute(rt, "__setattr__", Method(Builtin("dataclasses.__setattr__", _refuse)))
    if any(options.get(name, FALSE).truth(rt) for name in ("frozen", "unsafe_hash")):
        cls.set_attribute(rt, "__hash__", Unknown(exists=True))
    return cls


@models.function()
def is_dataclass(rt: Runtime, value: Value, /) -> bool:
    if not value.types:
        raise NotKnown
    cls = value.cls if isinstance(value, Instance) else value
    return isinstance(cls, Class) and cls.lookup(_FIELDS) is not None


@models.function("fields")
def describe(rt: Runtime, value: Value, /) -> Value:
    return Tuple(
        SimpleNamespace({"name": Const(name), "default": f.default or Unknown(), "type": Unknown()})
        for name, f in _fields(value).items()
        if f.is_stored
    )


@models.function()
def replace(rt: Runtime, self: Value, /, **changes: Value) -> Value:
    fields = _fields(self)
    current = {n: value for n, value in _stored(rt, self).items() if fields[n].is_parameter}
    return rt.getattr(self, "__class__").call(rt, (), current | changes)


@models.function()
def asdict(rt: Runtime, value: Value, /) -> Value:
    if isinstance(value, Instance) and value.cls.lookup(_FIELDS):
        return Dict.of({name: asdict(rt, item) for name, item in _stored(rt, value).items()})
    if type(value) is Dict:
        pairs = ((key, asdict(rt, item)) for key, item, _ in value.entries.listing())
        return Dict(Entries.from_pairs(pairs), value.origins)
    if isinstance(value, List | Tuple):
        items, rest, origins = value.content
        return value.like(Elements(tuple(asdict(rt, item) for item in items), rest, origins))
    return value
