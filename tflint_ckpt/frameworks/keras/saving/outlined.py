"""Keras's saves and loads in a run that is outlined, whose caller says what the file will be."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import Matching, Restore
from tflint_ckpt.core.inventory import Gap, Inventory, Variable
from tflint_ckpt.core.outline import Outline
from tflint_ckpt.frameworks.base import eager
from tflint_ckpt.frameworks.keras import outlines  # noqa: F401
from tflint_ckpt.frameworks.keras.holdings import is_metric
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.saving.datasets import Datasets
from tflint_ckpt.frameworks.keras.saving.hdf5 import datasets
from tflint_ckpt.frameworks.objects.outlines import OutlineBuilder
from tflint_ckpt.frameworks.objects.roots import outlined_root
from tflint_ckpt.frameworks.objects.transfer import outlined_object
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value

_HDF5 = (Matching.PATH, Matching.ORDER)


def wanted_matching(rt: Runtime, model: Model) -> Matching:
    """The format that is asked for, or else the usual one of the model's release."""
    wanted = rt.command.outlining and rt.command.outlining.matching
    if model.is_multi_backend(rt) or wanted is Matching.ORDER:
        return Matching.ORDER
    if model.is_keras_3(rt):
        return Matching.PATH
    if wanted is Matching.PATH:
        return Matching.PATH if rt.has(Behaviour.HAS_WEIGHTS_H5) else Matching.ORDER
    return Matching.OBJECT


def outline_of_model(rt: Runtime, model: Model, matching: Matching) -> Outline:
    found, is_by_path = datasets(rt, model, matching), matching is Matching.PATH

    def place_of(value: Value, above: str) -> str | None:
        layer = value.unwrap()
        if is_by_path:
            return (
                None if is_metric(layer) and model.is_keras_3(rt) else found.places.get(id(layer))
            )
        return f"{above}/{layer.label.text}".lstrip("/") if isinstance(layer, KerasLayer) else None

    homes = _homes(model, found)
    builder = OutlineBuilder(rt, found.inventory, place_of, homes=homes if is_by_path else {})
    outline, problems = builder.outline(model.owner), []
    if model.is_built(rt) is False or (found.growing and not _weight_count(found.inventory)):
        problems.append("the model is never built; call it on an input of the right shape")
    if homes and not is_by_path:
        problems.append("a weight that two layers share is not written to an `.h5` file")
    return replace(outline, gaps=(*outline.gaps, *(Gap(rt.location, each) for each in problems)))


def _homes(model: Model, found: Datasets) -> dict[int, str]:
    """For each weight that several layers store, the place of the one that its name is from."""
    names = {found.places.get(id(layer)): layer.label.text for layer in model.descendants()}
    holders = defaultdict[int, list[Variable]](list)
    for variable in found.variables:
        holders[variable.serial].append(variable)

    def is_at_home(variable: Variable) -> bool:
        return variable.name.split("/")[-2:-1] == [names.get(variable.layer)]

    return {serial: max(each, key=is_at_home).layer for serial, each in holders.items() if each[1:]}


def _weight_count(inventory: Inventory) -> int:
    return sum(variable.is_model_state for variable in inventory.variables)


def follow_growth(rt: Runtime, model: Model, restore: Restore) -> None:
    """A model that is built after the load needs a file for all that it comes to hold."""

    def refresh(occasion: object) -> None:
        inventory = datasets(rt, model, restore.matching).inventory
        if _weight_count(inventory) > _weight_count(restore.inventory):
            late = Gap(
                restore.location, "the model must be built first, so call it once before this load"
            )
            outline = outline_of_model(rt, model, restore.matching)
            restore.amend(inventory=inventory, outline=outline, doubts=(late,))

    if any(layer.is_built(rt) is False for layer in model.descendants()):
        eager.defer(rt, eager.Deferred(refresh))


@outlined_root.register
def outlined_model(model: Model, rt: Runtime) -> dict[str, Any] | None:
    """The fields of a transfer of all its weights."""
    matching, wanted = wanted_matching(rt, model), rt.command.outlining
    if rt.state(eager.Eager).enabled is False and not (wanted and wanted.matching in _HDF5):
        # It is part of a graph, which a Saver restores.
        return None
    if matching is Matching.OBJECT:
        return outlined_object(model, rt)
    inventory = datasets(rt, model, matching).inventory
    outline = outline_of_model(rt, model, matching)
    return {"inventory": inventory, "matching": matching, "outline": outline}
