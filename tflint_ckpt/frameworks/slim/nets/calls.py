"""How a network calls slim: through the same values as a program does."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from tflint_ckpt.frameworks.slim.arg_scope import enter_arg_scope
from tflint_ckpt.frameworks.slim.outputs import convert_collection_to_dict
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.operators import binary
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Value

NETS = "tf.contrib.slim.nets"

LINEAR = {"activation_fn": None, "normalizer_fn": None}
"""The keywords of a convolution that has biases and nothing after it, whatever the scope says."""


def function(rt: Runtime, name: str) -> Value:
    """A function by its full name, or by its name in slim."""
    return rt.library.resolve(rt, name if name.startswith("tf.") else f"tf.contrib.slim.{name}")


def call(rt: Runtime, name: str, /, *args: object, **kwargs: object) -> Value:
    return rt.call(function(rt, name), *args, **kwargs)


def arg_scope(rt: Runtime, /, *names: str, **keywords: object) -> AbstractContextManager[Value]:
    functions = List(function(rt, name) for name in names)
    return enter_arg_scope(rt, functions, {name: lift(value) for name, value in keywords.items()})


class EndPoints:
    """The collection that gathers the outputs of a network's layers."""

    def __init__(self, rt: Runtime, stem: Value) -> None:
        self.rt = rt
        self.key = binary(rt, "add", stem, Const("_end_points"))

    @contextmanager
    def collecting(self, *names: str) -> Iterator[None]:
        with arg_scope(self.rt, *names, outputs_collections=self.key):
            yield

    def as_dict(self) -> Value:
        return convert_collection_to_dict(self.rt, self.key)


def squeezed(rt: Runtime, x: Value, wanted: Value, name: str) -> Value:
    """Logits without their two spatial axes, if that is wanted."""
    return rt.when(wanted, lambda: call(rt, "tf.squeeze", x, [1, 2], name=name), lambda: x)
