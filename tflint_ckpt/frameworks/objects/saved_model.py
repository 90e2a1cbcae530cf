"""`tf.saved_model.save` and `load`."""

from __future__ import annotations

from functools import partial, singledispatch

from tflint_ckpt.core.events import Assign, Matching, Save
from tflint_ckpt.core.exports import Offer
from tflint_ckpt.core.inventory import Gap, Inventory, Role
from tflint_ckpt.core.routes import SLOT
from tflint_ckpt.core.run import Load
from tflint_ckpt.frameworks.base import eager, nest
from tflint_ckpt.frameworks.base.checkpoints import emit_restore, last_save, on_disk
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.variables import VariableSpec, new_variable
from tflint_ckpt.frameworks.objects import offers
from tflint_ckpt.frameworks.objects.functions import trace_each
from tflint_ckpt.frameworks.objects.loaded import LoadedObject
from tflint_ckpt.frameworks.objects.transfer import save_object
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.native import Native
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Unknown, Value, is_none

models = Models("tf")

_NOT_KNOWN = "the variables of the loaded SavedModel are not known"
_ERRORS = ("OSError", "IOError", "Exception", "BaseException")


@singledispatch
def stored_object(native: Value, rt: Runtime, signatures: Value = NONE) -> Offer:
    if isinstance(native, Unknown) and native.options:
        return offers.common([stored_object(o.unwrap(), rt, signatures) for o in native.options])
    root = native.owner if isinstance(native, Native) else native
    offer = offers.offer_of(rt, root) or Offer()
    if is_none(signatures):
        return offers.with_signatures(offer, offers.found_signatures(rt, root, offer))
    return offers.with_signatures(offer, offers.given_signatures(rt, signatures))


@models.function("saved_model.save", "saved_model.experimental.save")
def save(
    rt: Runtime, obj: Value, export_dir: Value, signatures: Value = NONE, options: Value = NONE
) -> None:
    trace_each(rt, nest.leaves(signatures).items)
    save_object(rt, obj, export_dir, offer=partial(stored_object, obj.unwrap(), rt, signatures))


@models.function("saved_model.load", "saved_model.load_v2")
def load(rt: Runtime, export_dir: Value, tags: Value = NONE, options: Value = NONE) -> Value:
    is_session = any(name.endswith("Session") for name in export_dir.types or ())
    if is_session or not (is_none(tags) or is_none(options)):
        rt.gap("loading a SavedModel into a session is not modelled")
        return Unknown(exists=True)
    return load_export(rt, export_dir)


def _stored(rt: Runtime, export_dir: Value) -> Inventory | None:
    folder = disk.resolve(rt, export_dir)
    rt.disk.sought.add(folder)
    presumed = rt.disk.past.presumed.get(Load(rt.location, folder, export_dir.origins))
    source = (
        presumed if isinstance(presumed, Save) else last_save(rt, folder) or on_disk(rt, folder)
    )
    return source.inventory if source else None


def load_export(rt: Runtime, export_dir: Value) -> LoadedObject:
    stored = _stored(rt, export_dir)
    unknown = Gap(rt.location, "it is not known which SavedModel this folder holds")
    restore = emit_restore(
        rt,
        _ERRORS,
        inventory=Inventory((), () if stored else (unknown,)),
        matching=Matching.OBJECT,
        **disk.path_fields(rt, export_dir),
        config={},
        lacks_model=stored is None,
        demands=(),
    )
    root = LoadedObject(restore)
    rt.may_raise()
    if stored is None or stored.gaps or not all(v.certain for v in stored.variables):
        root.gap = _NOT_KNOWN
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
