"""Models of TensorFlow and its libraries: naming, shapes, saving and restoring.

Every spelling of TensorFlow's root resolves to `tf`, so a model is registered once.
"""


def _files(*names: str) -> tuple[str, ...]:
    return tuple(f"{__name__}.{name}" for name in names)


_ROOTS = _files("base.roots")
_KERAS = (
    "keras.ops",
    "keras.data",
    "keras.applications.functions",
    "keras.layers",
    "keras.recurrent",
    "keras.attention",
    "keras.vocabularies",
    "keras.models",
    "keras.inputs",
    "keras.sequential",
    "keras.variables",
    "keras.policies",
    "keras.cloning",
    "keras.training",
    "keras.optimizers",
    "keras.metrics",
    "keras.callbacks",
    *(f"keras.saving.{name}" for name in ("weights", "whole", "custom_objects", "callbacks")),
    "keras.trackable",
    "keras.backend",
)

INDEX: dict[str, tuple[str, ...]] = {
    "tensorflow": _ROOTS,
    "keras": _files(*_KERAS),
    "tf_keras": _files(*_KERAS),
    "tensorflow_addons": _files("keras.addons"),
    "tf_slim": _files("slim.namespace"),
    "tf": _files(
        "base.roots",
        "base.unmodelled",
        "base.dtypes",
        "v1.hparams",
        "base.nest",
        "base.tensor_shapes",
        *("ops.arithmetic", "ops.control", "ops.data", "ops.images", "ops.initializers"),
        *("ops.inputs", "ops.layout", "ops.losses", "ops.monitoring", "ops.nn", "ops.sources"),
        "ops.lookups",
        "ops.signals",
        "ops.tensor_arrays",
        "ops.distributions",
        "base.graph",
        "base.collections",
        "base.scopes",
        "base.variables",
        "v1.sharing",
        "v1.session",
        "base.gradients",
        "v1.optimizers",
        "v1.loss_scaling",
        "v1.averages",
        "v1.readers",
        "v1.saver",
        "v1.warm_start",
        "v1.exports",
        "v1.managed",
        "v1.estimator",
        "slim.training",
        "v1.mnist",
        *("base.eager", "objects.module", "objects.checkpoint", "objects.functions"),
        "objects.saved_model",
        "v1.layers",
        *("slim.arg_scope", "slim.variables", "slim.outputs", "slim.layers", "slim.repetition"),
        *("slim.losses", "slim.namespace"),
        *("slim.nets.inception", "slim.nets.resnet", "slim.nets.sequential"),
        *("v1.rnn.cells", "v1.rnn.loops", "v1.rnn.seq2seq", "v1.rnn.attention"),
        *("v1.rnn.tagging", "v1.rnn.legacy", "v1.rnn.projections", "v1.rnn.wrappers"),
        *("v1.rnn.fused", "v1.rnn.convolutional"),
        *_KERAS,
    ),
}
"""For each top-level package, the files whose `models` cover it."""
