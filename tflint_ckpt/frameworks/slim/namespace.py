"""The names that slim gathers from the rest of `tf.contrib`, and the private paths to them."""

from tflint_ckpt.frameworks.slim import arg_scope, layers, repetition, variables
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Args, Kwargs, Unknown, Value

_SLIM, _LAYERS, _FRAMEWORK = "tf.contrib.slim", "tf.contrib.layers", "tf.contrib.framework"

models = Models(_SLIM)
models.alias(_SLIM, "tf_slim")

_GATHERED = (
    *(name for file in (arg_scope, layers, repetition, variables) for name in file.models.values),
    *(
        f"{_LAYERS}.{name}"
        for name in """
        apply_regularization l1_l2_regularizer l1_regularizer l2_regularizer sum_regularizer
        optimize_loss utils variance_scaling_initializer xavier_initializer
        xavier_initializer_conv2d
        """.split()  # noqa: SIM905
    ),
    *(
        f"{_FRAMEWORK}.{name}"
        for name in """
        assign_from_checkpoint assign_from_checkpoint_fn assign_from_values assign_from_values_fn
        checkpoint_utils create_global_step get_global_step get_or_create_global_step
        init_from_checkpoint list_variables load_checkpoint load_variable
        """.split()  # noqa: SIM905
    ),
)
for _name in _GATHERED:
    models.alias(_name, f"{_SLIM}.{_name.rpartition('.')[2]}")

# A private package stands for the public one, so a path of any depth through them ends there.
for _package, _private in {
    _SLIM: ("python", "slim", "data"),
    _LAYERS: ("python", "layers", "initializers", "regularizers", "normalization", "encoders"),
    _FRAMEWORK: ("python", "ops", "framework", "variables", "checkpoint_utils"),
}.items():
    models.alias(_package, *(f"{_package}.{name}" for name in _private))
models.alias(_LAYERS, *(f"{_SLIM}.{name}" for name in ("layers", "initializers", "regularizers")))
models.alias(_FRAMEWORK, f"{_SLIM}.variables", f"{_SLIM}.ops")
# Star imports leak these modules into slim, and programs have come to use them.
for _name in ("variable_scope", "init_ops", "array_ops", "math_ops", "control_flow_ops", "nn"):
    models.alias(f"tf.python.ops.{_name}", f"{_SLIM}.{_name}")
models.alias("tf.contrib.losses", f"{_SLIM}.losses")
models.alias("tf.contrib.metrics", f"{_SLIM}.metrics")
models.alias("tf.nest", f"{_FRAMEWORK}.nest")


@models.fallback(
    *("data_decoder", "data_provider", "dataset", "dataset_data_provider", "parallel_reader"),
    *("prefetch_queue", "queues", "tfexample_decoder", "model_analyzer", "summaries"),
)
def call_helper(rt: Runtime, name: str, args: Args, kwargs: Kwargs) -> Value:
    """Input pipelines and summaries, which make no variables."""
    return Unknown(exists=True)
