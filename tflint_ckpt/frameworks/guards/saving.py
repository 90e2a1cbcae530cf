"""What a user's save of a guarded model holds, in the format that its Keras would choose."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tflint_ckpt.core.events import Matching, Save
from tflint_ckpt.core.guard import FOLDER, Trial
from tflint_ckpt.core.inventory import Gap, Inventory, Role
from tflint_ckpt.frameworks.base import eager
from tflint_ckpt.frameworks.base.variables import variables_in
from tflint_ckpt.frameworks.keras.holdings import is_metric
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.nodes import KerasHistory, flatten, is_symbolic
from tflint_ckpt.frameworks.keras.saving.custom_objects import registered_name
from tflint_ckpt.frameworks.keras.saving.datasets import Datasets, is_subclassed
from tflint_ckpt.frameworks.keras.saving.hdf5 import datasets
from tflint_ckpt.frameworks.keras.saving.path_walk import PathWalk
from tflint_ckpt.frameworks.keras.saving.serializing import describe
from tflint_ckpt.frameworks.objects.walks import walk
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value

_WEIGHTS = "weights"
_V1 = re.compile(rb"get_variable|\bv1\.layers|\bslim\b")
"""Such code is for a graph and a Saver, whichever mode an import leaves."""
_Contents = tuple[Matching, Inventory]


def is_model(value: Value) -> bool:
    """A Keras model or layer, or a `tf.Module`."""
    if isinstance(layer := value.unwrap(), KerasLayer):
        return not is_metric(layer)
    return "tf.Module" in (value.types or ())


def held_models(holder: Value) -> Iterator[tuple[str, Value]]:
    """The whole models among the attributes of a plain object."""
    if isinstance(holder, Instance) and not is_model(holder):
        for name, value in holder.attributes.items():
            if isinstance(value.unwrap(), Model):
                yield str(name), value


def save_all(
    rt: Runtime, made: Value, saved: Sequence[tuple[str, _Contents]], failures: Sequence[Gap]
) -> None:
    """`failures` kept the calls from their end, so that the model may have more."""
    for index, (name, (matching, found)) in enumerate(saved):
        kept = tuple(each for each in found.variables if each.role is not Role.SLOT)
        inventory = replace(found, variables=kept, gaps=(*found.gaps, *failures[:1]))
        path = f"{FOLDER}/{index}/{name}"
        config = _config(rt, made) if len(saved) == 1 else None
        rt.emit(
            Save, inventory=inventory, matching=matching, path=path, listed=False, config=config
        )
    for failure in failures[:1]:
        rt.gap(failure.message, failure.location)


def _config(rt: Runtime, model: Value) -> object:
    """What a whole model's file would say of it, if its classes are made to be stored so."""

    def is_storable(layer: KerasLayer) -> bool:
        if not isinstance(layer.owner, Instance):
            return False
        return bool(layer.user_method("get_config")) or ">" in registered_name(rt, layer.owner.cls)

    if not isinstance(layer := model.unwrap(), KerasLayer):
        return None
    layers = [layer] if isinstance(layer.owner, Instance) else layer.descendants()
    return describe(rt, layer) if any(map(is_storable, layers)) else None


def contents_of(
    rt: Runtime, results: Sequence[Value], inputs: Sequence[Value], first: int, trial: Trial
) -> Iterator[tuple[str, _Contents]]:
    """Each model among the results, by its name. `first` counts the variables of the import."""
    leaves = [leaf for result in results for leaf in flatten(result)]
    models = dict.fromkeys(filter(is_model, leaves), _WEIGHTS)
    models = models or {model: name for leaf in leaves for name, model in held_models(leaf)}
    called = () if models else (n.layer.unwrap() for n in rt.state(KerasHistory).nodes.values())
    layers = [each for each in called if isinstance(each, KerasLayer) and each.all_weights(rt).all]
    if layers and inputs and (outputs := [leaf for leaf in leaves if is_symbolic(rt, leaf)]):
        graph = rt.library.call(rt, f"{layers[0].package}.Model", List(inputs), List(outputs))
        models = dict.fromkeys(filter(is_model, [graph]), _WEIGHTS)
    for model, name in models.items():
        yield name, _of_model(rt, model, by_order=trial.by_order)
    if not models and (
        not eager.is_eager(rt) or _V1.search(rt.files.read(rt.command.script) or b"")
    ):
        yield _WEIGHTS, (Matching.NAME, _of_graph(rt, first, layers))


def _of_graph(rt: Runtime, first: int, layers: Sequence[KerasLayer]) -> Inventory:
    """Less the weights of Keras's layers, whose users may save them without their names."""
    found, weights = rt.findings, List([w for each in layers for w in each.all_weights(rt).items])
    of_keras = {each.serial for each in variables_in(weights)}
    made = (v for v in found.variables[first:] if v.is_model_state and v.serial not in of_keras)
    variables = {each.key: each for each in made if not each.local}
    return Inventory(tuple(variables.values()), found.path_gaps, blocks=found.blocks)


def _of_model(rt: Runtime, model: Value, *, by_order: bool) -> _Contents:
    layer = model.unwrap()
    if not isinstance(layer, KerasLayer):
        return Matching.OBJECT, walk(rt, model, ()).inventory()
    if layer.is_keras_3(rt) and not by_order:
        found = Datasets(rt, layer)
        PathWalk(rt, found, is_keras_3=True, is_stored=True).visit(layer, "")
        return Matching.PATH, found.inventory
    is_graph = isinstance(layer, Model) and not is_subclassed(rt, layer)
    if not (by_order or is_graph or layer.is_multi_backend(rt)):
        return Matching.OBJECT, walk(rt, model, ()).inventory()
    if not isinstance(layer, Model):
        # An `.h5` file holds a layer only as a part of a model.
        holder = rt.library.call(rt, f"{layer.package}.Model")
        holder.set_attribute(rt, "layer", model)
        layer = holder.unwrap()
    assert isinstance(layer, Model)
    return Matching.ORDER, datasets(rt, layer, Matching.ORDER).inventory
