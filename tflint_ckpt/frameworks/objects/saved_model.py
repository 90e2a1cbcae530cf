"""`tf.saved_model.save` and `load`."""

from __future__ import annotations

from tflint_ckpt.core.events import Assign
from tflint_ckpt.core.inventory import Inventory, Role
from tflint_ckpt.core.routes import SLOT, VALUE, unescaped
from tflint_ckpt.frameworks.base import eager, nest
from tflint_ckpt.frameworks.base.checkpoints import last_save, on_disk
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.variables import VariableSpec, new_variable
from tflint_ckpt.frameworks.objects.functions import trace_each
from tflint_ckpt.frameworks.objects.graph import Links, Trackable
from tflint_ckpt.frameworks.objects.transfer import save_object
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Value

models = Models("tf")


@models.function("saved_model.save", "saved_model.experimental.save")
def save(
    rt: Runtime, obj: Value, export_dir: Value, signatures: Value = NONE, options: Value = NONE
) -> None:
    trace_each(rt, nest.leaves(signatures).items)
    save_object(rt, obj, export_dir, exported=True)


class LoadedObject(Trackable):
    """An object that is made from its file, and so cannot disagree with it."""

    gap: str | None = None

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
    root, stored = LoadedObject(), _stored(rt, disk.resolve(rt, export_dir))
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
    eager.change(rt, Assign, (variable.identity for variable in made))
    return root
