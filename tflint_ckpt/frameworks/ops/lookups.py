"""Lookup tables that are filled once. Unlike the mutable ones, a Saver does not store them."""

from tflint_ckpt.frameworks.base.tensors import static, tensor
from tflint_ckpt.interpreter.native import Native, attribute, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value

models = Models("tf.contrib.lookup")
models.alias(models.prefix, "tf.python.ops.lookup_ops")


class StaticTable(Native):
    def __init__(self, dtype: str | None) -> None:
        super().__init__()
        self.dtype = dtype

    @method(ignores="**kwargs")
    def lookup(self, rt: Runtime, keys: Value) -> Value:
        return tensor(rt, static(rt, keys).shape, self.dtype, needs=[keys])

    @method(ignores="**kwargs")
    def size(self, rt: Runtime) -> Value:
        return tensor(rt, (), "int64")

    @attribute("init", "initializer")
    def initializer(self, rt: Runtime) -> Value:
        return tensor(rt, None, None)


def _define(dtype: str | None, *names: str) -> None:
    for name in names:
        models.function(name, ignores="*args **kwargs")(lambda rt: StaticTable(dtype))


_define("int64", "index_table_from_file", "index_table_from_tensor", "IdTableWithHashBuckets")
_define("string", "index_to_string_table_from_file", "index_to_string_table_from_tensor")
_define(None, "HashTable")
