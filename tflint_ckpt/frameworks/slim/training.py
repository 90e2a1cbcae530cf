"""The training and evaluation loops of slim and `tf.contrib`."""

from tflint_ckpt.core.inventory import Role
from tflint_ckpt.frameworks.base.checkpoints import newest_in
from tflint_ckpt.frameworks.base.collections import get_collection
from tflint_ckpt.frameworks.base.graph import graph_or_default
from tflint_ckpt.frameworks.base.scopes import enter_scope
from tflint_ckpt.frameworks.base.tensors import Tensor, tensor
from tflint_ckpt.frameworks.base.variables import VariableSpec
from tflint_ckpt.frameworks.v1.get_variable import global_step as get_or_create_step
from tflint_ckpt.frameworks.v1.get_variable import shared_variable
from tflint_ckpt.frameworks.v1.managed_sessions import ManagedSession, Scaffold, Startup, save_into
from tflint_ckpt.frameworks.v1.saver import Saver, default_saver
from tflint_ckpt.frameworks.v1.session import Session, run
from tflint_ckpt.interpreter.containers import List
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
    "slim.learning.create_train_op", "training.create_train_op", ignores="*args **kwargs"
)
def create_train_op(
    rt: Runtime,
    total_loss: Value,
    optimizer: Value,
    global_step: Value = _USUAL_STEP,
    update_ops: Value = NONE,
    variables_to_train: Value = NONE,
) -> Value:
    step = get_or_create_step(rt) if global_step is _USUAL_STEP else global_step
    update = rt.invoke(optimizer, "minimize", total_loss, step, variables_to_train)
    return _with_updates(rt, update, update_ops)


def _with_updates(rt: Runtime, update: Value, others: Value) -> Value:
    others = get_collection(rt, "update_ops") if is_none(others) else others
    return tensor(rt, (), "float32", needs=[update, others])


@models.function("layers.optimize_loss", ignores="*args **kwargs")
def optimize_loss(
    rt: Runtime,
    loss: Value,
    global_step: Value,
    learning_rate: Value,
    optimizer: Value,
    *,
    variables: Value = NONE,
    name: Value = NONE,
) -> Value:
    with enter_scope(rt, name, "OptimizeLoss"):
        spec = VariableSpec(shape=(), trainable=False, role=Role.SLOT)
        if isinstance(learning_rate, Const) and not is_none(learning_rate):
            shared_variable(rt, "learning_rate", spec)
        elif isinstance(learning_rate, Unknown):
            rt.when(learning_rate, lambda: shared_variable(rt, "learning_rate", spec))
        if isinstance(optimizer, Const):
            known = f"tf.train.{_OPTIMIZERS.get(optimizer.value, '')}Optimizer"
            optimizer = rt.library.resolve(rt, known).tagged(optimizer.origins)
        if "tf.train.Optimizer" not in (optimizer.types or ()):
            optimizer = rt.call(optimizer, *([] if is_none(learning_rate) else [Tensor((), None)]))
        update = rt.invoke(optimizer, "minimize", loss, global_step, variables)
    return _with_updates(rt, update, NONE)


@models.function("slim.learning.train", ignores="*args **kwargs")
def train(
    rt: Runtime,
    train_op: Value,
    logdir: Value,
    *,
    graph: Value = NONE,
    global_step: Value = NONE,
    init_op: Value = NONE,
    init_fn: Value = NONE,
    saver: Value = NONE,
) -> Value:
    with graph_or_default(rt, graph).current(rt):
        if is_none(global_step):
            get_or_create_step(rt)
        saver, session = default_saver(rt, saver), Session()
        session.open(rt)
        Startup(saver=saver, folder=logdir, init_op=init_op, init_fn=init_fn).prepare(rt, session)
        run(rt, session, train_op)
        save_into(rt, saver, session, logdir)
    return Unknown()


@models.function("slim.evaluation.evaluate_once", ignores="*args **kwargs")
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
    return Unknown()


@models.function("slim.evaluation.evaluation_loop", ignores="*args")
def evaluation_loop(
    rt: Runtime, master: Value, checkpoint_dir: Value, logdir: Value, **kwargs: Value
) -> Value:
    once = rt.library.resolve(rt, "tf.contrib.slim.evaluation.evaluate_once")
    return once.call(rt, (master, newest_in(rt, checkpoint_dir), logdir), kwargs)
