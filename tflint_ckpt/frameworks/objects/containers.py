"""Which of Python's containers TensorFlow and Keras look into. Each has its own test."""

from tflint_ckpt.interpreter.containers import Iterator, List, Sequence, Tuple
from tflint_ckpt.interpreter.mappings import Dict, Set
from tflint_ckpt.interpreter.runtime import Runtime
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


def copied_by_keras_3(rt: Runtime, value: Value, depth: int = 4) -> Value:
    """What a layer keeps of a container that is assigned to it: not the container itself."""
    if not depth or value.is_vague or value.unwrap() is not value or not is_walked(value):
        return value
    if type(value) is List or type(value) is Tuple:
        content = value.content.map(lambda item: copied_by_keras_3(rt, item, depth - 1))
        return value if type(value) is Tuple and content == value.content else value.like(content)
    if not isinstance(value, Dict | Set):
        return value
    twin = rt.invoke(value, "copy")
    for key, item in value.pairs()[0] if isinstance(value, Dict) else ():
        if (copy := copied_by_keras_3(rt, item, depth - 1)) is not item:
            twin.set_item(rt, key, copy)
    return twin
