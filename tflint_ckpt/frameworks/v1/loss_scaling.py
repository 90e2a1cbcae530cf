"""Mixed precision in graphs. A dynamic loss scale is saved, and updates run inside a `tf.cond`."""

from tflint_ckpt.core.inventory import Role
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.variables import VariableSpec, new_variable
from tflint_ckpt.frameworks.v1.optimizers import OptimizerWrapper
from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Const, Value

models = Models("tf")
_DYNAMIC = Const("dynamic")


def _scalars(rt: Runtime, **dtypes: str) -> None:
    for name, dtype in dtypes.items():
        new_variable(
            rt, Name(name), VariableSpec(shape=(), dtype=dtype, trainable=False, role=Role.SLOT)
        )


class LossScaleOptimizer(OptimizerWrapper):
    def __init__(self, inner: Value, conditions: int) -> None:
        super().__init__(inner)
        self.conditions = conditions
        """How many times it calls `tf.cond`. The last of them holds the update."""

    @method()
    def apply_gradients(
        self, rt: Runtime, grads_and_vars: Value, global_step: Value = NONE, name: Value = NONE
    ) -> Value:
        graph = default_graph(rt)
        for _ in range(self.conditions - 1):
            graph.unique(rt, Name("cond"))
        # Many library functions call `tf.cond` unseen, and so shift the number.
        with graph.naming(rt, Name("cond", certain=False)):
            return super().apply_gradients(rt, grads_and_vars, global_step, name)


@models.function(
    *(
        f"{module}.{name}"
        for module in ("train.experimental", "mixed_precision")
        for name in ("MixedPrecisionLossScaleOptimizer", "enable_mixed_precision_graph_rewrite")
    )
)
def scaled(rt: Runtime, opt: Value, loss_scale: Value = _DYNAMIC) -> Value:
    if "tf.train.Optimizer" not in (opt.unwrap().types or ()) or not isinstance(loss_scale, Const):
        rt.gap("the loss scale of this optimizer is not modelled")
    elif loss_scale.value == "dynamic":
        _scalars(rt, current_loss_scale="float32", good_steps="int64")
        return LossScaleOptimizer(opt, conditions=2)
    return opt


@models.function("train.experimental.disable_mixed_precision_graph_rewrite")
@models.function("contrib.mixed_precision.FixedLossScaleManager", ignores="*args **kwargs")
def stateless(rt: Runtime) -> Value:
    return Native()


@models.function(
    "contrib.mixed_precision.ExponentialUpdateLossScaleManager", ignores="*args **kwargs"
)
def dynamic_manager(rt: Runtime) -> Value:
    _scalars(rt, loss_scale="float32", good_steps="int32", bad_steps="int32")
    return Native()


@models.function("contrib.mixed_precision.LossScaleOptimizer")
def managed(rt: Runtime, opt: Value, loss_scale_manager: Value) -> Value:
    return LossScaleOptimizer(opt, conditions=1)
