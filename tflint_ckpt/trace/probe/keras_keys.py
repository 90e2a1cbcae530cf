"""The datasets that Keras would write to its HDF5 files."""

import contextlib
import importlib
import posixpath

from .object_keys import unwrapped

MYPY = False
if MYPY:
    from typing import Any, Iterable, Iterator

    from .recorder import Entry


def by_layer(hdf5_format, model):
    # type: (Any, Any) -> list[Entry]
    """An `.h5` file's weights, in the order of its `layer_names` and `weight_names`."""
    weights_of = getattr(hdf5_format, "_legacy_weights", lambda layer: layer.weights)
    groups = [(layer.name, weights_of(layer)) for layer in model.layers]
    if hasattr(hdf5_format, "save_subset_weights_to_hdf5_group"):
        groups.append(("top_level_model_weights", _own_weights(model)))
    return [
        _entry(name + "/" + (getattr(weight, "path", None) or weight.name), weight, name)
        for name, weights in groups
        for weight in weights
    ]


def by_path(saving_lib, model, skipped=None):
    # type: (Any, Any, Iterable[Any] | None) -> list[Entry]
    """The weights of a `.weights.h5` or `.keras` file, in the order of its groups."""

    class RecordingStore(saving_lib.H5IOStore):  # type: ignore[misc]
        """It inherits only because Keras checks the class."""

        def __init__(self):
            # type: () -> None
            self.groups = {}  # type: dict[str, dict[str, Any]]

        def __bool__(self):
            # type: () -> bool
            return True

        def make(self, path, metadata=None):
            # type: (str, Any) -> dict[str, Any]
            return self.groups.setdefault(path, {})

    store = RecordingStore()
    with _without_copies() as enricher:
        saving_lib._save_state(model, store, None, "", {id(item) for item in skipped or ()})
    return [
        _entry(posixpath.join(path, "vars", name), enricher.get(id(value), (value,))[0], path)
        for path, group in sorted(store.groups.items())
        # A shorter number comes first, so that 10 follows 9.
        for name, value in sorted(group.items(), key=lambda item: (len(item[0]), item[0]))
    ]


def _own_weights(model):
    # type: (Any) -> list[Any]
    if not hasattr(model, "_trainable_variables"):
        return list(model._trainable_weights + model._non_trainable_weights)
    weights = {id(weight) for weight in model.weights}
    variables = model._trainable_variables + model._non_trainable_variables
    return [variable for variable in variables if id(variable) in weights]


@contextlib.contextmanager
def _without_copies():
    # type: () -> Iterator[dict[int, tuple[Any, Any]]]
    """Have `numpy()` give arrays that take no memory, and tell by id which variable each is for."""
    numpy = importlib.import_module("numpy")
    module = importlib.import_module("tensorflow.python.ops.resource_variable_ops")
    cls, enricher = module.BaseResourceVariable, {}
    original = cls.numpy

    def hollow(variable):
        # type: (Any) -> Any
        if not variable.shape.is_fully_defined():
            return original(variable)
        zero = numpy.zeros((), variable.dtype.as_numpy_dtype)
        array = numpy.broadcast_to(zero, variable.shape.as_list())
        enricher[id(array)] = variable, array
        return array

    cls.numpy = hollow
    try:
        yield enricher
    finally:
        cls.numpy = original


def _entry(key, value, layer):
    # type: (str, Any, str) -> Entry
    if hasattr(value, "assign"):
        variable = unwrapped(value)
        return key, variable, variable.shape, variable.dtype, layer
    if not hasattr(value, "dtype"):
        value = importlib.import_module("numpy").asarray(value)
    is_text = getattr(value.dtype, "kind", "") in ("O", "S", "U")
    return key, None, value.shape, "string" if is_text else value.dtype, layer
