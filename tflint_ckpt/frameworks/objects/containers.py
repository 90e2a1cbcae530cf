"""Which of Python's containers TensorFlow and Keras look into. Each has its own test."""

from tflint_ckpt.interpreter.containers import Iterator, Sequence, Tuple
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.values import Value

_WRAPPED = frozenset({"builtins.list", "builtins.dict", "collections.OrderedDict"})
_WALKED = frozenset({"builtins.list", "builtins.dict", "builtins.tuple", "builtins.set"})


def is_wrapped(value: Value) -> bool:
    """An object graph has lists and dicts but not their subclasses, and all tuples."""
    inner = value.unwrap()
    return isinstance(inner, Tuple) or (inner is value and (value.types or ("",))[0] in _WRAPPED)


def is_nested(value: Value) -> bool:
    """`tf.nest` flattens every sequence, mapping and view."""
    inner = value.unwrap()
    return isinstance(inner, Sequence | Dict) and not isinstance(inner, Iterator)


def is_walked(value: Value) -> bool:
    """Keras 3's tracking, and a file by path, take the built-in four and their subclasses."""
    return not _WALKED.isdisjoint(value.unwrap().types or ())
