"""`super`, and the bases of an exception."""

from __future__ import annotations

from tflint_ckpt.interpreter.classes import Class, new
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.native import Builtin, NativeClass
from tflint_ckpt.interpreter.objects import Descriptor, Instance
from tflint_ckpt.interpreter.registry import External
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import exception_names
from tflint_ckpt.interpreter.values import (
    Unknown,
    Value,
    opaque,
)

_OBJECT_METHODS = ("__init__", "__setattr__", "__delattr__", "__getattribute__")


class Super(Value):
    def __init__(self, after: Class, receiver: Value) -> None:
        self.after = after
        self.receiver = receiver

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        receiver = self.receiver
        if isinstance(receiver, Class):
            return self._class_attribute(rt, receiver, name)
        if not isinstance(receiver, Instance):
            return opaque(receiver)
        if member := receiver.cls.lookup(name, self.after):
            return receiver.bind(rt, member)
        if name in _OBJECT_METHODS and not receiver.cls.inherited_unknown(rt, name):
            inherited = receiver.inherited(rt, name)
            if inherited is None or isinstance(inherited, Unknown):
                return Bound(rt.library.resolve(rt, f"builtins.object.{name}"), receiver)
        return receiver.inherited(rt, name)

    def _class_attribute(self, rt: Runtime, cls: Class, name: str) -> Value:
        if self.after.is_metaclass and not cls.is_metaclass:
            own = rt.library.find(rt, f"builtins.type.{name}")
            found = cls.from_metaclass(rt, name, self.after)
            return found or (Bound(own, cls) if own else Unknown())
        member = cls.lookup(name, self.after)
        if name == "__init_subclass__" and isinstance(member, Function):
            return Bound(member, cls)
        if isinstance(member, Descriptor):
            return member.get(rt, None, cls)
        if member is None and name == "__new__":
            return Builtin("builtins.object.__new__", new)
        return member or cls.inherited_class_method(name) or Unknown()


def ancestry(cls: Value) -> tuple[str, ...]:
    """The names of an exception class and its bases."""
    if isinstance(cls, Instance):
        cls = cls.cls
    if isinstance(cls, Class):
        return (*(c.name for c in cls.mro), *(name for b in cls.foreign for name in ancestry(b)))
    if isinstance(cls, External | Builtin | NativeClass):
        return exception_names(cls.name.rpartition(".")[2])
    return ("Exception", "BaseException")
