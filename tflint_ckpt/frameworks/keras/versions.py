"""Which Keras a package name stands for, and what the program has configured in it."""

from dataclasses import dataclass, field
from functools import partial

from tflint_ckpt.core.target import OLDEST
from tflint_ckpt.frameworks.base import eager
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Const, Value, join
from tflint_ckpt.libraries.stdlib.os_ import environ

PACKAGES = ("tf.keras", "keras", "tf_keras")

_SWITCH = "TF_USE_LEGACY_KERAS"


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
    return rt.at_least((2, 16))


def need_keras_2(rt: Runtime, package: str, api: str) -> None:
    """The program uses what Keras 3 has removed."""
    if is_keras_3(rt, package):
        rt.require(OLDEST, (2, 15), api)


def _wants_legacy(rt: Runtime) -> bool:
    assigned = environ(rt).assigned.own(_SWITCH)
    text = assigned.text(rt) if assigned else dict(rt.command.env).get(_SWITCH)
    return text in ("1", "true", "True")


def is_multi_backend(rt: Runtime, package: str) -> bool | None:
    """Whether it is Keras 2.3 or earlier. From 2.4 on, `keras` is `tf.keras`."""
    if package != "keras" or rt.at_least((2, 2)):
        return False
    return True if rt.target.high < (2, 0) else None


def builds_graph(rt: Runtime, package: str) -> bool:
    """Whether layers add to a TF1 graph, where every scope and variable gets a unique name."""
    return not is_keras_3(rt, package) and not eager.is_eager(rt)
