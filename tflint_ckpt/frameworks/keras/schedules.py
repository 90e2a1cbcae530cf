"""Schedules of the learning rate, for which an optimizer keeps no variable."""

from functools import partial

from tflint_ckpt.frameworks.keras.versions import PACKAGES
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Unknown, Value

models = Models()

SCHEDULE = "tf.keras.optimizers.schedules.LearningRateSchedule"


def is_schedule(rate: Value) -> bool | None:
    if isinstance(rate, Unknown):
        return None if rate.library else False
    return SCHEDULE in (rate.types or ()) or isinstance(rate, Function | Bound)


class Schedule(Native):
    types = (SCHEDULE,)

    @method("__init__", "__call__", "get_config", ignores="*args **kwargs")
    def ignore(self, rt: Runtime) -> Value:
        return Unknown(exists=True)


_SCHEDULES = """
    LearningRateSchedule CosineDecay CosineDecayRestarts ExponentialDecay InverseTimeDecay
    PiecewiseConstantDecay PolynomialDecay
""".split()  # noqa: SIM905

for _package in PACKAGES:
    _module = f"{_package}.optimizers"
    for _name in _SCHEDULES:
        _spellings = (f"{_module}.schedules.{_name}", f"{_package}.experimental.{_name}")
        models.cls(*_spellings)(partial(Schedule))
