"""Object-based saving. Its restores are reported as unverified, and names play no part in it."""

from tflint_ckpt.core.events import Matching, Restore, Save, Transfer
from tflint_ckpt.core.inventory import Gap, Inventory
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Unknown, Value

models = Models("tf")


def _transfer(rt: Runtime, kind: type[Transfer], path: Value, api: str) -> Value:
    inventory = Inventory((), (Gap(rt.location, f"`{api}` is not modelled"),))
    rt.emit(kind, inventory=inventory, path=disk.resolve(rt, path), matching=Matching.OBJECT)
    rt.may_raise()
    return Unknown()


def unmodelled_save(rt: Runtime, path: Value, api: str) -> Value:
    rt.record.work += 1
    return _transfer(rt, Save, path, api)


def unmodelled_restore(rt: Runtime, path: Value, api: str) -> Value:
    return _transfer(rt, Restore, path, api)


@models.cls("train.Checkpoint")
class Checkpoint(Native):
    types = ("tf.train.Checkpoint",)

    @method("__init__")
    def track(self, rt: Runtime, root: Value = NONE, **objects: Value) -> None:
        self.attributes.update(objects)

    @method("save", "write")
    def save(self, rt: Runtime, file_prefix: Value, *_: Value, **__: Value) -> Value:
        return unmodelled_save(rt, file_prefix, "tf.train.Checkpoint")

    @method("restore", "read")
    def restore(self, rt: Runtime, save_path: Value, *_: Value, **__: Value) -> Value:
        return unmodelled_restore(rt, save_path, "tf.train.Checkpoint")


@models.cls("train.CheckpointManager")
class CheckpointManager(Native):
    types = ("tf.train.CheckpointManager",)

    @method("__init__")
    def configure(self, rt: Runtime, *_: Value, **__: Value) -> None:
        pass

    @method()
    def save(self, rt: Runtime, *_: Value, **__: Value) -> Value:
        return unmodelled_save(rt, Unknown(), "tf.train.CheckpointManager")

    @method()
    def restore_or_initialize(self, rt: Runtime) -> Value:
        return unmodelled_restore(rt, Unknown(), "tf.train.CheckpointManager")


@models.function("saved_model.save")
def save_model(rt: Runtime, obj: Value, export_dir: Value, *_: Value, **__: Value) -> Value:
    return unmodelled_save(rt, export_dir, "tf.saved_model.save")
