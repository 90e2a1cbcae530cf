"""Whether `load_model` would still find and create the custom classes that a locked model names."""

from collections.abc import Iterator

from tflint_ckpt.core.diagnostic import Cause
from tflint_ckpt.core.events import Transfer
from tflint_ckpt.frameworks.keras.saving.stored_config import PARAMETERS, Json, own_layers
from tflint_ckpt.lock.entries import LockEntry
from tflint_ckpt.restore.causes.evidence import Diagnosis
from tflint_ckpt.restore.faults.fault import Fault, FaultKind


def classes_to_lock(config: Json) -> dict[str, list[str]]:
    classes: dict[str, set[str]] = {}
    for layer in own_layers(config):
        classes.setdefault(layer["registered_name"], set()).update(layer["config"])
    return {name: sorted(keys) for name, keys in sorted(classes.items())}


def unfit_class(entry: LockEntry, save: Transfer) -> Fault | None:
    """It is no proof, since a loader can still supply the old class in `custom_objects`."""
    for reason, remedy in _changes(entry, save.config):
        diagnosis = Diagnosis(Cause.CONFIG, reason, remedy)
        message = "load_model would not create one of its layers again"
        return Fault(FaultKind.REFUSED, save.location, message, diagnosis)
    return None


def _changes(entry: LockEntry, config: Json) -> Iterator[tuple[str, str]]:
    today = classes_to_lock(config)
    gone = {name.rpartition(">")[2]: name for name in entry.classes if name not in today}
    for layer in own_layers(config):
        name, cls = layer["registered_name"], layer["class_name"]
        if name not in entry.classes and cls in gone:
            yield f"`{gone[cls]}` is registered as `{name}` now", "keep the old name"
        elif name in entry.classes and PARAMETERS in layer:
            stored, required = entry.classes[name], layer[PARAMETERS]
            for key in sorted(set(stored).difference(required, today[name])):
                yield f"`{cls}` does not take the saved `{key}`", "translate it in from_config"
            for key in (key for key in required if required[key] and key not in stored):
                yield f"`{cls}` needs `{key}`, which was not saved", "give it a default"
