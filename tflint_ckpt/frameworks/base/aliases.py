"""The many spellings of TensorFlow's modules, and what using them says about its version."""

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.frameworks.base.eager import Eager
from tflint_ckpt.frameworks.base.imports import LazyKeras, has_lazy_keras
from tflint_ckpt.frameworks.base.surface.releases import Roots
from tflint_ckpt.interpreter.registry import External, Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value

models = Models()

_REMOVED_IN_2 = frozenset(
    """
    app assign contrib flags get_collection get_default_graph get_variable gfile global_variables
    global_variables_initializer InteractiveSession layers logging placeholder random_normal
    reset_default_graph Session trainable_variables truncated_normal variable_scope
    """.split()  # noqa: SIM905
)


class Root(External):
    """`import tensorflow`, whose members differ by version, unlike those of `compat.v1`."""

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name not in ("compat", "keras", "__version__"):
            rt.state(Roots).note("tf")
        if name in _REMOVED_IN_2:
            if rt.env.may_have(Behaviour.DROPS_V1_API) or rt.env.refusals:
                rt.rule_out(Behaviour.DROPS_V1_API, f"tf.{name}")
        elif name == "compat":
            rt.require(Behaviour.HAS_COMPAT_V1, "tf.compat")
        elif name in ("Module", "function"):
            rt.state(Eager).likely = True
        elif name == "keras" and has_lazy_keras(rt):
            return LazyKeras("tf.keras", modelled=True)
        return super().attribute(rt, name)


class CompatV1(External):
    """Its `keras` has the same names as `tf.keras`, but some of TensorFlow 1's defaults."""

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        rt.state(Roots).note("compat.v1")
        if name == "keras":
            rt.state(Eager).has_v1_keras = True
        return super().attribute(rt, name)


models.define(Root("tf", modelled=True), "tensorflow")
models.define(CompatV1("tf", modelled=True), "tf.compat.v1")
models.alias("tf", "tf.compat.v2")

models.alias("absl.flags", "tf.flags", "tf.app.flags", "tf.python.platform.flags")
models.alias("absl.app.run", "tf.app.run")
models.alias("tf.app", "tf.python.platform.app")
models.alias("logging", "tf.logging", "tf.python.platform.tf_logging")
models.alias("tf.gfile", "tf.io.gfile", "tf.python.platform.gfile")
for _target, _names in {
    "builtins.open": ("GFile", "Open", "FastGFile"),
    "os.path.exists": ("Exists", "exists"),
    "os.path.isdir": ("IsDirectory", "isdir"),
    "os.listdir": ("ListDirectory", "listdir"),
    "os.makedirs": ("MakeDirs", "makedirs", "MkDir", "mkdir"),
    "shutil.copy": ("Copy", "copy"),
    "os.rename": ("Rename", "rename"),
    "shutil.rmtree": ("Remove", "remove", "DeleteRecursively", "rmtree"),
    "glob.glob": ("Glob", "glob"),
}.items():
    models.alias(_target, *(f"tf.gfile.{name}" for name in _names))

# Research code often imports from TensorFlow's private modules.
for _target, _names in {
    "tf": (
        *("framework.ops", "framework.dtypes", "framework.constant_op", "framework.tensor_shape"),
        *("ops.array_ops", "ops.math_ops", "ops.clip_ops", "ops.control_flow_ops", "ops.init_ops"),
        *("ops.random_ops", "ops.state_ops", "ops.variable_scope", "ops.variables", "ops.template"),
        *("ops.functional_ops", "ops.tensor_array_ops", "ops.gradients", "client.session"),
        *("ops.io_ops", "ops.string_ops", "ops.parsing_ops", "ops.linalg_ops", "ops.check_ops"),
        *("ops.logging_ops", "ops.sparse_ops", "ops.data_flow_ops", "ops.script_ops"),
    ),
    "tf.nn": ("ops.nn", "ops.nn_ops", "ops.nn_impl", "ops.embedding_ops", "ops.rnn"),
    "tf.nn.rnn_cell": ("ops.rnn_cell", "ops.rnn_cell_impl"),
    "tf.train": (
        *("training.saver", "training.optimizer", "training.moving_averages", "training.training"),
        *("training.training_util", "training.checkpoint_utils", "pywrap_tensorflow"),
    ),
    "tf.layers": ("layers.core", "layers.base", "layers.convolutional", "layers.normalization"),
    "tf.keras": ("keras",),
    "tf.saved_model": ("saved_model",),
    "tf.nest": ("util.nest",),
}.items():
    models.alias(_target, *(f"tf.python.{name}" for name in _names))
models.alias("tf.train", "tf.pywrap_tensorflow")
