"""slim's ways to make variables and to select them by name."""

import re

from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.collections import (
    GLOBAL,
    LOCAL,
    MODEL,
    TRAINABLE,
    get_collection,
    keys_of,
)
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.scopes import VariableScope, current_scope
from tflint_ckpt.frameworks.base.variables import VariableValue
from tflint_ckpt.frameworks.slim.arg_scope import scoped
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import bind
from tflint_ckpt.interpreter.values import (
    NONE,
    TRUE,
    Const,
    Elements,
    Kwargs,
    Value,
    is_none,
    opaque,
    string,
)

models = Models("tf.contrib.framework")

_VARIABLE = """
    name shape dtype initializer regularizer trainable=True collections caching_device device
    partitioner custom_getter use_resource synchronization aggregation
"""


def _get_variable(rt: Runtime, arguments: Kwargs) -> Value:
    kept = {name: value for name, value in arguments.items() if name != "device"}
    if not is_none(getter := kept.pop("custom_getter")):
        # Unlike a scope's getter, it stands in for `get_variable` itself.
        return getter.call(rt, (kept.pop("name"),), kept | {"reuse": current_scope(rt).reuse})
    return rt.library.resolve(rt, "tf.get_variable").call(rt, (), kept)


@scoped(models, "variable")
def variable(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
    return _get_variable(rt, bind(_VARIABLE, args, kwargs))


@scoped(models, "model_variable")
def model_variable(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
    arguments = bind(_VARIABLE, args, kwargs)
    keys = (*keys_of(rt, arguments["collections"]), GLOBAL, MODEL)
    return _get_variable(rt, arguments | {"collections": lift(keys)})


def _define_untrained(function: str, key: str) -> None:
    @models.function(function)
    def make(
        rt: Runtime, initial_value: Value, validate_shape: Value = NONE, name: Value = NONE
    ) -> Value:
        return rt.library.call(
            rt, "tf.Variable", initial_value, trainable=False, collections=[key], name=name
        )


_define_untrained("local_variable", LOCAL)
_define_untrained("global_variable", GLOBAL)


@models.function()
def add_model_variable(rt: Runtime, var: Value) -> None:
    graph = default_graph(rt)
    if var not in graph.collection(MODEL):
        graph.collect(rt, [MODEL], var)


@models.function()
def get_variables(
    rt: Runtime, scope: Value = NONE, suffix: Value = NONE, collection: Value | str = GLOBAL
) -> List:
    if isinstance(scope, VariableScope):
        scope = scope.name.value()
    if not is_none(suffix):
        start, end = "" if is_none(scope) else scope.text(rt), suffix.text(rt)
        scope = string(f"{start}.*{end}{'' if ':' in end else ':'}")
    return get_collection(rt, collection, scope)


def _define_reader(function: str, key: str) -> None:
    @models.function(function)
    def read(rt: Runtime, scope: Value = NONE, suffix: Value = NONE) -> Value:
        return get_variables(rt, scope, suffix, key)


_define_reader("get_model_variables", MODEL)
_define_reader("get_local_variables", LOCAL)
_define_reader("get_trainable_variables", TRAINABLE)


@models.function()
def get_variables_by_suffix(rt: Runtime, suffix: Value, scope: Value = NONE) -> Value:
    return get_variables(rt, scope, suffix)


@models.function()
def get_variables_by_name(rt: Runtime, given_name: Value, scope: Value = NONE) -> Value:
    name = given_name.text(rt)
    return get_variables(rt, scope, string(f"/{name}:|^{name}:"))


@models.function()
def get_unique_variable(rt: Runtime, var_op_name: Value) -> Value:
    return default_graph(rt).tensors.own(var_op_name.text(rt)) or rt.fail("ValueError")


@models.function()
def get_variable_full_name(rt: Runtime, var: Value) -> Value:
    return var.name.value() if isinstance(var, VariableValue) else opaque(var)


def _matches(rt: Runtime, member: Value, patterns: Value, *, anywhere: bool) -> bool | None:
    name = member.name.text if isinstance(member, VariableValue) else HOLE
    items, rest, _ = patterns.elements(rt)
    texts = [(p.name.value() if isinstance(p, VariableScope) else p).text(rt) for p in items]
    find = re.search if anywhere else re.match
    try:
        if any(HOLE not in text and find(text, f"{name}:0") for text in texts):
            return True
    except re.error:
        return None
    return None if rest is not None or HOLE in name + "".join(texts) else False


def _select(
    rt: Runtime, members: Elements, include: Value, exclude: Value, *, anywhere: bool
) -> List:
    sure, unsure = [], [] if members.rest is None else [members.rest]
    for member in members.items:
        wanted = is_none(include) or _matches(rt, member, include, anywhere=anywhere)
        banned = not is_none(exclude) and _matches(rt, member, exclude, anywhere=anywhere)
        if wanted and banned is False:
            sure.append(member)
        elif wanted is not False and not banned:
            unsure.append(member)
    return List(Elements(tuple(sure), opaque(*unsure) if unsure else None))


@models.function()
def get_variables_to_restore(rt: Runtime, include: Value = NONE, exclude: Value = NONE) -> Value:
    return _select(rt, get_variables(rt).content, include, exclude, anywhere=False)


@models.function()
def filter_variables(
    rt: Runtime,
    var_list: Value,
    include_patterns: Value = NONE,
    exclude_patterns: Value = NONE,
    reg_search: Value = TRUE,
) -> Value:
    if not isinstance(reg_search, Const):
        return List(Elements((), opaque(var_list)))
    members, anywhere = var_list.elements(rt), bool(reg_search.value)
    return _select(rt, members, include_patterns, exclude_patterns, anywhere=anywhere)
