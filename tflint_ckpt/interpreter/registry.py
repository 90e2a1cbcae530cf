"""Tables from the resolved name of a library object to its model."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from tflint_ckpt.core.detour import Callee
from tflint_ckpt.core.guard import GuardedCall
from tflint_ckpt.core.identity import Identity
from tflint_ckpt.core.origin import Source
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.native import Builtin, NativeClass, Patches
from tflint_ckpt.interpreter.runtime import Meddling, Runtime
from tflint_ckpt.interpreter.scopes import Module
from tflint_ckpt.interpreter.signature import M, ignoring
from tflint_ckpt.interpreter.surface import Surface
from tflint_ckpt.interpreter.values import Args, Const, Essence, Kwargs, Unknown, Value, join

Provider = Callable[[Runtime], object]
Fallback = Callable[[Runtime, str, Args, Kwargs], Value]
_P = TypeVar("_P", bound=Provider)
_F = TypeVar("_F", bound=Fallback)
_C = TypeVar("_C", bound=Callable[[], Value])


@dataclass
class Models:
    """The models of one file, which exposes them as `models`. Names are relative to `prefix`."""

    prefix: str = ""
    values: dict[str, Value | Provider] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    fallbacks: dict[str, Fallback] = field(default_factory=dict)

    def _full(self, name: str) -> str:
        return ".".join(filter(None, (self.prefix, name)))

    def define(self, value: object, *names: str) -> None:
        """Add a constant, which all runs share and so must be immutable."""
        self.values.update(dict.fromkeys(map(self._full, names), lift(value)))
        if isinstance(value, Builtin) and names:
            value.listed_as = value.listed_as or self._full(names[0])

    def function(self, *names: str, ignores: str = "") -> Callable[[M], M]:
        """Add a function under its own name, or under the given ones.

        `builtins.list.append` and the like are the methods of the values of that type.
        """

        def register(model: M) -> M:
            spellings = names or (model.__name__,)
            first, marked = self._full(spellings[0]), ignoring(ignores)(model)
            for spelling in spellings:
                self.define(Builtin(first, marked, self._full(spelling)), spelling)
            return model

        return register

    def cls(self, *names: str) -> Callable[[_C], _C]:
        """Add a class. The first name is the one that belongs in its instances' `types`."""

        def register(make: _C) -> _C:
            self.define(NativeClass(self._full(names[0]), make), *names)
            return make

        return register

    def provider(self, *names: str) -> Callable[[_P], _P]:
        """Add a value that depends on the run, such as `sys.argv`."""

        def register(provide: _P) -> _P:
            self.values.update(dict.fromkeys(map(self._full, names), provide))
            return provide

        return register

    def fallback(self, *names: str) -> Callable[[_F], _F]:
        """Handle the calls of whatever has no model below the given modules."""

        def register(handle: _F) -> _F:
            self.fallbacks.update(dict.fromkeys(map(self._full, names or ("",)), handle))
            return handle

        return register

    def alias(self, target: str, *names: str) -> None:
        """Make each of the full `names` resolve to `target`, with everything below it."""
        self.aliases.update(dict.fromkeys(names, target))


@dataclass(eq=False)
class Library:
    """All that is known of libraries. The interpreter itself knows none."""

    index: Mapping[str, tuple[str, ...]]
    """For each top-level package, the files whose `models` cover it. They load on demand."""
    inert: frozenset[str] = frozenset()
    """The packages that never create a variable."""
    frameworks: tuple[str, ...] = ()
    data_methods: Mapping[str, str] = field(default_factory=dict)
    """Methods that give away the type of data that is read from a file, each with that type."""
    mutators: frozenset[str] = frozenset()
    """The last names of what changes its arguments, in frameworks and inert packages."""
    runners: frozenset[str] = frozenset()
    """The last names of what calls its first argument with the others."""
    decorators: Mapping[str, Meddling] = field(default_factory=dict)
    """By package or full name, those that differ from the rule in `meddling`."""
    guess_call: Callable[[Runtime, str, str], bool] = lambda rt, package, name: False
    """May handle a call into a package without models, by its name. It says whether it did."""
    guess_method: Callable[[Runtime, Unknown, str], Value | None] = lambda rt, owner, name: None
    """May give a method of an object from such a package."""
    note_import: Callable[[Runtime, str, bool], None] = lambda rt, name, is_guarded: None
    """Is told the full name of a library's module before its import, and whether in a `try`."""
    run_test: Callable[[Runtime, Module, Callee], None] = lambda rt, module, test: None
    """Runs a unit test of a file that is imported."""
    run_guard: Callable[[Runtime, Value, GuardedCall], GuardedCall] = lambda rt, callee, guard: (
        guard
    )
    """Calls, builds and saves a model. The result has the arguments that were made up."""
    surface: Surface = field(default_factory=Surface)
    identity: Callable[[str], Identity | None] = lambda name: None
    """By its full name, a function's; None if its result depends on more than its arguments."""
    surroundings: Callable[[Runtime], Essence] = lambda rt: ()
    """What decides the names of the variables that unknown code would create here."""
    configuration: Callable[[Runtime], Essence] = lambda rt: ()
    """The global settings that decide their shapes and dtypes. Empty for the defaults."""
    current_graph: Callable[[Runtime], int | None] = lambda rt: None
    """The number of the graph that they would belong to."""
    compute: Callable[[Runtime, Value, Args, Kwargs, Callable[[], Value]], Value] = (
        lambda rt, function, args, kwargs, run: run()
    )
    """What `run` gives, which calls a function of tensors. An earlier call may tell."""
    may_hold_layers: Callable[[str], bool] = lambda package: True
    """Whether the name of a package without models suggests that it builds on a framework."""

    def __post_init__(self) -> None:
        self._pending = dict(self.index)
        self._all = Models()
        self._canonical: dict[str, str] = {}

    def _load(self, name: str) -> None:
        for module in self._pending.pop(name.partition(".")[0], ()):
            models: Models = importlib.import_module(module).models
            self._all.values |= models.values
            self._all.aliases |= models.aliases
            self._all.fallbacks |= models.fallbacks
            self._canonical.clear()

    def all_models(self) -> Mapping[str, Value | Provider]:
        for package in self.index:
            self._load(package)
        return self._all.values

    def knows(self, package: str) -> bool:
        return package in self.index or package in self.inert

    def _external(self, name: str, *, modelled: bool) -> External:
        return External(name, modelled, inert=name.partition(".")[0] in self.inert)

    def canonical(self, name: str) -> str:
        if (found := self._canonical.get(name)) is None:
            self._load(name)
            alias = self._all.aliases.get(name)
            found = self._canonical[name] = name if alias is None else self.canonical(alias)
        return found

    def find(self, rt: Runtime, name: str) -> Value | None:
        entry = self._all.values.get(self.canonical(name))
        return entry if entry is None or isinstance(entry, Value) else lift(entry(rt))

    def resolve(self, rt: Runtime, name: str) -> Value:
        if found := self.find(rt, name):
            return found
        return self._external(self.canonical(name), modelled=name.partition(".")[0] in self.index)

    def call(self, rt: Runtime, name: str, /, *args: object, **kwargs: object) -> Value:
        return rt.call(self.resolve(rt, name), *args, **kwargs)

    def method(self, receiver: Value, name: str) -> Value | None:
        is_data = name in self.data_methods and _is_loaded_data(receiver)
        for type_name in receiver.types or ((self.data_methods[name],) if is_data else ()):
            self._load(type_name)
            if isinstance(model := self._all.values.get(f"{type_name}.{name}"), Builtin):
                return Bound(model, receiver)
        return None

    def _is_foreign(self, value: Unknown) -> bool:
        """Whether it is from a package of which nothing is known."""
        return value.library is not None and not self.knows(value.library)

    def meddling(self, wrapper: Unknown) -> Meddling:
        for name in (wrapper.name if isinstance(wrapper, External) else None, wrapper.library):
            if name and name in self.decorators:
                return self.decorators[name]
        is_open = self._is_foreign(wrapper) or wrapper.user_code
        return Meddling.ANYTHING if is_open else Meddling.NONE

    def may_change_arguments(self, callee: Unknown) -> bool:
        name = callee.name if isinstance(callee, External) else callee.member
        if self._is_foreign(callee) or callee.user_code:
            return True
        is_own_method = name.startswith(("builtins.list.", "builtins.dict.", "builtins.set."))
        is_anonymous = not name and callee.library is None
        return is_own_method or is_anonymous or name.rpartition(".")[2] in self.mutators

    def call_unmodelled(self, rt: Runtime, name: str, args: Args, kwargs: Kwargs) -> Value:
        module = name
        while module:
            if handle := self._all.fallbacks.get(module):
                return handle(rt, name, args, kwargs)
            module = module.rpartition(".")[0]
        return rt.call_unknown(self._external(name, modelled=False), args, kwargs)


def _is_loaded_data(value: Value) -> bool:
    plain = isinstance(value, Unknown) and not value.symbolic and value.library is None
    return plain and any(origin.source is Source.DATA for origin in value.origins)


class External(Unknown):
    """A module or object of a library that has no model of its own, known by its dotted name."""

    def __init__(self, name: str, modelled: bool = False, *, inert: bool = False) -> None:
        super().__init__(exists=modelled, library=None if inert else name.partition(".")[0])
        self.name = name

    def __repr__(self) -> str:
        return f"External({self.name})"

    def key(self) -> Hashable:
        return ("external", self.name)

    def essence(self, rt: Runtime) -> Essence:
        return (rt.library.identity(self.name),)

    @property
    def lacks_identity(self) -> bool:
        return False

    def peek(self, rt: Runtime, key: str | Const) -> Value | None:
        return self.attribute(rt, key) if isinstance(key, str) else None

    def join(self, other: Value) -> Value | None:
        return self if isinstance(other, External) and other.name == self.name else None

    def truth(self, rt: Runtime) -> bool | None:
        return True if self.exists and self.library else None

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name == "__name__":
            return Const(self.name.rpartition(".")[2])
        patches, key = rt.state(Patches), self._patch_key(name)
        patch = patches.own(key)
        if patch and patches.has(key):
            return patch
        original = rt.library.resolve(rt, f"{self.name}.{name}")
        return join(patch, original) if patch else original

    def _patch_key(self, name: str) -> Hashable:
        """`tf` and `tf.compat.v1` have one name and two classes, and are patched separately."""
        return type(self).__name__, self.name, name

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        # A package of which nothing is known may change its own attributes at any time.
        if self.exists or self.library is None:
            rt.heap.write(rt.state(Patches), self._patch_key(name), value)

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        return rt.library.call_unmodelled(rt, self.name, args, kwargs)
