"""Which Keras a package name stands for, and what the program has configured in it."""

from dataclasses import dataclass, field
from functools import partial

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import Rejection
from tflint_ckpt.frameworks.base import eager
from tflint_ckpt.frameworks.base.imports import is_legacy_keras
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Const, Value, join

PACKAGES = ("tf.keras", "keras", "tf_keras")


@dataclass
class Configuration:
    """What the program has set through the backend."""

    data_format: Cell[Value] = field(
        default_factory=partial(Cell[Value], Const("channels_last"), join)
    )
    floatx: Cell[Value] = field(default_factory=partial(Cell[Value], Const("float32"), join))
    policy: Cell[Value] = field(default_factory=partial(Cell[Value], NONE, join))
    """The name of the global dtype policy."""


def in_packages(*names: str) -> list[str]:
    return [f"{package}.{name}" for package in PACKAGES for name in names]


def is_keras_3(rt: Runtime, package: str) -> bool:
    may_be = rt.env.may_have(Behaviour.IS_KERAS_3) and not _is_tf_keras(rt, package)
    return may_be and rt.has(Behaviour.IS_KERAS_3)


def need_keras_2(rt: Runtime, package: str, api: str, refusal: Rejection | None = None) -> None:
    """The program uses what Keras 3 has removed, or saves in a way that it refuses."""
    if not _is_tf_keras(rt, package):
        rt.rule_out(Behaviour.IS_KERAS_3, api, refusal)


def _is_tf_keras(rt: Runtime, package: str) -> bool:
    """Whether it is the Keras 2 that is kept beside Keras 3."""
    return package == "tf_keras" or (package == "tf.keras" and is_legacy_keras(rt))


def is_multi_backend(rt: Runtime, package: str) -> bool:
    """Whether it is Keras 2.3 or earlier. From 2.4 on, `keras` is `tf.keras`."""
    return package == "keras" and not rt.has(Behaviour.KERAS_IS_TF_KERAS)


def builds_graph(rt: Runtime, package: str) -> bool:
    """Whether layers add to a TF1 graph, where every scope and variable gets a unique name."""
    return not is_keras_3(rt, package) and not eager.is_eager(rt)
