"""The JSON that Keras stores with a model, and our marks in it for what it does not say."""

from collections.abc import Iterator
from typing import Any

from tflint_ckpt.core.identity import Identity
from tflint_ckpt.core.inventory import Inventory

Json = Any

UNKNOWN = {"class_name": "__unknown__"}
"""Plain data, or one of Keras's own objects."""
OPAQUE = {"class_name": "__opaque__"}
"""Something that Keras may refuse to write, or to read back."""
ARRAY = {"class_name": "__numpy__"}
TENSOR = "__keras_tensor__"
OPERATIONS = ("Operation", "TFOpLambda", "SlicingOpLambda", "TensorFlowOpLayer")
OWN = "user_defined"
"""Marks a class or function that is surely the program's own, and no library's."""
CODE = "code"
"""For a function: the global names that it reads, and whether it surely reads them all."""
LEFT_OUT = "left_out"
"""For a layer: the arguments that it was made with, and that its config lacks."""
STATE = "state"
"""For a layer: the plain values that its `call` computes with, by attribute."""
PARTS = "parts"
"""For a model whose graph is not known: an entry for each layer that it may have."""
HAS_EACH = "has_each"
"""For the same: whether it surely has each of them."""
CLASS = "class"
"""For one of those that is the program's own: the identity of its class."""
ON_TRUST = "on_trust"
"""For one of those whose base class has no model: the identity of its code."""
LIBRARY = "library"
"""For those that a package without a model adds: its name. Their class's is dotted, or empty."""
WEIGHTS_OF = "weights_of"
"""For a config without weights, of a model whose graph is not known: a `Weighed`."""

_LIBRARIES = frozenset({"K", "backend", "keras", "math", "np", "numpy", "tensorflow", "tf"})
_PLAIN = ("__tuple__", "__unknown__", "DTypePolicy", "Policy")


class Identified(dict[str, str]):
    """Equal to `UNKNOWN`, and gives the value its identity back when it is read."""

    def __init__(self, identity: Identity) -> None:
        super().__init__(UNKNOWN)
        self.identity = identity


class Weighed(dict[str, str]):
    """Empty in JSON, and has what the model would write to an `.h5` file."""

    def __init__(self, inventory: Inventory) -> None:
        super().__init__()
        self.inventory = inventory


def unknown(identity: Identity | None) -> Json:
    return UNKNOWN if identity is None else Identified(identity)


def identity_in(data: Json) -> Identity | None:
    return data.identity if isinstance(data, Identified) else None


def unknowns_in(data: Json) -> Iterator[Identity | None]:
    """The identity of each value that is not known."""
    if data == UNKNOWN:
        yield identity_in(data)
    elif isinstance(data, dict | list):
        for each in data.values() if isinstance(data, dict) else data:
            yield from unknowns_in(each)


def is_object(data: Json) -> bool:
    """Whether it has to be deserialized."""
    return isinstance(data, dict) and data.get("class_name", "__tuple__") not in _PLAIN


def objects_in(data: Json) -> Iterator[Json]:
    """The outermost ones."""
    if is_object(data):
        yield data
    elif isinstance(data, dict | list):
        for each in data.values() if isinstance(data, dict) else data:
            yield from objects_in(each)


def has_own_code(data: Json) -> bool:
    """Whether the program's code takes part in building the model, as opposed to training it."""
    return any(
        not _is_self_contained(entry["config"])
        if entry["class_name"] == "Lambda"
        else OWN in entry or has_own_code(entry.get("config"))
        for entry in objects_in(data)
    )


def has_lambda(data: Json) -> bool:
    """Whether a `Lambda` layer holds one of the program's lambdas."""
    return any(
        any(OWN in f and f["config"] == "<lambda>" for f in objects_in(entry.get("config")))
        if entry["class_name"] == "Lambda"
        else has_lambda(entry.get("config"))
        for entry in objects_in(data)
    )


def _is_self_contained(config: Json) -> bool:
    """Whether a `Lambda` stores all that its functions read, apart from libraries."""
    functions = list(objects_in(list(config.values())))
    return bool(functions) and all(
        CODE in each and _LIBRARIES.issuperset(each[CODE]["globals"]) for each in functions
    )


def is_opaque(data: Json) -> bool:
    """Whether any part of it is."""
    pending = [data]
    for each in pending:
        if each == OPAQUE:
            return True
        if isinstance(each, (dict, list)):
            pending += each.values() if isinstance(each, dict) else each
    return False


def is_part(argument: str) -> bool:
    """Whether a built-in layer takes this argument as an object, or as the name of one."""
    return argument.endswith(("activation", "initializer", "regularizer", "constraint"))
