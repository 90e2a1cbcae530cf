"""The training and evaluation loops of slim and `tf.contrib`."""

from tflint_ckpt.core.inventory import Role
from tflint_ckpt.frameworks.base.checkpoints import newest_in
from tflint_ckpt.frameworks.base.collections import get_collection
from tflint_ckpt.frameworks.base.graph import graph_or_default
from tflint_ckpt.frameworks.base.scopes import enter_scope
from tflint_ckpt.frameworks.base.tensors import Tensor, tensor
from tflint_ckpt.frameworks.base.variables import VariableSpec
from tflint_ckpt.frameworks.layers.building import apply_optional
from tflint_ckpt.frameworks.v1.get_variable import get_global_step, shared_variable
from tflint_ckpt.frameworks.v1.get_variable import global_step as get_or_create_step
from tflint_ckpt.frameworks.v1.managed_sessions import ManagedSession, Scaffold, Startup, save_into
from tflint_ckpt.frameworks.v1.saver import Saver, default_saver
from tflint_ckpt.frameworks.v1.session import Session, run
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Const, Unknown, Value, is_none

models = Models("tf.contrib")

_USUAL_STEP = Const(0)
_OPTIMIZERS = {
    "SGD": "GradientDescent",
    **{name: name for name in ("Adagrad", "Adam", "Ftrl", "Momentum", "RMSProp")},
}


@models.function(
    "slim.learning.create_train_op",
    "training.create_train_op",
    ignores="*_gradients *_multipliers check_numerics clip_gradient_norm aggregation_method",
)
def create_train_op(
    rt: Runtime,
    total_loss: Value,
    optimizer: Value,
    global_step: Value = _USUAL_STEP,
    update_ops: Value = NONE,
    variables_to_train: Value = NONE,
    *,
    transform_grads_fn: Value = NONE,
) -> Value:
    step = get_or_create_step(rt) if global_step is _USUAL_STEP else global_step
    pairs = rt.invoke(optimizer, "compute_gradients", total_loss, variables_to_train)
    pairs = apply_optional(rt, transform_grads_fn, pairs)
    update = rt.invoke(optimizer, "apply_gradients", pairs, global_step=step)
    return _with_updates(rt, update, update_ops)


def _with_updates(rt: Runtime, update: Value, others: Value) -> Value:
    others = get_collection(rt, "update_ops") if is_none(others) else others
    return tensor(rt, (), "float32", needs=[update, others])


@models.function("layers.optimize_loss", ignores="gradient_* summaries increment_global_step")
def optimize_loss(
    rt: Runtime,
    loss: Value,
    global_step: Value,
    learning_rate: Value,
    optimizer: Value,
    *,
    clip_gradients: Value = NONE,
    learning_rate_decay_fn: Value = NONE,
    update_ops: Value = NONE,
    variables: Value = NONE,
    name: Value = NONE,
) -> Value:
    step = get_global_step(rt) if is_none(global_step) else global_step
    with enter_scope(rt, name, "OptimizeLoss"):
        spec = VariableSpec(shape=(), trainable=False, role=Role.SLOT)
        if isinstance(learning_rate, Const) and not is_none(learning_rate):
            shared_variable(rt, "learning_rate", spec)
        elif isinstance(learning_rate, Unknown):
            rt.when(learning_rate, lambda: shared_variable(rt, "learning_rate", spec))
        if not is_none(learning_rate) and not is_none(learning_rate_decay_fn):
            rt.call(learning_rate_decay_fn, Tensor((), "float32"), step)
        if isinstance(optimizer, Const):
            known = f"tf.train.{_OPTIMIZERS.get(optimizer.value, '')}Optimizer"
            optimizer = rt.library.resolve(rt, known).tagged(optimizer.origins)
        if "tf.train.Optimizer" not in (optimizer.types or ()):
            optimizer = rt.call(optimizer, *([] if is_none(learning_rate) else [Tensor((), None)]))
        pairs = rt.invoke(optimizer, "compute_gradients", loss, variables)
        if _is_function(clip_gradients):
            pairs = rt.call(clip_gradients, pairs)
        update = rt.invoke(optimizer, "apply_gradients", pairs, global_step=step)
    return _with_updates(rt, update, update_ops)


def _is_function(clip: Value) -> bool:
    """Otherwise it is a norm, which may come from a setting."""
    if isinstance(clip, Unknown):
        return bool(clip.library or clip.user_code)
    return not isinstance(clip, Const)


_RUNNING = """
    log_every_n_steps master is_chief number_of_steps *_feed_dict ready_op summary_* save_*_secs
    startup_delay_steps sync_optimizer session_config trace_every_n_steps ignore_live_threads
    num_evals eval_interval_secs max_number_of_evaluations timeout*
"""
"""How a loop runs and reports."""


@models.function("slim.learning.train", ignores=_RUNNING)
def train(
    rt: Runtime,
    train_op: Value,
    logdir: Value,
    train_step_fn: Value = NONE,
    train_step_kwargs: Value = NONE,
    *,
    graph: Value = NONE,
    global_step: Value = NONE,
    init_op: Value = NONE,
    local_init_op: Value = NONE,
    init_fn: Value = NONE,
    saver: Value = NONE,
) -> Value:
    with graph_or_default(rt, graph).current(rt):
        step = get_or_create_step(rt) if is_none(global_step) else global_step
        saver, session = default_saver(rt, saver), Session()
        session.open(rt)
        Startup(
            saver=saver,
            folder=logdir,
            init_op=init_op,
            init_fn=init_fn,
            local_init_op=local_init_op,
        ).prepare(rt, session)
        if is_none(train_step_fn):
            run(rt, session, train_op)
        else:
            options = Unknown() if is_none(train_step_kwargs) else train_step_kwargs
            rt.call(train_step_fn, session, train_op, step, options)
        save_into(rt, saver, session, logdir)
    return Unknown()


@models.function("slim.learning.train_step")
def train_step(
    rt: Runtime, sess: Value, train_op: Value, global_step: Value, train_step_kwargs: Value
) -> Value:
    return Tuple((run(rt, sess, train_op), Unknown(exists=True)))


@models.function("slim.evaluation.evaluate_once", ignores=f"{_RUNNING} initial_op")
def evaluate_once(
    rt: Runtime,
    master: Value,
    checkpoint_path: Value,
    logdir: Value,
    *,
    eval_op: Value = NONE,
    final_op: Value = NONE,
    variables_to_restore: Value = NONE,
    hooks: Value = NONE,
) -> Value:
    scaffold = Scaffold()
    scaffold.configure(rt)
    if not is_none(variables_to_restore):
        saver = Saver()
        saver.configure(rt, variables_to_restore)
        scaffold.set_attribute(rt, "saver", saver)
    session = ManagedSession.start(rt, scaffold, [hooks], NONE, checkpoint_path)
    run(rt, session, List([eval_op, final_op]))
    session.close(rt)
    return Unknown()


@models.function("slim.evaluation.evaluation_loop", ignores=f"{_RUNNING} initial_op init_fn")
def evaluation_loop(
    rt: Runtime,
    master: Value,
    checkpoint_dir: Value,
    logdir: Value,
    *,
    eval_op: Value = NONE,
    final_op: Value = NONE,
    variables_to_restore: Value = NONE,
    hooks: Value = NONE,
) -> Value:
    return evaluate_once(
        rt,
        master,
        newest_in(rt, checkpoint_dir),
        logdir,
        eval_op=eval_op,
        final_op=final_op,
        variables_to_restore=variables_to_restore,
        hooks=hooks,
    )
