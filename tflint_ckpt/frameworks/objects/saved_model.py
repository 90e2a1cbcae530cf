"""`tf.saved_model.save` and `load`."""

from __future__ import annotations

from tflint_ckpt.core.diagnostic import Cause
from tflint_ckpt.core.events import Assign, Rejection
from tflint_ckpt.core.inventory import Inventory, Role
from tflint_ckpt.core.routes import SLOT, VALUE, unescaped
from tflint_ckpt.frameworks.base import eager, nest
from tflint_ckpt.frameworks.base.checkpoints import last_save, on_disk, refuse_here
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.variables import VariableSpec, new_variable
from tflint_ckpt.frameworks.objects.functions import trace_each
from tflint_ckpt.frameworks.objects.graph import Links, Trackable
from tflint_ckpt.frameworks.objects.transfer import save_object
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.native import Native
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Args, Kwargs, Unknown, Value

models = Models("tf")


@models.function("saved_model.save", "saved_model.experimental.save")
def save(
    rt: Runtime, obj: Value, export_dir: Value, signatures: Value = NONE, options: Value = NONE
) -> None:
    trace_each(rt, nest.leaves(signatures).items)
    is_model = isinstance(obj, Native) and any(t.endswith("keras.Model") for t in obj.types or ())
    is_plain = is_model and not any(obj.peek(rt, name) for name in _KERAS_METHODS)
    save_object(rt, obj, export_dir, exported=True, is_keras_export=is_plain)


_KERAS_METHODS = ("predict", "predict_on_batch", "evaluate", "fit", "compile", "summary")


class _LostMethod(Unknown):
    """A method of a Keras model, which its SavedModel lacks. Only a call is sure to need it."""

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        rejection = Rejection(
            Cause.CONFIG,
            f"the loaded object has no `{self.member}`",
            "tf.saved_model.load gives variables and traced functions, and no Keras model",
            "call the object or one of its signatures, or in Keras 2 use load_model",
        )
        refuse_here(rt, "AttributeError", rejection)
        return Unknown()


class LoadedObject(Trackable):
    """An object that is made from its file, and so cannot disagree with it."""

    gap: str | None = None
    was_keras: bool = False
    """It was saved from one of Keras's own classes of model."""

    def member(self, rt: Runtime, name: str) -> Value | None:
        is_lost = self.was_keras and name in _KERAS_METHODS
        return super().member(rt, name) or (_LostMethod(member=name) if is_lost else None)

    def links(self, rt: Runtime, exported: bool) -> Links:
        return super().links(rt, exported)._replace(gap=self.gap)

    def place(self, key: str, variable: Value) -> None:
        *parents, name = map(unescaped, key.removesuffix(f"/{VALUE}").split("/"))
        holder: Value = self
        for parent in parents:
            if isinstance(holder, LoadedObject):
                holder = holder.attributes.setdefault(parent, LoadedObject())
        if isinstance(holder, LoadedObject):
            holder.attributes[name] = variable


def _stored(rt: Runtime, folder: str) -> Inventory | None:
    rt.disk.sought.add(folder)
    source = last_save(rt, folder) or on_disk(rt, folder)
    if source is None or source.inventory.gaps:
        return None
    return source.inventory if all(v.certain for v in source.inventory.variables) else None


@models.function("saved_model.load", "saved_model.load_v2")
def load(rt: Runtime, export_dir: Value, tags: Value = NONE, options: Value = NONE) -> Value:
    folder = disk.resolve(rt, export_dir)
    root, stored = LoadedObject(), _stored(rt, folder)
    source = last_save(rt, folder)
    if source and source.path == folder:
        kind = source.config["class_name"] if isinstance(source.config, dict) else None
        root.was_keras = source.is_keras_export or kind in ("Functional", "Sequential")
    rt.may_raise()
    if stored is None:
        root.gap = "the variables of the loaded SavedModel are not known"
        return root
    made = []
    for saved in (v for v in stored.variables if SLOT not in v.key):
        trainable = saved.role is Role.WEIGHT
        spec = VariableSpec(
            shape=saved.shape, dtype=saved.dtype, trainable=trainable, role=saved.role
        )
        made.append(new_variable(rt, Name(saved.name or saved.key), spec))
        for key in (saved.key, *saved.aliases):
            root.place(key, made[-1])
    eager.change(rt, Assign, (variable.serial for variable in made))
    return root
