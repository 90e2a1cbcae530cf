"""`tf.train.Checkpoint` and its manager."""

from __future__ import annotations

import posixpath

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import Event, Keeper, Obstacle, Purpose, Save
from tflint_ckpt.core.inventory import Hides, Inventory, Role, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.checkpoints import keeper, newest_in, path_refusal_before
from tflint_ckpt.frameworks.base.eager import Eager
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.variables import VariableSpec, VariableValue, internal_variable
from tflint_ckpt.frameworks.objects.construction import is_unmodelled
from tflint_ckpt.frameworks.objects.graph import Edge, Links, Trackable, edges_of, is_tracked
from tflint_ckpt.frameworks.objects.roots import note_root
from tflint_ckpt.frameworks.objects.transfer import restore_object, save_object
from tflint_ckpt.frameworks.v1.readers import Listed, if_present, latest_checkpoint
from tflint_ckpt.interpreter import counting, disk
from tflint_ckpt.interpreter.native import Native, attribute, harmless, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Const, Unknown, Value, is_none, string

models = Models("tf")

_COUNTER = "save_counter"
_DEFAULT_NAME = Const("ckpt")


class SaveCounter(VariableValue):
    """It stays out of the run's variables, since a loop that makes one builds no model."""

    def __init__(self, rt: Runtime) -> None:
        self._record = internal_variable(rt, _COUNTER, (), "int64", Role.COUNTER)
        spec = VariableSpec(shape=(), dtype="int64", trainable=False)
        super().__init__(default_graph(rt), self._record.serial, Name(_COUNTER), spec)

    @property
    def record(self) -> Variable:
        return self._record


@models.cls("train.Checkpoint", "Checkpoint")
class ObjectCheckpoint(Trackable):
    types = ("tf.train.Checkpoint",)
    root: Value | None = None
    counter: SaveCounter | None = None
    location: Location | None = None
    gap: str | None = None

    @method("__init__")
    def track(self, rt: Runtime, root: Value = NONE, **objects: Value) -> None:
        rt.state(Eager).likely = True
        self.location = rt.location
        note_root(rt, self)
        self.gap = rt.findings.uncertainty or self.gap
        if not is_none(root):
            self.root = objects["root"] = root
        for name in sorted(objects):
            self.set_attribute(rt, name, objects[name])
            # What has no model is a sealed part, or an optimizer.
            if not is_tracked(rt, objects[name]) and not is_unmodelled(rt, objects[name]):
                self.gap = f"it is not known what `{name}` holds"

    def links(self, rt: Runtime, exported: bool) -> Links:
        return Links(edges_of(rt, self.attributes), gap=self.gap)

    @attribute(_COUNTER)
    def save_counter(self, rt: Runtime) -> Value:
        """The first save or restore makes it."""
        root = self.root and self.root.unwrap()
        inherited = root.attributes.own(_COUNTER) if isinstance(root, Trackable) else None
        self.counter = self.counter or SaveCounter(rt)
        self.set_attribute(rt, _COUNTER, inherited or self.counter)
        return inherited or self.counter

    def _attached(self, rt: Runtime) -> list[Edge]:
        return edges_of(rt, self.attributes) if self.root else []

    def store(
        self, rt: Runtime, path: Value, *, listed: bool, keeper: Keeper | None = None
    ) -> Value:
        save_object(
            rt,
            self.root or self.owner,
            path,
            attached=lambda: self._attached(rt),
            saver=self.location,
            listed=listed,
            keeper=keeper,
        )
        return path

    def load(self, rt: Runtime, path: Value, purpose: Purpose = Purpose.LOAD) -> Value:
        return restore_object(
            rt,
            self.root or self.owner,
            path,
            attached=lambda: self._attached(rt),
            saver=self.location,
            purpose=purpose,
            rejection=path_refusal_before(rt, Behaviour.CHECKPOINT_TAKES_PATHS, path),
        )

    @method(ignores="*args **kwargs")
    def write(self, rt: Runtime, file_prefix: Value) -> Value:
        if rejection := path_refusal_before(rt, Behaviour.CHECKPOINT_TAKES_PATHS, file_prefix):
            rt.emit(
                Save, inventory=Inventory(), path=disk.resolve(rt, file_prefix), rejection=rejection
            )
            return file_prefix
        return self.store(rt, file_prefix, listed=False)

    @method(ignores="*args **kwargs")
    def save(self, rt: Runtime, file_prefix: Value) -> Value:
        self.save_counter(rt)
        path = self.store(rt, _numbered(rt, file_prefix, NONE), listed=True)
        _mark_counted(rt)
        return path

    @method()
    def read(self, rt: Runtime, save_path: Value, options: Value = NONE) -> Value:
        return self.load(rt, save_path)

    @method()
    def restore(self, rt: Runtime, save_path: Value, options: Value = NONE) -> Value:
        self.save_counter(rt)
        return self.load(rt, save_path)

    sync = harmless("sync", ignores="")


def _numbered(rt: Runtime, prefix: Value, number: Value) -> Value:
    step = HOLE if is_none(number) else number.text(rt)
    return counting.spelled(string(f"{prefix.text(rt)}-{step}", prefix.origins), number)


def _mark_counted(rt: Runtime) -> None:
    for event in rt.findings.events[-1:]:
        if isinstance(event, Save):
            event.amend(is_counted=True)


@models.cls("train.CheckpointManager", "contrib.checkpoint.CheckpointManager")
class CheckpointManager(Native):
    types = ("tf.train.CheckpointManager",)
    keeper: Keeper | None = None
    saved: Value | None = None
    """Its own last save. It does not look at the folder again, which another may share."""
    unjournalled = ("own_saves",)
    own_saves: tuple[Event, ...] = ()
    made_at = 0
    """How many events there were when it read the state file."""

    @method("__init__", ignores="*args **kwargs")
    def configure(
        self,
        rt: Runtime,
        checkpoint: Value,
        directory: Value,
        max_to_keep: Value = NONE,
        keep_checkpoint_every_n_hours: Value = NONE,
        checkpoint_name: Value = _DEFAULT_NAME,
        step_counter: Value = NONE,
        checkpoint_interval: Value = NONE,
        init_fn: Value = NONE,
    ) -> None:
        self.keeper = keeper(rt, max_to_keep, keep_checkpoint_every_n_hours)
        self.made_at = len(rt.findings.events)
        prefix = posixpath.join(directory.text(rt), checkpoint_name.text(rt))
        self.attributes.update(
            checkpoint=checkpoint,
            directory=directory,
            _prefix=string(prefix, directory.origins | checkpoint_name.origins),
            _init_fn=init_fn,
            _checkpoint_interval=checkpoint_interval,
            _last_checkpoint_step=NONE,
        )

    def _setting(self, name: str) -> Value:
        return self.attributes.own(name) or Unknown()

    def _counted(self, rt: Runtime) -> ObjectCheckpoint:
        """Its checkpoint, which has a counter from now on."""
        checkpoint = self._setting("checkpoint").unwrap()
        if not isinstance(checkpoint, ObjectCheckpoint):
            checkpoint = ObjectCheckpoint()
            checkpoint.gap = "it is not known which checkpoint is managed"
        checkpoint.save_counter(rt)
        return checkpoint

    def _folder(self, rt: Runtime) -> Value:
        """Its folder, to look into as if that were done when the manager was made."""
        folder = self._setting("directory")
        saves = (e for e in rt.findings.events[self.made_at :] if isinstance(e, Save))
        others = (s for s in saves if s.listed and s not in self.own_saves)
        if any(posixpath.normpath(f"{s.path}/..") == disk.resolve(rt, folder) for s in others):
            rt.gap("the manager knows of no save that others made after it", hides=Hides.FAILURE)
        return folder

    @attribute()
    def latest_checkpoint(self, rt: Runtime) -> Value:
        if self.saved:
            return if_present(rt, self.saved, self.saved)
        return latest_checkpoint(rt, self._folder(rt))

    @attribute()
    def checkpoints(self, rt: Runtime) -> Value:
        return Listed.ending_in(rt, newest_in(rt, self._folder(rt)))

    @method(ignores="*args **kwargs")
    def save(self, rt: Runtime, checkpoint_number: Value = NONE) -> Value:
        """With an interval, only the first save is sure: the step's value is not followed."""
        if is_none(self._setting("_last_checkpoint_step")):
            return self._write(rt, checkpoint_number)

        def write() -> Value:
            path = self._write(rt, checkpoint_number)
            for event in rt.findings.events[-1:]:
                if isinstance(event, Save) and isinstance(path, Const):
                    event.amend(obstacle=Obstacle("`checkpoint_interval` may not have passed"))
            return path

        return rt.when(Unknown(), write, lambda: NONE)

    def _start_interval(self, rt: Runtime) -> None:
        if not is_none(self._setting("_checkpoint_interval")):
            self.set_attribute(rt, "_last_checkpoint_step", Unknown(exists=True))

    def _write(self, rt: Runtime, checkpoint_number: Value) -> Value:
        self._start_interval(rt)
        path = _numbered(rt, self._setting("_prefix"), checkpoint_number)
        self.saved = self._counted(rt).store(rt, path, listed=True, keeper=self.keeper)
        self.own_saves += tuple(rt.findings.events[-1:])
        if is_none(checkpoint_number):
            _mark_counted(rt)
        return path

    @method()
    def restore_or_initialize(self, rt: Runtime) -> Value:
        path, initializer = self.latest_checkpoint(rt), self._setting("_init_fn")

        def resume() -> Value:
            self._counted(rt).load(rt, path, Purpose.RESUME)
            self._start_interval(rt)
            return path

        def initialize() -> None:
            rt.when(initializer, lambda: rt.call(initializer))

        return rt.when(path, resume, initialize)

    sync = harmless("sync", ignores="")
