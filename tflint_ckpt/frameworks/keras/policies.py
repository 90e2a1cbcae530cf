"""Dtype policies, of which only the dtype of variables reaches a checkpoint."""

from tflint_ckpt.frameworks.base.dtypes import as_dtype
from tflint_ckpt.frameworks.keras.versions import Configuration, in_packages
from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Essence, Value, is_none

models = Models()


@models.cls(
    *in_packages("mixed_precision.Policy", "mixed_precision.DTypePolicy", "DTypePolicy"),
    *in_packages("dtype_policies.DTypePolicy"),
)
class Policy(Native):
    types = ("tf.keras.mixed_precision.Policy",)

    @method("__init__", ignores="*args **kwargs")
    def configure(self, rt: Runtime, name: Value) -> None:
        self.attributes["name"] = name

    def essence(self, rt: Runtime) -> Essence:
        return self.attributes.parts()


def variable_dtype(rt: Runtime, policy: Value) -> str | None:
    name = rt.getattr(policy, "name") if isinstance(policy, Policy) else policy
    return "float32" if name.text(rt).startswith("mixed_") else as_dtype(name)


@models.function(
    *in_packages("mixed_precision.set_global_policy", "mixed_precision.set_policy"),
    *in_packages("mixed_precision.set_dtype_policy", "config.set_dtype_policy"),
)
def set_global_policy(rt: Runtime, policy: Value) -> None:
    rt.state(Configuration).policy.set(rt.heap, policy)


@models.function(*in_packages("mixed_precision.global_policy", "config.dtype_policy"))
def global_policy(rt: Runtime) -> Value:
    configuration = rt.state(Configuration)
    chosen = configuration.policy.get()
    if isinstance(chosen, Policy):
        return chosen
    policy = Policy()
    policy.configure(rt, configuration.floatx.get() if is_none(chosen) else chosen)
    return policy


def global_settings(rt: Runtime) -> Essence:
    """What a layer without a model may read from the backend. Empty for the defaults."""
    configuration = rt.state(Configuration)
    layout, floatx = configuration.data_format.get(), configuration.floatx.get()
    policy = configuration.policy.get()
    dtype = variable_dtype(rt, floatx if is_none(policy) else policy)
    if (layout.text(rt), floatx.text(rt), dtype) == ("channels_last", "float32", "float32"):
        return ()
    return layout, floatx, dtype or policy


for _module in in_packages("mixed_precision"):
    models.alias(_module, f"{_module}.experimental")
