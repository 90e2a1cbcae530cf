"""Named tuples. They are classes like those of the user, and so can be extended."""

from keyword import iskeyword

from tflint_ckpt.interpreter import formatting
from tflint_ckpt.interpreter.classes import Class, RewritingBase
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin, Native
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    SPREAD,
    Args,
    Const,
    Kwargs,
    Unknown,
    Value,
    is_none,
    opaque,
    origins_of,
    string,
)
from tflint_ckpt.libraries.adapters import Method, known_text
from tflint_ckpt.libraries.builtins.classes import ClassMethod, Property
from tflint_ckpt.libraries.builtins.sequences import TUPLE

models = Models()


class _Constructor(Native):
    """`__new__`, whose `__defaults__` programs assign to."""

    types = ("types.FunctionType",)

    def __init__(self, fields: list[str], defaults: Args) -> None:
        super().__init__()
        self.fields = fields
        self.attributes["__defaults__"] = Tuple(defaults)

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        cls, *given = args or (NONE,)
        defaults = rt.getattr(self, "__defaults__").elements(rt).items
        values = dict(zip(reversed(self.fields), reversed(defaults), strict=False))
        if spread := kwargs.get(SPREAD):
            values = dict.fromkeys(self.fields, opaque(spread))
        values |= dict(zip(self.fields, given, strict=False)) | dict(kwargs)
        values.pop(SPREAD, None)
        fits = values.keys() == set(self.fields) and len(given) <= len(self.fields)
        if not fits or not isinstance(cls, Class):
            return opaque(rt.fail("TypeError"), *values.values())
        return Instance(cls, Tuple(values[field] for field in self.fields))


def _field(index: int) -> Value:
    return Property(Builtin("field", lambda rt, self: self.unwrap().item(rt, Const(index))), NONE)


def _define(name: str, fields: list[str], defaults: Args) -> Class:
    new = _Constructor(fields, defaults)

    def by_name(rt: Runtime, self: Value) -> dict[str, Value]:
        return dict(zip(fields, self.unwrap().elements(rt).items, strict=False))

    def replace(rt: Runtime, self: Value, /, **changes: Value) -> Value:
        return new.call(rt, [rt.getattr(self, "__class__")], by_name(rt, self) | changes)

    def make(rt: Runtime, cls: Value, source: Value) -> Value:
        items, rest, _ = source.elements(rt)
        return new.call(rt, (cls, *items), {SPREAD: rest} if rest else {})

    def show(rt: Runtime, self: Value) -> Value:
        parts = (
            f"{key}={formatting.field(rt, v, 'r', '')}" for key, v in by_name(rt, self).items()
        )
        kind = rt.getattr(rt.getattr(self, "__class__"), "__name__").text(rt)
        return string(f"{kind}({', '.join(parts)})", origins_of(self))

    attributes = Entries({field: _field(index) for index, field in enumerate(fields)})
    attributes.update(
        __new__=new,
        __repr__=Method(Builtin("collections.namedtuple.__repr__", show)),
        _fields=Tuple(map(Const, fields)),
        _asdict=Method(Builtin("collections.namedtuple._asdict", by_name)),
        _replace=Method(Builtin("collections.namedtuple._replace", replace)),
        _make=ClassMethod(Builtin("collections.namedtuple._make", make)),
    )
    return Class(name, [TUPLE], attributes)


def names_in(rt: Runtime, listing: Value) -> list[str]:
    """The names in a string with commas or spaces, or in a sequence. Raises `NotKnown`."""
    if isinstance(listing, Const):
        return known_text(listing).replace(",", " ").split()
    return [known_text(name) for name in listing.elements(rt).all]


@models.function("collections.namedtuple", ignores="module verbose")
def named_tuple(
    rt: Runtime,
    typename: Value,
    field_names: Value,
    *,
    defaults: Value = NONE,
    rename: Value = FALSE,
) -> Value:
    values = () if is_none(defaults) else defaults.elements(rt).items
    fields = names_in(rt, field_names)
    for index, field in enumerate(fields) if rename.plain() else ():
        if (
            not field.isidentifier()
            or iskeyword(field)
            or field[0] == "_"
            or field in fields[:index]
        ):
            fields[index] = f"_{index}"
    return _define(typename.text(rt), fields, values)


class _NamedTuple(RewritingBase):
    def derive(self, rt: Runtime, cls: Class) -> Value:
        annotations = cls.attributes.own("__annotations__") or Dict()
        fields = names_in(rt, annotations)
        defaults = [cls.attributes.pop(field) for field in fields if field in cls.attributes]
        return Class(cls.name, [_define(cls.name, fields, defaults)], cls.attributes)

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        if len(args) != 2:
            return Unknown()
        fields = Tuple(pair.item(rt, Const(0)) for pair in args[1].elements(rt).all)
        return Builtin("typing.NamedTuple", named_tuple).call(rt, (args[0], fields), {})


models.define(_NamedTuple(), "typing.NamedTuple")
