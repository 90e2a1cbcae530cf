"""What a user's save of a guarded model holds, in the format that its Keras would choose."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tflint_ckpt.core.events import Matching, Save
from tflint_ckpt.core.guard import FOLDER
from tflint_ckpt.core.inventory import Gap, Inventory, Role
from tflint_ckpt.frameworks.base import eager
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
    rt: Runtime,
    results: Sequence[Value],
    inputs: Sequence[Value],
    first_variable: int,
    failures: Sequence[Gap],
) -> None:
    """`failures` kept the calls from their end, so that the model may have more."""
    saved = list(_contents(rt, results, inputs, first_variable))
    for index, (name, (matching, found)) in enumerate(saved):
        kept = tuple(each for each in found.variables if each.role is not Role.SLOT)
        inventory = replace(found, variables=kept, gaps=(*found.gaps, *failures[:1]))
        path = f"{FOLDER}/{index}/{name}"
        config = _config(rt, results[0]) if len(saved) == 1 else None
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


def _contents(
    rt: Runtime, results: Sequence[Value], inputs: Sequence[Value], first_variable: int
) -> Iterator[tuple[str, _Contents]]:
    leaves = [leaf for result in results for leaf in flatten(result)]
    models = dict.fromkeys(filter(is_model, leaves), _WEIGHTS)
    models = models or {model: name for leaf in leaves for name, model in held_models(leaf)}
    layers = (
        [
            layer
            for node in rt.state(KerasHistory).nodes.values()
            if isinstance(layer := node.layer.unwrap(), KerasLayer) and layer.all_weights(rt).all
        ]
        if not models
        else []
    )
    outputs = [leaf for leaf in leaves if is_symbolic(rt, leaf)]
    if layers and inputs and outputs:
        graph = rt.library.call(rt, f"{layers[0].package}.Model", List(inputs), List(outputs))
        models = dict.fromkeys(filter(is_model, [graph]), _WEIGHTS)
    for model, name in models.items():
        yield name, _of_model(rt, model)
    if not models and not (layers and eager.is_eager(rt)):
        made = rt.findings.variables[first_variable:]
        variables = {v.key: v for v in made if v.is_model_state and not v.local}.values()
        found = rt.findings
        yield (
            _WEIGHTS,
            (Matching.NAME, Inventory(tuple(variables), found.path_gaps, blocks=found.blocks)),
        )


def _of_model(rt: Runtime, model: Value) -> _Contents:
    layer = model.unwrap()
    if isinstance(layer, KerasLayer) and layer.is_keras_3(rt):
        found = Datasets(rt, layer)
        PathWalk(rt, found, is_keras_3=True, is_stored=True).visit(layer, "")
        return Matching.PATH, found.inventory
    if isinstance(layer, Model) and (layer.is_multi_backend(rt) or not is_subclassed(rt, layer)):
        return Matching.ORDER, datasets(rt, layer, Matching.ORDER).inventory
    if isinstance(layer, KerasLayer) and layer.is_multi_backend(rt):
        # This Keras has no other format, and saves a layer only as a part of a model.
        holder = rt.library.call(rt, f"{layer.package}.Model")
        holder.set_attribute(rt, "layer", model)
        return _of_model(rt, holder)
    return Matching.OBJECT, walk(rt, model, ()).inventory()
