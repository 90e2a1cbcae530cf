"""`object`, `type`, `super` and the built-in descriptors."""

from tflint_ckpt.interpreter.classes import Class, new
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.inheritance import Super
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.objects import Descriptor, Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import NONE, Args, Kwargs, Unknown, Value, is_none
from tflint_ckpt.libraries.adapters import known_text, spread_function

models = Models("builtins")
spread_function(models, "object.__new__", "type.__new__")(new)


@models.function("object")
def object_(rt: Runtime) -> Value:
    """It is not a `NativeClass`, since there is nothing for its subclasses to delegate to."""
    return Instance(Class("object", (), Entries()))


@spread_function(models, "object.__init__", "object.__init_subclass__", "type.__init__")
def initialize(rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
    pass


@models.function("object.__setattr__", "object.__delattr__", "type.__setattr__")
def store(rt: Runtime, self: Value, name: Value, value: Value | None = None, /) -> None:
    if not isinstance(self, Instance):
        self.set_attribute(rt, known_text(name), value)
    elif isinstance(name, Unknown):
        self.attributes.put(rt.heap, name, value)
    else:
        self.store(rt, known_text(name), value)


@models.function("object.__getattribute__")
def fetch(rt: Runtime, self: Value, name: Value, /) -> Value:
    text = known_text(name)
    if not isinstance(self, Instance) or text in ("__class__", "__dict__"):
        return rt.getattr(self, text)
    found = self.attributes.own(text) or self.special(rt, text) or self.inherited(rt, text)
    return found or rt.fail("AttributeError")


@models.function("type")
def type_(rt: Runtime, value: Value, bases: Value | None = None, body: Value = NONE, /) -> Value:
    if bases is not None:
        if not isinstance(body, Dict):
            raise NotKnown
        attributes = Entries()
        attributes.absorb(rt.heap, body.entries)
        return Class(value.text(rt), bases.elements(rt).all, attributes).create(rt, {})
    if isinstance(value, Class) and value.metaclass:
        return value.metaclass
    if isinstance(value, Instance):
        return value.cls
    return rt.library.resolve(rt, value.types[0]) if value.types else Unknown(value.origins)


@spread_function(models, "type.__call__")
def instantiate(rt: Runtime, cls: Value, /, *args: Value, **kwargs: Value) -> Value:
    return cls.instantiate(rt, args, kwargs) if isinstance(cls, Class) else Unknown()


@models.function("super")
def super_(rt: Runtime, cls: Value | None = None, receiver: Value | None = None, /) -> Value:
    if cls is None:
        caller = rt.code.callers[0]
        cls, receiver = caller.cls, caller.receiver
    if not isinstance(cls, Class) or receiver is None:
        raise NotKnown
    return Super(cls, receiver)


class Property(Descriptor):
    types = ("builtins.property",)
    is_data = True

    def __init__(self, getter: Value, setter: Value, deleter: Value = NONE) -> None:
        self.getter = getter
        self.deleter = deleter
        self.setter = setter

    def get(self, rt: Runtime, instance: Value | None, owner: Class) -> Value:
        return self if instance is None else rt.call(self.getter, instance)

    def set(self, rt: Runtime, instance: Value, value: Value | None) -> bool:
        change, args = (self.setter, [value]) if value else (self.deleter, [])
        if is_none(change):
            rt.fail("AttributeError")
        else:
            rt.call(change, instance, *args)
        return True

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        match name:
            case "fget" | "__get__":
                return self.getter
            case "fset" | "__set__":
                return self.setter
            case "getter":
                return Builtin(name, lambda rt, getter: Property(getter, self.setter, self.deleter))
            case "setter":
                return Builtin(name, lambda rt, setter: Property(self.getter, setter, self.deleter))
            case "deleter":
                return Builtin(
                    name, lambda rt, deleter: Property(self.getter, self.setter, deleter)
                )
        return Unknown()


class StaticMethod(Descriptor):
    def __init__(self, function: Value) -> None:
        self.function = function

    def get(self, rt: Runtime, instance: Value | None, owner: Class) -> Value:
        return self.function

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return self.function if name == "__func__" else Unknown()

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        return self.function.call(rt, args, kwargs)


class ClassMethod(StaticMethod):
    def get(self, rt: Runtime, instance: Value | None, owner: Class) -> Value:
        return Bound(self.function, owner)


@models.function("property", ignores="*args doc")
def property_(rt: Runtime, fget: Value = NONE, fset: Value = NONE, fdel: Value = NONE) -> Value:
    return Property(fget, fset, fdel)


@models.function("staticmethod")
def static_method(rt: Runtime, function: Value, /) -> Value:
    return StaticMethod(function)


@models.function("classmethod")
def class_method(rt: Runtime, function: Value, /) -> Value:
    return ClassMethod(function)
