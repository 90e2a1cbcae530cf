"""Sessions that restore and save by themselves: `Supervisor` and the monitored ones."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass

from tflint_ckpt.core.events import Purpose, Save
from tflint_ckpt.frameworks.base.checkpoints import is_written, newest_in
from tflint_ckpt.frameworks.base.graph import Graph, default_graph, graph_or_default
from tflint_ckpt.frameworks.base.scopes import AUTO_REUSE, enter_scope
from tflint_ckpt.frameworks.base.surface.arguments import given_arguments
from tflint_ckpt.frameworks.base.variables import global_variables_initializer
from tflint_ckpt.frameworks.v1.get_variable import get_global_step
from tflint_ckpt.frameworks.v1.saver import default_saver, read_with
from tflint_ckpt.frameworks.v1.session import Session, run
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.native import Native, harmless, method
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import Signature
from tflint_ckpt.interpreter.values import NONE, TRUE, Body, Const, Unknown, Value, is_none, string

models = Models("tf")

_DEFAULT = Const(0)
"""What TensorFlow passes for "make the usual one", since None means "do without"."""
_BASENAME = Const("model.ckpt")
_STARTING = """
    master config is_chief *_feed_dict ready_* *summar* *_wait_secs stop_grace_* *_run_options
    log_step_count_steps save_graph_def wait_for_checkpoint
"""
"""How a session is reached, waited for and reported on."""


class OptionsObject(Native):
    """An object that only carries its arguments, as attributes that default to None."""

    real_name = ""
    signature = Signature.parse("")

    @method("__init__")
    def configure(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
        given = given_arguments(rt, self.real_name, self.signature, args, kwargs)
        for name, value in self.signature.bind((), given).items():
            self.set_attribute(rt, name, value)


def option(rt: Runtime, holder: Value, name: str) -> Value:
    """An attribute of an optional argument."""
    return NONE if is_none(holder) else holder.attribute(rt, name) or NONE


@models.cls("train.Scaffold")
class Scaffold(OptionsObject):
    real_name = "tf.train.Scaffold"
    signature = Signature.parse(
        "* init_op init_fn local_init_op saver copy_from_scaffold", _STARTING
    )

    @method("__init__")
    def configure(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
        super().configure(rt, *args, **kwargs)
        original = option(rt, self, "copy_from_scaffold")
        for name in self.signature.keywords:
            if is_none(option(rt, self, name)):
                self.set_attribute(rt, name, option(rt, original, name))


@models.cls("train.CheckpointSaverHook", "estimator.CheckpointSaverHook")
class SaverHook(OptionsObject):
    real_name = "tf.train.CheckpointSaverHook"
    signature = Signature.parse("* checkpoint_dir saver checkpoint_basename scaffold", "save_*")


@models.cls("train.ChiefSessionCreator")
class SessionCreator(OptionsObject):
    real_name = "tf.train.ChiefSessionCreator"
    signature = Signature.parse(
        "* scaffold checkpoint_dir checkpoint_filename_with_path", _STARTING
    )


@models.cls("train.SessionRunHook", "estimator.SessionRunHook")
class Hook(Native):
    types = ("tf.train.SessionRunHook",)

    configure = harmless("__init__")


@models.cls(
    *(
        f"{module}.{name}_hook"
        for module in ("estimator.experimental", "contrib.estimator")
        for name in (
            *("make_early_stopping", "stop_if_higher", "stop_if_lower"),
            *("stop_if_no_increase", "stop_if_no_decrease"),
        )
    )
)
class EarlyStopping(Hook):
    """Its signal to other workers is a global variable, and so ends up in the checkpoint."""

    def begin(self, rt: Runtime) -> None:
        with enter_scope(rt, Const("signal_early_stopping"), reuse=AUTO_REUSE):
            rt.library.call(rt, "tf.get_variable", "STOP", (), "bool", trainable=False)


@dataclass(frozen=True, kw_only=True)
class Startup:
    """How a managed session gets its values: from a checkpoint if there is one, else afresh."""

    saver: Value
    folder: Value = NONE
    checkpoint: Value = NONE
    init_op: Value = NONE
    init_fn: Value = NONE
    local_init_op: Value = NONE
    init_args: tuple[Value, ...] = ()
    """What `init_fn` takes before the session."""

    @classmethod
    def of(cls, rt: Runtime, scaffold: Value, folder: Value, checkpoint: Value = NONE) -> Startup:
        return cls(
            saver=default_saver(rt, option(rt, scaffold, "saver")),
            folder=folder,
            checkpoint=checkpoint,
            init_op=option(rt, scaffold, "init_op"),
            init_fn=option(rt, scaffold, "init_fn"),
            local_init_op=option(rt, scaffold, "local_init_op"),
            init_args=(scaffold,),
        )

    def prepare(self, rt: Runtime, session: Session) -> None:
        def afresh() -> None:
            usual = is_none(self.init_op)
            run(rt, session, global_variables_initializer(rt) if usual else self.init_op)
            if not is_none(self.init_fn):
                rt.call(self.init_fn, *self.init_args, session)

        def resume() -> None:
            read_with(rt, self.saver, session, newest, Purpose.RESUME)

        if not is_none(self.checkpoint):
            read_with(rt, self.saver, session, self.checkpoint, Purpose.LOAD)
        elif is_none(self.folder) or is_none(self.saver):
            afresh()
        elif is_written(rt, disk.resolve(rt, newest := newest_in(rt, self.folder))):
            resume()
        else:
            rt.paths.fork((resume, afresh))
        if not is_none(self.local_init_op):
            run(rt, session, self.local_init_op)


def save_into(
    rt: Runtime, saver: Value, session: Value, folder: Value, basename: Value = NONE
) -> None:
    if not is_none(folder) and not is_none(saver):
        name = _BASENAME if is_none(basename) else basename
        path = string(posixpath.join(folder.text(rt), name.text(rt)), folder.origins)
        rt.invoke(saver, "save", session, path, get_global_step(rt))


class ManagedSession(Session):
    """It saves on a timer, which one save as it closes stands for."""

    saver: Value = NONE
    destinations: tuple[tuple[Value, Value, Value], ...] = ()
    """A Saver, a folder and a base name for each."""
    finalized: Graph | None = None
    """The graph that it has finalized, and opens again as it closes."""

    @classmethod
    def start(
        cls, rt: Runtime, scaffold: Value, hooks: list[Value], folder: Value, checkpoint: Value
    ) -> ManagedSession:
        flat = [hook for group in hooks if not is_none(group) for hook in group.elements(rt).all]
        _notify(rt, flat, "begin")
        session, startup = cls(), Startup.of(rt, scaffold, folder, checkpoint)
        session.open(rt)
        session.saver = startup.saver
        for hook in flat:
            if isinstance(hook.unwrap(), SaverHook):
                own = option(rt, hook, "saver")
                own = option(rt, option(rt, hook, "scaffold"), "saver") if is_none(own) else own
                saver = startup.saver if is_none(own) else own
                where = option(rt, hook, "checkpoint_dir"), option(rt, hook, "checkpoint_basename")
                session.destinations += ((saver, *where),)
        if not default_graph(rt).is_final.get():
            session.finalized = default_graph(rt)
            session.finalized.finalize(rt)
        startup.prepare(rt, session)
        _notify(rt, flat, "after_create_session", session, Unknown())
        return session

    def enter(self, rt: Runtime, body: Body) -> None:
        rt.paths.try_finally(lambda: body(self), lambda: self.close(rt))

    @method("close", "__exit__", ignores="*args")
    def close(self, rt: Runtime) -> None:
        with (self.graph or default_graph(rt)).current(rt):
            for saver, folder, basename in self.destinations:
                save_into(rt, saver, self, folder, basename)
        if self.finalized:
            self.finalized.reopen(rt)

    @method()
    def should_stop(self, rt: Runtime) -> Value:
        return Unknown()

    @method("raw_session", "_tf_sess")
    def itself(self, rt: Runtime) -> Value:
        return self


def _notify(rt: Runtime, hooks: list[Value], name: str, *args: Value) -> None:
    for hook in hooks:
        if isinstance(hook, Instance) and (callback := hook.special(rt, name)):
            rt.call(callback, *args)
        elif isinstance(hook, EarlyStopping) and name == "begin":
            hook.begin(rt)


@models.function("train.MonitoredTrainingSession", ignores=_STARTING)
def monitored_training_session(
    rt: Runtime,
    master: Value = NONE,
    is_chief: Value = TRUE,
    checkpoint_dir: Value = NONE,
    scaffold: Value = NONE,
    hooks: Value = NONE,
    chief_only_hooks: Value = NONE,
    save_checkpoint_secs: Value = _DEFAULT,
    *,
    save_checkpoint_steps: Value = NONE,
) -> Value:
    session = ManagedSession.start(rt, scaffold, [hooks, chief_only_hooks], checkpoint_dir, NONE)
    timers = (save_checkpoint_secs, save_checkpoint_steps)
    if save_checkpoint_secs is _DEFAULT or any(timer.truth(rt) is not False for timer in timers):
        session.destinations += ((session.saver, checkpoint_dir, NONE),)
    return session


@models.function("train.MonitoredSession", ignores=_STARTING)
def monitored_session(rt: Runtime, session_creator: Value = NONE, hooks: Value = NONE) -> Value:
    scaffold, folder, checkpoint = (
        option(rt, session_creator, name) for name in SessionCreator.signature.keywords
    )
    return ManagedSession.start(rt, scaffold, [hooks], folder, checkpoint)


@models.function("train.SingularMonitoredSession")
def singular_session(
    rt: Runtime,
    hooks: Value = NONE,
    scaffold: Value = NONE,
    master: Value = NONE,
    config: Value = NONE,
    checkpoint_dir: Value = NONE,
    stop_grace_period_secs: Value = NONE,
    checkpoint_filename_with_path: Value = NONE,
) -> Value:
    return ManagedSession.start(
        rt, scaffold, [hooks], checkpoint_dir, checkpoint_filename_with_path
    )


@models.cls("train.Supervisor")
class Supervisor(Native):
    types = ("tf.train.Supervisor",)
    graph: Graph
    startup: Startup

    @method("__init__", ignores=f"{_STARTING} global_step")
    def configure(
        self,
        rt: Runtime,
        graph: Value = NONE,
        *,
        logdir: Value = NONE,
        saver: Value = _DEFAULT,
        init_op: Value = NONE,
        init_fn: Value = NONE,
        local_init_op: Value = NONE,
        save_model_secs: Value = TRUE,
        checkpoint_basename: Value = _BASENAME,
    ) -> None:
        self.graph = graph_or_default(rt, graph)
        with self.graph.current(rt):
            saver = default_saver(rt) if saver is _DEFAULT else saver
            self.set_attribute(rt, "global_step", get_global_step(rt))
        self.graph.finalize(rt)
        self.startup = Startup(
            saver=saver,
            folder=logdir,
            init_op=init_op,
            init_fn=init_fn,
            local_init_op=local_init_op,
        )
        self.autosaves = save_model_secs.truth(rt) is not False
        self.basename = checkpoint_basename
        path = posixpath.join(logdir.text(rt), checkpoint_basename.text(rt))
        self.set_attribute(rt, "save_path", string(path, logdir.origins))
        self.set_attribute(rt, "saver", saver)

    def _session(self, rt: Runtime, start_standard_services: Value) -> ManagedSession:
        session = ManagedSession()
        with self.graph.current(rt):
            session.open(rt)
            self.startup.prepare(rt, session)
        if self.autosaves and start_standard_services.truth(rt) is not False:
            session.destinations = ((self.startup.saver, self.startup.folder, self.basename),)
        return session

    @method(ignores=_STARTING)
    def managed_session(self, rt: Runtime, *, start_standard_services: Value = TRUE) -> Value:
        return self._session(rt, start_standard_services)

    @method("prepare_or_wait_for_session", "PrepareSession", ignores=_STARTING)
    def prepare(self, rt: Runtime, *, start_standard_services: Value = TRUE) -> Value:
        session = self._session(rt, start_standard_services)
        count = len(rt.findings.events)
        session.close(rt)
        # Nothing need close this session, so its first save stands for all of the timer's.
        for event in rt.findings.events[count:]:
            if isinstance(event, Save):
                event.amend(repeats=True)
        session.destinations = ()
        return session

    @method(
        *("should_stop", "stop", "request_stop", "start_queue_runners", "summary_computed"),
        *("start_standard_services", "stop_on_exception", "wait_for_stop", "loop"),
        ignores="*args **kwargs",
    )
    def ignore(self, rt: Runtime) -> Value:
        return Unknown()
