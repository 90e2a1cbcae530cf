"""Attributes and variables that are reached by a computed name."""

from tflint_ckpt.core.text import may_equal
from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin, Native
from tflint_ckpt.interpreter.objects import Descriptor, Instance
from tflint_ckpt.interpreter.registry import External, Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.scopes import Module
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    Const,
    Elements,
    Unknown,
    Value,
    boolean,
    join,
    join_all,
    opaque,
)
from tflint_ckpt.libraries.builtins.type_tests import is_callable

models = Models("builtins")


def _tables(owner: Value) -> list[Entries]:
    """Where its attributes are stored, its own first."""
    if isinstance(owner, Instance):
        return [owner.attributes, *_tables(owner.cls)]
    if isinstance(owner, Class):
        return [cls.attributes for cls in owner.mro]
    if isinstance(owner, Module):
        return [owner.scope.names]
    return [owner.attributes] if isinstance(owner, Native | Function) else []


def _names(owner: Value) -> dict[str, Value]:
    return {
        key.value: value
        for table in reversed(_tables(owner))
        for key, value, _ in table.listing()
        if isinstance(key, Const) and isinstance(key.value, str)
    }


def _public_methods(owner: Value) -> list[Value]:
    return [
        Const(name)
        for name, value in _names(owner).items()
        if isinstance(value, Function | Class) and not name.startswith("_")
    ]


def _presence(owner: Value, name: str, found: Value | None) -> bool | None:
    if found is None:
        return False
    answers = {table.has(name) for table in _tables(owner)}
    if True in answers:
        return True
    return None if None in answers or isinstance(found, Unknown) else True


def _probe(rt: Runtime, owner: Value, name: str) -> Value | None:
    """An attribute, which is also missing when its property raises `AttributeError`."""
    if rt.library.surface.lacks(rt, owner, name):
        return None
    if isinstance(owner, Instance) and isinstance(owner.cls.lookup(name), Descriptor):
        read = Builtin("builtins.getattr", lambda rt: rt.getattr(owner, name))
        return rt.paths.unless_raised("AttributeError", read)
    return owner.attribute(rt, name)


@models.function("getattr")
def get(rt: Runtime, owner: Value, name: Value, default: Value | None = None, /) -> Value:
    if name.origins:
        rt.settings.compared(name, _public_methods(owner))
    if not isinstance(name, Const):
        found = _any_attribute(rt, owner, name)
        return (found if default is None else join(found, default)).tagged(name.origins)
    text = name.text(rt)
    if default is None:
        rt.library.surface.note_read(rt, owner, text)
        return rt.getattr(owner, text).tagged(name.origins)
    member = _probe(rt, owner, text)
    if member and not isinstance(member, External) and not _presence(owner, text, member):
        member = join(member, default)
    return (member or default).tagged(name.origins)


def _any_attribute(rt: Runtime, owner: Value, name: Value) -> Value:
    if isinstance(owner, External):
        return Unknown(library=owner.library, member=owner.name)
    pattern = name.text(rt)
    if isinstance(name, Unknown) and name.options:
        names = [option.text(rt) for option in name.options]
    else:
        names = [n for n in _names(owner) if may_equal(n, pattern) and not n.startswith("__")]
    members = [member for text in names if (member := owner.attribute(rt, text))]
    is_open = isinstance(owner, Native) or any(table.has(None) is None for table in _tables(owner))
    return join_all([*members, opaque(owner)] if is_open or not members else members)


@models.function("hasattr")
def has(rt: Runtime, owner: Value, name: Value, /) -> Value:
    if not isinstance(name, Const):
        return boolean(None, name.origins)
    text = name.text(rt)
    if text == "__call__":
        return is_callable(rt, owner)
    if type(owner) is Const:
        return Const(hasattr(owner.value, text), name.origins)
    return boolean(_presence(owner, text, _probe(rt, owner, text)), name.origins)


@models.function("setattr", "delattr")
def put(rt: Runtime, owner: Value, name: Value, value: Value | None = None, /) -> None:
    if isinstance(name, Const):
        rt.library.surface.note_assignment(rt, owner, name.text(rt))
        owner.set_attribute(rt, name.text(rt), value)
        return
    pattern = name.text(rt)
    for table in _tables(owner)[:1]:
        for key, old in list(table.items()):
            if isinstance(key, str) and may_equal(key, pattern):
                rt.heap.write(table, key, table.merge(old, value))
        if value is not None:
            table.put(rt.heap, name, value)


@models.function("vars", "locals")
def variables(rt: Runtime, owner: Value | None = None, /) -> Value:
    if owner is not None:
        return rt.getattr(owner, "__dict__")
    caller = rt.code.callers[0]
    return Dict(caller.globals if caller.locals is caller.globals else Entries(caller.locals))


@models.function("globals")
def global_variables(rt: Runtime) -> Value:
    return Dict(rt.code.callers[0].globals)


@models.function("dir")
def listing(rt: Runtime, owner: Value, /) -> Value:
    """The special names that every object has are left out, since programs filter them out."""
    if not isinstance(owner, Instance | Class | Module):
        raise NotKnown
    is_open = any(not certain for table in _tables(owner) for *_, certain in table.listing())
    names = tuple(map(Const, sorted(_names(owner))))
    return List(Elements(names, Unknown(exists=True) if is_open else None))
