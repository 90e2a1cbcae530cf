"""The user's classes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from types import MappingProxyType

from tflint_ckpt.core.origin import Origins
from tflint_ckpt.interpreter.containers import Container, List, Tuple
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin, NativeClass
from tflint_ckpt.interpreter.objects import Descriptor, Instance
from tflint_ckpt.interpreter.runtime import Meddling, Runtime
from tflint_ckpt.interpreter.values import (
    NONE,
    TRUE,
    Args,
    Const,
    Essence,
    Kwargs,
    Unknown,
    Value,
    origins_of,
)

METACLASS, _MANAGED = "__tflint_metaclass__", "__tflint_managed__"
"""Class attributes of our own, which subclasses inherit."""


class RewritingBase(Value):
    """A base class that rewrites its subclasses, like `NamedTuple` or `Enum`."""

    def derive(self, rt: Runtime, cls: Class) -> Value:
        raise NotImplementedError


class Class(Value):
    user_code = True
    types = ("builtins.type",)

    def __init__(self, name: str, bases: Args, attributes: Entries) -> None:
        self.name = name
        self.bases = bases
        self.attributes = attributes
        parents = [base for base in bases if isinstance(base, Class)]
        self.mro: list[Class] = [self, *_linearize([*(base.mro for base in parents), parents])]
        self.foreign = [
            base
            for cls in self.mro
            for base in cls.bases
            if isinstance(base, NativeClass | Unknown)
        ]
        """Its bases in libraries."""

    def __repr__(self) -> str:
        return f"Class({self.name})"

    def tagged(self, origins: Origins) -> Value:
        return self._with_origins(origins)

    def key(self) -> Hashable:
        return ("class", self.attributes.born)

    def essence(self, rt: Runtime) -> Essence:
        members = (pair for pair in self.attributes.items() if pair[0] != "__module__")
        return self.name, *self.bases, *(part for pair in members for part in pair)

    def peek(self, rt: Runtime, key: str | Const) -> Value | None:
        found = self.lookup(key) if isinstance(key, str) else None
        return None if isinstance(found, Descriptor) else found

    @property
    def metaclass(self) -> Class | None:
        found = self.lookup(METACLASS)
        return found if isinstance(found, Class) else None

    @property
    def is_metaclass(self) -> bool:
        bases = (base for cls in self.mro for base in cls.bases)
        return any(isinstance(base, Builtin) and base.name == "builtins.type" for base in bases)

    @property
    def is_managed(self) -> bool:
        """Whether unknown code makes its instances."""
        return self.lookup(_MANAGED) is not None

    def create(self, rt: Runtime, keywords: Kwargs) -> Value:
        """What a `class` statement gives, once its body has run."""
        options = dict(keywords)
        old_style = self.attributes.own("__metaclass__") if rt.code.python == 2 else None
        meta = options.pop("metaclass", None) or old_style or self.metaclass
        if isinstance(meta, Class | Function):
            return rt.call(meta, self.name, Tuple(self.bases), Dict(self.attributes), **options)
        if isinstance(meta, Unknown) and rt.library.meddling(meta) is not Meddling.NONE:
            self.hide_fields(rt)
            self.set_attribute(rt, METACLASS, meta)
        return self.complete(rt, options)

    def hide_fields(self, rt: Runtime) -> None:
        """Unknown code makes its instances, so that a field need not be its default."""
        self.set_attribute(rt, _MANAGED, TRUE)
        for key, value, _ in self.attributes.listing():
            is_field = isinstance(value, Const | Container | Instance)
            if is_field and not (name := key.text(rt)).startswith("__"):
                self.set_attribute(rt, name, Unknown(origins_of(value)))

    def complete(self, rt: Runtime, keywords: Kwargs = MappingProxyType({})) -> Value:
        """Let the descriptors and the bases react to this new class."""
        for base in self.bases:
            if isinstance(base, RewritingBase):
                return base.derive(rt, self)
        unknown = (base for base in self.foreign if isinstance(base, Unknown))
        if self.is_managed or any(rt.library.meddling(b) != Meddling.NONE for b in unknown):
            self.hide_fields(rt)
        for key, member, _ in self.attributes.listing():
            if isinstance(member, Instance) and (tell := member.special(rt, "__set_name__")):
                rt.call(tell, self, key)
        hook = self.lookup("__init_subclass__", self)
        if isinstance(hook, Descriptor):
            hook.get(rt, None, self).call(rt, (), keywords)
        elif hook:
            hook.call(rt, (self,), keywords)
        return self

    def extends(self, other: Class) -> bool:
        return any(cls.attributes is other.attributes for cls in self.mro)

    def lookup(self, name: str, after: Class | None = None) -> Value | None:
        """An attribute as the class body left it."""
        classes = self.mro
        if after is not None and self.extends(after):
            classes = classes[[cls.key() for cls in classes].index(after.key()) + 1 :]
        for cls in classes:
            if (found := cls.attributes.own(name)) is not None:
                return found
        return None

    def inherited_unknown(self, rt: Runtime, name: str) -> Value | None:
        """An attribute that a base without a model may have."""
        for base in self.foreign:
            if isinstance(base, Unknown):
                return base.attribute(rt, name)
        return None

    def inherited_class_method(self, name: str) -> Value | None:
        bases = (base for base in self.foreign if isinstance(base, NativeClass))
        return next(filter(None, (base.bound_to(self, name) for base in bases)), None)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        match name:
            case "__name__":
                return Const(self.name, self.origins)
            case "__dict__":
                return Dict(self.attributes)
            case "__bases__":
                return Tuple(self.bases or [rt.library.resolve(rt, "builtins.object")])
        found = self.lookup(name)
        if isinstance(found, Descriptor):
            return found.get(rt, None, self)
        if isinstance(found, Instance) and (get := found.special(rt, "__get__")):
            return rt.call(get, NONE, self)
        if found is None and (member := self.from_metaclass(rt, name)):
            return member
        if found is None and self.foreign:
            inherited = self.inherited_unknown(rt, name) or self.inherited_class_method(name)
            return inherited or self.foreign[0].attribute(rt, name)
        if found is None and (self.is_managed or hasattr(object, name)):
            return Unknown()
        return found and found.tagged(self.origins)

    def from_metaclass(self, rt: Runtime, name: str, after: Class | None = None) -> Value | None:
        meta = self.metaclass
        member = meta and meta.lookup(name, after)
        if meta and isinstance(member, Descriptor):
            return member.get(rt, self, meta)
        return Bound(member, self) if isinstance(member, Function) else member

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        rt.heap.write(self.attributes, name, value)

    def forget(self, rt: Runtime) -> Iterable[Value]:
        for key, value, _ in self.attributes.listing():
            if isinstance(value, Const) and not key.text(rt).startswith("__"):
                self.set_attribute(rt, key.text(rt), Unknown(value.origins))
        return [value for value in self.attributes.held() if isinstance(value, List)]

    def item(self, rt: Runtime, key: Value) -> Value:
        """Type arguments change nothing, unless the class reads them."""
        if get := self.from_metaclass(rt, "__getitem__"):
            return rt.call(get, key)
        own = self.lookup("__class_getitem__")
        if isinstance(own, Function):
            return rt.call(own, self, key)
        return rt.invoke(self, "__class_getitem__", key) if own else self

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        if override := self.from_metaclass(rt, "__call__"):
            return override.call(rt, args, kwargs)
        if isinstance(self.lookup(METACLASS), Unknown):
            with rt.uncertain(f"the metaclass of `{self.name}` is not modelled"):
                return self.instantiate(rt, args, kwargs)
        return self.instantiate(rt, args, kwargs)

    def instantiate(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        """What `type.__call__` does."""
        instance: Value
        if (make := self.lookup("__new__")) and not isinstance(make, Unknown):
            instance = make.call(rt, (self, *args), kwargs)
        else:
            instance = _allocate(rt, self, args, kwargs)
        if isinstance(instance, Class) and self.is_metaclass:
            if initializer := instance.from_metaclass(rt, "__init__"):
                initializer.call(rt, args, kwargs)
        elif isinstance(instance, Instance) and instance.cls.extends(self):
            instance.origins = self.origins
            if initializer := instance.special(rt, "__init__") or instance.inherited(
                rt, "__init__"
            ):
                initializer.call(rt, args, kwargs)
            if isinstance(instance.native, Dict) and instance.native.adopts_class_attributes:
                for key, _, _ in instance.cls.attributes.listing():
                    if not key.text(rt).startswith("__") and not instance.attributes.has(key.key()):
                        instance.native.set_item(rt, key, instance.special(rt, key.text(rt)))
        return instance


def new(rt: Runtime, cls: Value, /, *args: Value, **kwargs: Value) -> Value:
    """`__new__` of a class whose own bases define none."""
    if not isinstance(cls, Class):
        return Unknown()
    made = _allocate(rt, cls, args, kwargs)
    if isinstance(made, Instance) and isinstance(made.native, Tuple):
        (made.inherited(rt, "__init__") or Unknown()).call(rt, args, kwargs)
    return made


def _allocate(rt: Runtime, cls: Class, args: Args, kwargs: Kwargs) -> Value:
    if not cls.is_metaclass:
        return Instance(cls)
    if len(args) != 3 or not isinstance(body := args[2].unwrap(), Dict):
        rt.gap(f"a class that `{cls.name}` makes is not followed")
        return Unknown()
    rt.heap.write(body.entries, METACLASS, cls)
    return Class(args[0].text(rt), args[1].elements(rt).all, body.entries).complete(rt, kwargs)


def _linearize(orders: list[list[Class]]) -> Iterable[Class]:
    """Python's C3 merge of the orders of the bases."""
    while orders := [order for order in orders if order]:
        later = {cls.key() for order in orders for cls in order[1:]}
        head = next((order[0] for order in orders if order[0].key() not in later), orders[0][0])
        yield head
        orders = [[cls for cls in order if cls.key() != head.key()] for order in orders]
