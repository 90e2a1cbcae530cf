"""A graph's collections."""

import re
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.tensors import Tensor
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import ignoring
from tflint_ckpt.interpreter.values import NONE, Args, Const, Elements, Value, is_none, opaque

models = Models("tf")

GLOBAL = "variables"
SAVEABLE = "saveable_objects"
LOCAL = "local_variables"
TRAINABLE = "trainable_variables"
MODEL = "model_variables"
AVERAGED = "moving_average_variables"
GLOBAL_STEP = "global_step"
LOSSES = "losses"
REGULARIZATION = "regularization_losses"

_KEYS = {
    "GLOBAL_VARIABLES": GLOBAL,
    "VARIABLES": GLOBAL,
    "SAVEABLE_OBJECTS": SAVEABLE,
    "TABLE_INITIALIZERS": "table_initializer",
}
for _key in (
    *(LOCAL, TRAINABLE, MODEL, AVERAGED, GLOBAL_STEP, LOSSES, REGULARIZATION),
    *("update_ops", "summaries", "weights", "biases", "activations", "savers", "train_op"),
    *("metric_variables", "queue_runners", "init_op"),
):
    _KEYS[_key.upper()] = _key
for _name, _key in _KEYS.items():
    models.define(_key, f"GraphKeys.{_name}")


def keys_of(rt: Runtime, names: Value) -> tuple[str, ...]:
    """The keys in a `collections=` argument."""
    if is_none(names):
        return ()
    members = (names,) if isinstance(names, Const) else names.elements(rt).all
    return tuple(member.text(rt) for member in members)


@dataclass
class _Copies:
    """The lists that `get_collection` gave, with what it was asked for and what it found."""

    lists: WeakKeyDictionary[Value, tuple[str, Args]] = field(default_factory=WeakKeyDictionary)


def query_of(rt: Runtime, listed: Value) -> str | None:
    """For an unchanged copy of a collection, its key and scope. Sealed blocks add to it unseen."""
    query, members = rt.state(_Copies).lists.get(listed, (HOLE, ()))
    return query if HOLE not in query and listed.elements(rt).all == members else None


@models.function("get_collection")
def get_collection(rt: Runtime, key: Value | str, scope: Value = NONE) -> List:
    """The members whose name matches the regular expression `scope` at its start."""
    name = key if isinstance(key, str) else key.text(rt)
    found = _members(rt, name, scope)
    query = name if is_none(scope) else f"{name} in {scope.text(rt)}"
    rt.state(_Copies).lists[found] = query, found.content.all
    return found


def _members(rt: Runtime, name: str, scope: Value) -> List:
    graph = default_graph(rt)
    if HOLE in name:
        return List(
            Elements((), opaque(*(m for k in graph.collections for m in graph.collection(k))))
        )
    members = graph.collection(name)
    if graph.has_imports and name not in (GLOBAL, TRAINABLE, LOCAL):
        return List(Elements((), opaque(*members)))
    if is_none(scope):
        return List(members)
    try:
        pattern = None if HOLE in scope.text(rt) else re.compile(scope.text(rt))
    except re.error:
        pattern = None
    sure, unsure = [], []
    for member in members:
        text = member.name.text if isinstance(member, Tensor) and member.name else HOLE
        if pattern and pattern.match(f"{text}:0"):
            sure.append(member)
        elif pattern is None or HOLE in text:
            unsure.append(member)
    return List(Elements(tuple(sure), opaque(*unsure) if unsure else None))


class _CollectionRef(List):
    """The list that `get_collection_ref` gives. Changing it changes the collection."""

    collection_key = ""

    def replace(self, rt: Runtime, content: Elements) -> None:
        super().replace(rt, content)
        default_graph(rt).set_collection(rt, self.collection_key, content.all)


@models.function()
def get_collection_ref(rt: Runtime, key: Value) -> Value:
    reference = _CollectionRef(get_collection(rt, key).content)
    reference.collection_key = key.text(rt)
    return reference


@models.function()
def add_to_collection(rt: Runtime, name: Value, value: Value) -> None:
    default_graph(rt).collect(rt, [name.text(rt)], value)


@models.function()
def add_to_collections(rt: Runtime, names: Value, value: Value) -> None:
    default_graph(rt).collect(rt, keys_of(rt, names), value)


def _reader(key: str, *names: str) -> None:
    def read(rt: Runtime, scope: Value = NONE) -> Value:
        return get_collection(rt, key, scope)

    models.define(Builtin(f"tf.{names[0]}", read), *names)


_reader(GLOBAL, "global_variables", "all_variables")
_reader(LOCAL, "local_variables")
_reader(TRAINABLE, "trainable_variables")
_reader(MODEL, "model_variables")
_reader(AVERAGED, "moving_average_variables")


@ignoring("*args **kwargs")
def _nothing(rt: Runtime) -> None:
    pass


NO_REGULARIZER = Builtin("tf.no_regularizer", _nothing)
models.define(NO_REGULARIZER, "no_regularizer")


def penalizes(regularizer: Value) -> bool:
    """Whether a `regularizer=` argument adds a loss."""
    disabled = isinstance(regularizer, Builtin) and regularizer.model is _nothing
    return not disabled and not is_none(regularizer)
