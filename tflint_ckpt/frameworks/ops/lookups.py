"""Lookup tables that are filled once. Unlike the mutable ones, a Saver does not store them."""

from collections.abc import Callable

from tflint_ckpt.frameworks.base.tensors import static, tensor
from tflint_ckpt.interpreter.native import Builtin, Native, attribute, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value

models = Models("tf.contrib.lookup")
models.alias(models.prefix, "tf.python.ops.lookup_ops")


class StaticTable(Native):
    def __init__(self, dtype: str | None) -> None:
        super().__init__()
        self.dtype = dtype

    @method()
    def lookup(self, rt: Runtime, keys: Value, **_: Value) -> Value:
        return tensor(rt, static(rt, keys).shape, self.dtype, needs=[keys])

    @method()
    def size(self, rt: Runtime, **_: Value) -> Value:
        return tensor(rt, (), "int64")

    @attribute("init", "initializer")
    def initializer(self, rt: Runtime) -> Value:
        return tensor(rt, None, None)


def _maker(dtype: str | None) -> Callable[..., Value]:
    return lambda rt, *_, **__: StaticTable(dtype)


for _dtype, _names in {
    "int64": ("index_table_from_file", "index_table_from_tensor", "IdTableWithHashBuckets"),
    "string": ("index_to_string_table_from_file", "index_to_string_table_from_tensor"),
    None: ("HashTable",),
}.items():
    for _name in _names:
        models.define(Builtin(f"{models.prefix}.{_name}", _maker(_dtype)), _name)
