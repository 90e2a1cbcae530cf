"""What an object-based checkpoint would hold, according to TensorFlow's own serializer."""

import base64
import importlib

MYPY = False
if MYPY:
    from typing import Any, Iterator

    from .recorder import Entry

_VALUE = "/VARIABLE_VALUE"
_CONFIG = "/OBJECT_CONFIG_JSON"


def serialize(view):
    # type: (Any) -> tuple[list[Entry], str]
    """An `ObjectGraphView`'s entries in the order of the file's index, and its graph in base 64."""
    if _has_tensor_serializer(view):
        save_util = importlib.import_module("tensorflow.python.checkpoint.save_util")
        serialized = save_util.serialize_graph_view(view)
        found, graph = _tensors(serialized[0]), serialized[-1]
    else:
        saveables, graph = view.serialize_object_graph()[:2]
        found = _saveables(saveables)
    entries = sorted((each for each in found if not each[0].endswith(_CONFIG)), key=lambda e: e[0])
    return entries, base64.b64encode(graph.SerializeToString()).decode("ascii")


def has_registered_savers(view):
    # type: (Any) -> bool
    """Whether some object writes itself, under keys that only its own code knows."""
    if not _has_tensor_serializer(view):
        return False
    registration = importlib.import_module("tensorflow.python.saved_model.registration")
    return any(registration.get_registered_saver_name(node) for node in nodes(view))


def nodes(view):
    # type: (Any) -> list[Any]
    traverse = getattr(view, "breadth_first_traversal", None) or view._breadth_first_traversal
    return list(traverse()[0])


def unwrapped(variable):
    # type: (Any) -> Any
    """The `tf.Variable` inside a Keras 3 variable or a mixed-precision one."""
    for attribute in ("_value", "_variable"):
        inner = getattr(variable, attribute, None)
        if hasattr(inner, "assign"):
            return inner
    return variable


def _has_tensor_serializer(view):
    # type: (Any) -> bool
    return not hasattr(view, "_add_attributes_to_object_graph") and hasattr(
        importlib.import_module("tensorflow.python.checkpoint.save_util"), "serialize_graph_view"
    )


def _tensors(by_owner):
    # type: (Any) -> Iterator[Entry]
    for owner, tensors in by_owner.items():
        if type(owner).__name__ == "SaveableCompatibilityConverter":
            owner = owner.obj
        for key, value in tensors.items():
            if isinstance(value, dict):
                slice_spec, value = next(iter(value.items()))
                yield _entry(key, owner, value, slice_spec)
            else:
                yield _entry(key, owner, value, "")


def _saveables(saveables):
    # type: (Any) -> Iterator[Entry]
    for saveable in saveables:
        for spec in saveable.specs:
            owner = getattr(saveable, "op", None)
            yield _entry(spec.name, owner, spec, spec.slice_spec)


def _entry(key, owner, value, slice_spec):
    # type: (str, Any, Any, str) -> Entry
    """`value` is a tensor, or something that reads one on demand."""
    variable = unwrapped(owner) if key.endswith(_VALUE) and hasattr(owner, "assign") else None
    if slice_spec:
        # It reads "10 4 0,5:-": the whole shape, and then this part's extent.
        return key, variable, [int(dim) for dim in slice_spec.split()[:-1]], value.dtype
    if variable is not None and variable.shape.is_fully_defined():
        return key, variable, variable.shape, variable.dtype
    tensor = value() if callable(value) else getattr(value, "tensor", value)
    if isinstance(tensor, (bytes, str)):
        return key, variable, [], "string"
    return key, variable, getattr(tensor, "shape", None), getattr(tensor, "dtype", None)
