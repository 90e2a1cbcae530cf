"""`tf.contrib.losses`, which collects its losses where `tf.losses` does."""

from tflint_ckpt.frameworks.base.collections import LOSSES
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.tensors import as_tensor, tensor
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value

models = Models("tf.contrib.losses")

for _name in ("add_loss", "get_losses", "get_regularization_losses", "get_total_loss"):
    models.alias(f"tf.losses.{_name}", f"{models.prefix}.{_name}")


@models.function(
    *("absolute_difference", "cosine_distance", "log_loss", "mean_squared_error"),
    *("mean_pairwise_squared_error", "sigmoid_cross_entropy", "softmax_cross_entropy"),
    "sparse_softmax_cross_entropy",
)
def loss(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
    inputs = (*args, *kwargs.values())
    result = tensor(rt, (), as_tensor(rt, args[0]).dtype if args else None, inputs)
    default_graph(rt).collect(rt, [LOSSES], result)
    return result
