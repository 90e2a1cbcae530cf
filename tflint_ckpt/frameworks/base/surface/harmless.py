"""The arguments, members and functions that change no checkpoint, and so need no model.

All are patterns. Whatever else a model leaves out makes its result unknown.
"""

from fnmatch import fnmatchcase
from functools import cache

_BATCHES = """
    batch_size steps max_q*_size workers use_multiprocessing *_weight return_dict reset_metrics
    val_samples pickle_safe
"""

_ARGUMENTS = {
    "*": """
        _sentinel seed description step verbose validate_* verify_shape colocate_* caching_device
        use_locking layout bad_indices_policy example_names
    """,
    "keras.*.compile": """
        loss_weights weighted_metrics sample_weight_mode target_tensors steps_per_execution
        jit_compile pss_evaluation_shards experimental_run_tf_function options run_metadata
    """,
    "keras.*.fit*": """
        validation_* shuffle *_weight initial_epoch steps_per_epoch max_q*_size workers
        use_multiprocessing samples_per_epoch pickle_safe batch_size
    """,
    "keras.layers.Random*": "value_range",
    "keras.metrics.*": "from_* ignore_class sparse_y_* label_weights axis",
    "keras.optimizers.*": """
        *clip* *decay* beta* rho epsilon* nesterov ema_* jit_compile loss_scale_factor mesh name
        initial_accumulator_value l?_* learning_rate_power relative_step is_legacy_optimizer
    """,
    "keras.backend.get_session": "op_input_list",
    "keras.*.evaluate*": _BATCHES,
    "keras.*.predict*": _BATCHES,
    "keras.*_on_batch": _BATCHES,
    "tf.*Optimizer*": """
        decay_var_list skip_gradients_aggregation aggregation_method gate_gradients grad_loss
        learning_rate* beta* *epsilon rho *decay momentum use_nesterov eeta skip_list
        initial_*_value l?_* replicas_to_aggregate total_num_replicas
    """,
    "tf.TensorArray": "element_shape infer_shape tensor_array_name",
    "tf.*.as_string": "*",
    "tf.as_string": "*",
    "tf.*_loss": "*",
    "tf.contrib.framework.*_variable": "use_resource",
    "tf.data.*": "name",
    "tf.image.encode_jpeg": "*",
    "tf.summary.*": "*",
    "tf.while_loop": "maximum_iterations",
    "*.resize*": "antialias half_pixel_centers *_to_aspect_ratio fill_*",
    "*.pad": "constant_values mode",
    "*transpose": "conjugate",
    "*.embedding_lookup*": "allow_fast_lookup combiner max_norm",
    "*.fused_batch_norm": "exponential_avg_factor",
    "*.reverse_sequence": "batch_dim seq_dim",
    "*.conv?d_transpose": "dilations",
    "keras.layers.*.build": "initial_state_shape",
    "*.decode_csv": "na_value",
    "*.stateless_*": "alg",
}
"""By the recorded name of the function. A model's own `ignores` adds to these."""

_STATELESS = """
    tf.Tensor tf.Operation tf.TensorShape tf.TensorSpec tf.TensorArray tf.DType tf.GradientTape
    tf.QueueBase tf.ReaderBase tf.data.* tf.contrib.training.HParams tf.train.SessionRunHook
    tf.train.NewCheckpointReader tf.estimator.WarmStartSettings keras.callbacks.* keras.losses.*
    keras.initializers.* keras.preprocessing.* keras.utils.Sequence keras.mixed_precision.Policy
    keras.optimizers.schedules.*
"""
"""The classes of which every member is harmless."""

_LAYER = """
    get_* compute_mask compute_output_signature count_params assert_* reset_* activity_regularizer
    input_spec supports_masking stateful states transform_* convolution_op _flatten_* _keras_*
    _*bound_nodes *_initializer *_regularizer *_constraint
"""

_MEMBERS = {
    "*": "get_config __*__ _assert_* _check_* _validate_*",
    "keras.layers.Layer": _LAYER,
    "tf.layers.Layer": _LAYER,
    "tf.nn.rnn_cell.RNNCell": _LAYER,
    "keras.metrics.Metric": f"{_LAYER} interpolate_pr_auc merge_state stateless_*",
    "keras.Model": """
        *steps_per_execution distribute_reduction_method jit_compile run_eagerly make_test_function
        make_train_function _make_test_function quantization_summary save_spec to_yaml loss
        _estimator_type
    """,
    "keras.optimizers.Optimizer": """
        aggregate_gradients compute_gradients get_gradients get_slot* scale_loss _get_hyper
        _serialize_hyperparameter get_*scaled_*
    """,
    "tf.train.Optimizer": """
        compute_lr get_chief_queue_runner get_init_tokens_op make_session_run_hook _call_if_callable
        _valid_dtypes
    """,
    "tf.Graph": """
        as_graph_* get_all_collection_keys get_operations gradient_override_map is_* op_def_for_type
        seed switch_to_thread_local
    """,
    "tf.Session": "list_devices",
    "tf.Variable": "gather_nd sparse_read to_proto _ref _keras_* _uses_learning_phase",
    "tf.VariableScope": "set_caching_device set_initializer",
    "tf.train.Saver": "export_meta_graph recover_last_checkpoints set_last_checkpoints*",
    "tf.train.Supervisor": "Loop RequestStop ShouldStop Start* Stop* SummaryComputed WaitForStop",
    "tf.estimator.Estimator": "eval_dir get_variable_*",
    "tf.distribute.Strategy": """
        colocate_vars_with experimental_distribute_* experimental_local_results gather group unwrap
        *make_*_dataset make_*_iterator update_config_proto
    """,
    "tf.contrib.seq2seq.*": "finalize initial_alignments initial_state",
}
"""By the recorded name of a class or of its base: methods to call, and attributes to assign."""

_SETTERS = "set_* enable_* disable_* reset_* clear_* add_* register_* import_* *_scope"
"""How TensorFlow names the functions that change its state."""

_FUNCTIONS = """
    tf.config.* tf.debugging.* tf.summary.* tf.contrib.summary.* tf.random.* tf.autograph.*
    tf.profiler.* tf.sets.* tf.math.* tf.linalg.* tf.xla.* tf.python.util.* tf.python.debug.*
    tf.python.platform.* tf.contrib.slim.summaries.* *.set_random_seed *.set_epsilon *.set_max_*
    *able_interactive_logging *able_traceback_filtering *able_flash_attention *able_control_flow_v2
    *able_tensor_equality *able_v2_tensorshape *able_resource_variables *.learning_phase_scope
    *.add_check_numerics_ops *.add_queue_runner *.register_tensor_conversion_function
"""
"""Those of them whose state no checkpoint depends on."""


def _matches(name: str, patterns: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns.split())


def _is_listed(table: dict[str, str], owner: str, name: str) -> bool:
    return any(fnmatchcase(owner, key) and _matches(name, names) for key, names in table.items())


def is_harmless_argument(function: str, parameter: str) -> bool:
    return _is_listed(_ARGUMENTS, function, parameter)


@cache
def is_stateless(class_name: str) -> bool:
    return _matches(class_name, _STATELESS)


@cache
def is_harmless_member(class_name: str, member: str) -> bool:
    return is_stateless(class_name) or _is_listed(_MEMBERS, class_name, member)


@cache
def changes_state(function: str) -> bool:
    return _matches(function.rpartition(".")[2], _SETTERS) and not _matches(function, _FUNCTIONS)
