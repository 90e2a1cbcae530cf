"""Variable scopes: their nesting, reuse and automatic numbers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace

from tflint_ckpt.core.inventory import Naming
from tflint_ckpt.frameworks.base.collections import (
    GLOBAL,
    LOCAL,
    TRAINABLE,
    get_collection,
    penalizes,
)
from tflint_ckpt.frameworks.base.dtypes import as_dtype, dtype_value
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Count, Name
from tflint_ckpt.interpreter.native import Context, Native, attribute, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    TRUE,
    Const,
    Essence,
    Unknown,
    Value,
    is_none,
    join,
)

models = Models("tf")

AUTO_REUSE = Const("AUTO_REUSE")
models.define(AUTO_REUSE, "AUTO_REUSE")

Getter = Callable[..., Value]
"""A custom getter that is modelled here. It hands a changed `VariableRequest` to the next."""


@dataclass(frozen=True)
class ScopeDefaults:
    """What a scope hands down to the scopes and variables inside it."""

    dtype: str | None = "float32"
    getters: tuple[Getter | Value, ...] = ()
    """The innermost is last, and is asked first."""
    regularized: bool = False
    partitioned: bool = False
    resource: bool = False


class VariableScope(Native):
    types = ("tf.VariableScope",)
    name: Name
    defaults: ScopeDefaults
    name_scope: Name
    """The name scope that was opened with it. A name that ends in `/` enters it again."""

    def __init__(self, name: Name, reuse: Value, defaults: ScopeDefaults, name_scope: Name) -> None:
        super().__init__()
        vars(self).update(name=name, defaults=defaults, name_scope=name_scope)
        self.attributes["reuse"] = reuse

    @property
    def reuse(self) -> Value:
        return self.attributes.own("reuse") or FALSE

    def essence(self, rt: Runtime) -> Essence:
        name, defaults = self.name, self.defaults
        getters = (getattr(getter, "__qualname__", getter) for getter in defaults.getters)
        text = name.text if name.certain else None
        return text, self.reuse, defaults.dtype, defaults.partitioned, *getters

    def join(self, other: Value) -> Value | None:
        if isinstance(other, VariableScope) and other.name.text == self.name.text:
            return VariableScope(
                self.name, join(self.reuse, other.reuse), self.defaults, self.name_scope
            )
        return None

    @attribute("name")
    def full_name(self, rt: Runtime) -> Value:
        return self.name.value()

    @attribute()
    def original_name_scope(self, rt: Runtime) -> Value:
        return self.name_scope.value()

    @attribute()
    def dtype(self, rt: Runtime) -> Value:
        return dtype_value(self.defaults.dtype)

    @method()
    def reuse_variables(self, rt: Runtime) -> None:
        self.set_attribute(rt, "reuse", TRUE)

    @method()
    def set_dtype(self, rt: Runtime, dtype: Value) -> None:
        self.defaults = replace(self.defaults, dtype=as_dtype(dtype))

    @method()
    def set_custom_getter(self, rt: Runtime, getter: Value) -> None:
        self.defaults = replace(self.defaults, getters=() if is_none(getter) else (getter,))

    @method()
    def set_partitioner(self, rt: Runtime, partitioner: Value) -> None:
        self.defaults = replace(self.defaults, partitioned=not is_none(partitioner))

    @method()
    def set_regularizer(self, rt: Runtime, regularizer: Value) -> None:
        self.defaults = replace(self.defaults, regularized=penalizes(regularizer))

    @method()
    def get_variable(self, rt: Runtime, var_store: Value, *args: Value, **kwargs: Value) -> Value:
        reuse = kwargs.pop("reuse", NONE)
        with enter_scope(rt, self, reuse=reuse, open_name_scope=False):
            return rt.library.call(rt, "tf.get_variable", *args, **kwargs)

    @method("get_collection")
    def collected(self, rt: Runtime, name: Value) -> Value:
        return get_collection(rt, name, self.name.value("/"))

    @method()
    def trainable_variables(self, rt: Runtime) -> Value:
        return get_collection(rt, TRAINABLE, self.name.value("/"))

    @method()
    def global_variables(self, rt: Runtime) -> Value:
        return get_collection(rt, GLOBAL, self.name.value("/"))

    @method()
    def local_variables(self, rt: Runtime) -> Value:
        return get_collection(rt, LOCAL, self.name.value("/"))


@models.function("get_variable_scope")
def current_scope(rt: Runtime) -> VariableScope:
    scopes = default_graph(rt).variable_scopes
    if not scopes:
        with rt.heap.preexisting():
            scopes.append(VariableScope(Name(), FALSE, ScopeDefaults(), Name()))
    assert isinstance(scopes[-1], VariableScope)
    return scopes[-1]


@contextmanager
def enter_scope(
    rt: Runtime,
    name_or_scope: Value | Name = NONE,
    default_name: Name | str = "",
    *,
    reuse: Value = NONE,
    parameter: str = "",
    open_name_scope: bool = True,
    getter: Getter | Value | None = None,
    change: Callable[[ScopeDefaults], ScopeDefaults] = lambda defaults: defaults,
) -> Iterator[VariableScope]:
    """`tf.variable_scope`. Without a name, `default_name` gets the first number that is free.

    `parameter` is that by which the user's call could have given a name.
    """
    graph, outer = default_graph(rt), current_scope(rt)
    if isinstance(name_or_scope, Unknown):
        name_or_scope = name_or_scope.present() if not default_name else name_or_scope
    reentered = name_or_scope if isinstance(name_or_scope, VariableScope) else None
    if reentered:
        name = reentered.name
        label = Name(name.text.rpartition("/")[2], name.certain, name.origins)
    elif isinstance(name_or_scope, Name) or not is_none(name_or_scope):
        label = name_or_scope if isinstance(name_or_scope, Name) else Name.of(rt, name_or_scope)
        name = outer.name.child(label)
    else:
        label = Name.of(rt, default_name) if isinstance(default_name, str) else default_name
        name = _unique_scope(rt, outer.name.child(label)).as_automatic(rt, Naming.LAYER, parameter)

    parent = reentered or outer
    defaults = change(parent.defaults)
    if getter is not None:
        defaults = replace(defaults, getters=(*defaults.getters, getter))
    asked = reuse.truth(rt)
    reuse = reuse if asked or (asked is None and not parent.reuse.truth(rt)) else parent.reuse

    opens = open_name_scope and label.text
    with graph.naming(rt, label) if opens else nullcontext(graph.name_scope) as opened:
        again = Name(f"{opened.text}/", *opened[1:]) if opened.text else opened
        scope = VariableScope(name, reuse, defaults, reentered.name_scope if reentered else again)
        replaced = graph.scope_counts.enter(rt, name.text, again=reentered is not None)
        graph.variable_scopes.append(scope)
        try:
            yield scope
        finally:
            graph.variable_scopes.pop()
            graph.scope_counts.leave(rt, name.text, replaced)


def _unique_scope(rt: Runtime, name: Name) -> Name:
    counts = default_graph(rt).scope_counts
    used = counts[name.text]
    free = counts.first_free(name.text) if used.times else Count()
    return name.numbered(free.times, certain=used.certain and free.certain)


@models.function()
def variable_scope(
    rt: Runtime,
    name_or_scope: Value,
    default_name: Value = NONE,
    values: Value = NONE,
    initializer: Value = NONE,
    regularizer: Value = NONE,
    caching_device: Value = NONE,
    partitioner: Value = NONE,
    custom_getter: Value = NONE,
    reuse: Value = NONE,
    dtype: Value = NONE,
    use_resource: Value = NONE,
    constraint: Value = NONE,
    auxiliary_name_scope: Value = TRUE,
) -> Value:
    def change(defaults: ScopeDefaults) -> ScopeDefaults:
        return ScopeDefaults(
            getters=defaults.getters,
            dtype=defaults.dtype if is_none(dtype) else as_dtype(dtype),
            regularized=defaults.regularized or penalizes(regularizer),
            partitioned=defaults.partitioned or not is_none(partitioner),
            resource=defaults.resource or bool(use_resource.truth(rt)),
        )

    return Context(
        lambda: enter_scope(
            rt,
            name_or_scope,
            "" if is_none(default_name) else Name.of(rt, default_name),
            reuse=reuse,
            open_name_scope=auxiliary_name_scope.truth(rt) is not False,
            getter=None if is_none(custom_getter) else custom_getter,
            change=change,
        )
    )


@models.function()
def variable_op_scope(
    rt: Runtime, values: Value, name_or_scope: Value, default_name: Value = NONE, **kwargs: Value
) -> Value:
    return rt.library.call(rt, "tf.variable_scope", name_or_scope, default_name, **kwargs)
