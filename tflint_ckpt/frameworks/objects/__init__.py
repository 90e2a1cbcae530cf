"""TensorFlow's object graph, and the saving that follows it."""

from tflint_ckpt.core.events import Matching, Restore, Save, Transfer
from tflint_ckpt.core.inventory import Gap, Inventory
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Unknown, Value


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
