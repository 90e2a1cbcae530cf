"""Which Keras a package name stands for, and what the program has configured in it."""

from dataclasses import dataclass, field
from functools import partial

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.environment import LEGACY_KERAS, asks_for_legacy_keras
from tflint_ckpt.frameworks.base import eager
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Const, Value, join
from tflint_ckpt.libraries.stdlib.os_ import environ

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
    if package == "tf_keras" or (package == "tf.keras" and _wants_legacy(rt)):
        return False
    return rt.has(Behaviour.IS_KERAS_3)


def need_keras_2(rt: Runtime, package: str, api: str) -> None:
    """The program uses what Keras 3 has removed."""
    if is_keras_3(rt, package):
        rt.rule_out(Behaviour.IS_KERAS_3, api)


def _wants_legacy(rt: Runtime) -> bool:
    assigned = environ(rt).assigned.own(LEGACY_KERAS)
    return asks_for_legacy_keras(assigned.text(rt)) if assigned else rt.env.legacy_keras


def is_multi_backend(rt: Runtime, package: str) -> bool | None:
    """Whether it is Keras 2.3 or earlier. From 2.4 on, `keras` is `tf.keras`."""
    if package != "keras" or rt.has(Behaviour.KERAS_IS_TF_KERAS):
        return False
    return None if rt.env.may_have(Behaviour.DROPS_V1_API) else True


def builds_graph(rt: Runtime, package: str) -> bool:
    """Whether layers add to a TF1 graph, where every scope and variable gets a unique name."""
    return not is_keras_3(rt, package) and not eager.is_eager(rt)
