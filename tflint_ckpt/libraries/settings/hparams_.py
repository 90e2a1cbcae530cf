"""TensorBoard's hyperparameters, from whose domains a program takes its sizes."""

from tflint_ckpt.interpreter.native import Native, attribute, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Essence, Unknown, Value

models = Models("tensorboard.plugins.hparams.api")


class _Described(Native):
    def essence(self, rt: Runtime) -> Essence:
        return self.attributes.parts()

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return self.member(rt, name) or Unknown(member=name)


@models.cls("HParam")
class HParam(_Described):
    types = ("tensorboard.plugins.hparams.api.HParam",)

    @method("__init__", ignores="display_name description")
    def declare(self, rt: Runtime, name: Value, domain: Value = NONE) -> None:
        self.attributes.update(name=name, domain=domain)


@models.cls("Discrete")
class Discrete(_Described):
    types = ("tensorboard.plugins.hparams.api.Discrete",)

    @method("__init__", ignores="dtype")
    def declare(self, rt: Runtime, values: Value) -> None:
        self.attributes.update(_values=rt.library.call(rt, "builtins.sorted", values))

    @attribute("values")
    def listed(self, rt: Runtime) -> Value:
        return rt.library.call(rt, "builtins.list", rt.getattr(self, "_values"))


@models.cls("IntInterval", "RealInterval")
class Interval(_Described):
    types = ("tensorboard.plugins.hparams.api.Domain",)

    @method("__init__")
    def declare(self, rt: Runtime, min_value: Value = NONE, max_value: Value = NONE) -> None:
        self.attributes.update(min_value=min_value, max_value=max_value)
