"""Calls into TensorFlow that have no model of their own."""

from functools import cache

from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.surface.harmless import changes_state
from tflint_ckpt.frameworks.base.tensors import tensor
from tflint_ckpt.interpreter.functions import follow_callbacks
from tflint_ckpt.interpreter.overwrites import note_call
from tflint_ckpt.interpreter.registry import External, Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Args, Const, Kwargs, Making, Unknown, Value, opaque

models = Models("tf")

_MAY_CREATE = (
    *("Variable", "get_variable", "variable_scope", "variable_creator_scope", "make_template"),
    *("import_graph_def", "create_partitioned_variables", "Module"),
    *("function", "wrap_function", "contrib", "layers", "keras", "estimator", "feature_column"),
    *("python", "saved_model", "distribute", "tpu", "mixed_precision", "experimental", "lookup"),
    *("optimizers", "train", "nn.rnn_cell", "nn.dynamic_rnn", "nn.static_rnn", "nn.raw_rnn"),
    *("nn.bidirectional_dynamic_rnn", "nn.static_bidirectional_rnn", "nn.static_state_saving_rnn"),
)
"""Everything else only adds ops, or does not touch the graph at all."""

_NEVER_CREATE = (
    *("contrib.data", "contrib.image", "contrib.distributions", "contrib.signal", "contrib.util"),
    *("contrib.metrics", "contrib.losses", "contrib.summary", "contrib.tensorboard"),
    *("contrib.framework.audio_ops", "python.ops.gen_audio_ops", "contrib.ffmpeg"),
    *("contrib.learn.datasets", "contrib.learn.preprocessing", "contrib.cluster_resolver"),
    "contrib.lookup",
    *("train.queue_runner", "train.SaverDef", "train.CheckpointOptions", "saved_model.SaveOptions"),
    *("distribute.cluster_resolver", "distribute.ReduceOp", "experimental.numpy"),
    *("distribute.HierarchicalCopyAllReduce", "distribute.NcclAllReduce"),
    *("distribute.ReductionToOneDevice", "tpu.experimental.initialize_tpu_system"),
    *("keras.datasets", "keras.preprocessing", "keras.utils", "keras.initializers", "keras.losses"),
    *("keras.regularizers", "keras.constraints", "keras.activations", "estimator.export"),
    *("python.client", "python.debug", "python.util", "python.framework", "python.lib"),
    *("python.platform", "saved_model.utils", "saved_model.signature_def_utils"),
)
_GIVE_FUNCTIONS = (
    *("backend.function", "keras.activations", "keras.constraints", "keras.initializers"),
    *("keras.losses", "keras.regularizers"),
)
"""What these return is no layer, and a call of it changes none."""
_HARMLESS_ENDINGS = (
    *("_initializer", "_regularizer", "_decay", "_decay_restarts", "_constant", "_producer"),
    *("Hook", "Def", "Spec", "Config", "Example", "Feature", "Features", "List", "Lists"),
    *("Coordinator", "QueueRunner", "_queue_runner", "_queue_runners", "Server", "_setter"),
    *("batch", "batch_join", "write_graph", "SummaryWriter", "summary_iterator", "Exporter"),
    *("bucket", "bucket_by_sequence_length", "SecondOrStepTimer"),
    *("export_meta_graph", "match_filenames_once", "limit_epochs", "update_checkpoint_state"),
)
_SAVED_ENDINGS = (
    *("MutableHashTable", "DenseHashTable", "CheckpointInputPipelineHook"),
    "make_saveable_from_iterator",
)
"""What a Saver covers although it is no variable."""


@cache
def _is_below(name: str, modules: tuple[str, ...]) -> bool:
    return any(name == module or name.startswith(f"{module}.") for module in modules)


@models.fallback()
def call_unmodelled(rt: Runtime, name: str, args: Args, kwargs: Kwargs) -> Value:
    short = name.removeprefix("tf.")
    harmless = _is_below(short, _NEVER_CREATE) or short.endswith(_HARMLESS_ENDINGS)
    harmless = harmless and not short.endswith(_SAVED_ENDINGS)
    if changes_state(name):
        with rt.findings.reaching(None):
            return rt.call_unknown(External(name), args, kwargs)
    if _is_below(short, _MAY_CREATE) and not harmless:
        return rt.call_unknown(External(name), args, kwargs)
    if isinstance(label := kwargs.get("name"), Const) and isinstance(label.value, str):
        default_graph(rt).unique(rt, Name.of(rt, label))
    note_call(rt, name, args, kwargs, is_foreign=False)
    follow_callbacks(rt, name, (*args, *kwargs.values()))
    result = opaque(*args, *kwargs.values())
    # It may be a tensor or any other object, and a gradient may or may not pass through it.
    sources = (tensor(rt, None, None, result.sources),) if result.sources else ()
    unknown = Unknown(result.origins, sources=sources, exists=True)
    if _is_below(short, _GIVE_FUNCTIONS):
        unknown.made_by = Making(External(name), frozenset(kwargs))
    return unknown


@models.function()
def load_op_library(rt: Runtime, library_filename: Value) -> Value:
    """Compiled ops create no variable."""
    return External("tf.raw_ops", modelled=True)
