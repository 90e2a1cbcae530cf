"""The optimizer that Keras 3 wraps around another under the policy `mixed_float16`."""

from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.keras.optimizers import KerasOptimizer
from tflint_ckpt.frameworks.layers.building import unless_built
from tflint_ckpt.interpreter.native import method
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import TRUE, Elements, Value


class LossScaler(KerasOptimizer):
    def __init__(self, rt: Runtime, inner: KerasOptimizer) -> None:
        super().__init__(inner.package, inner.class_name)
        self.label, self._inner = Name("loss_scale_optimizer"), inner
        self.configure(rt)
        self.arguments = inner.arguments
        self.set_attribute(rt, "inner_optimizer", inner.owner)

    def variable_list(self) -> Elements:
        return super().variable_list().concat(self._inner.variable_list())

    @method("build")
    def build(self, rt: Runtime, var_list: Value) -> None:
        def make() -> None:
            for name, dtype in (("step_counter", "int64"), ("dynamic_scale", "float32")):
                self.set_attribute(rt, name, self._listed(rt, name, (), dtype))
            rt.invoke(self._inner.owner, "build", var_list)
            self.set_attribute(rt, "built", TRUE)

        unless_built(rt, self, make)
