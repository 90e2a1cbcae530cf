"""The datasets that Keras writes to its HDF5 files, and reads from them."""

from collections import Counter

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.immutable import replace
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.variables import VariableValue
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.saving.datasets import (
    Datasets,
    is_ordered,
    is_subclassed,
)
from tflint_ckpt.frameworks.keras.saving.path_walk import PathWalk
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Elements

_TOP_LEVEL = "top_level_model_weights"


def datasets(rt: Runtime, model: Model, matching: Matching) -> Datasets:
    by_path = Datasets(rt, model)
    PathWalk(rt, by_path, model.is_keras_3(rt), matching is Matching.PATH).visit(model, "")
    if matching is Matching.PATH:
        return by_path
    found = _by_layer(rt, model)
    # Keras 2 does not track every layer that an attribute leads to. Only a whole list proves that.
    reached = [] if model.is_keras_3(rt) else [v for v in by_path.variables if v.is_model_state]
    listed = {variable.serial for variable in found.variables}
    if found.vague and any(v.certain and v.serial not in listed for v in reached):
        found.doubts.append(Gap(rt.location, "Keras may not track all the weights of this model"))
        reached = []
    return replace(found, held=[*by_path.held, *reached])


def _by_layer(rt: Runtime, model: Model) -> Datasets:
    """An `.h5` file has a group for each of `model.layers`, with its trainable weights first."""
    found, listed = Datasets(rt, model, has_names=True), model.layer_list(rt)
    layers = [layer for each in listed.items if isinstance(layer := each.unwrap(), KerasLayer)]
    if len(layers) < len(listed.all) or not is_ordered(rt, model):
        found.note_vague("the layers of this model and their order")
    groups = [(layer.label, Elements.concat(*layer.split_weights(rt))) for layer in layers]
    own = model.own_weights()
    if own.all and rt.has(Behaviour.SAVES_TOP_LEVEL_WEIGHTS):
        groups.append((Name(_TOP_LEVEL), own))
    suffix = "" if model.is_keras_3(rt) else ":0"
    repeats = Counter[str]() if _numbers_scopes(rt, model) else None
    for group, weights in groups:
        for weight, record in found.weights(weights, group.text):
            name = group.child(weight.name)
            if repeats is not None:
                repeats[weight.name.text] += 1
                scope, slash, rest = weight.name.text.partition("/")
                if number := repeats[weight.name.text] - 1:
                    name = name._replace(text=f"{group.text}/{scope}_{number}{slash}{rest}")
            entry = replace(
                record,
                key=name.text + suffix,
                certain=record.certain and name.certain,
                layer=group.text,
                auto_names=tuple(dict.fromkeys(name.automatic)),
                name_origins=name.origins,
            )
            found.variables.append(entry)
            if record.certain or (model.builds_graph(rt) and not weight.name.certain):
                found.unnamed.add(record.serial)
    if not is_ordered(rt, model):
        # Each arm of a condition may have made a layer of that name, and only one exists.
        keys = Counter(variable.key for variable in found.variables)
        found.variables = [v.in_doubt() if keys[v.key] > 1 else v for v in found.variables]
    sure = [variable for variable in found.variables if variable.certain]
    for variables, note in ((sure, found.note_unknown), (found.variables, found.note_vague)):
        if len({variable.key for variable in variables}) < len(variables):
            note("two weights have one name, so the datasets")
            break
    return found


def repeats_name(rt: Runtime, model: Model) -> bool:
    """Whether a layer surely has two weights of its own that need one dataset in an `.h5` file."""
    if model.builds_graph(rt) or not is_ordered(rt, model):
        return False
    stored = {each.serial for each in _by_layer(rt, model).variables if each.certain}
    for layer in model.descendants():
        own = {each for each in layer.own_weights().items if isinstance(each, VariableValue)}
        names = [each.name.text for each in own if each.serial in stored]
        if len(set(names)) < len(names):
            return True
    return False


def _numbers_scopes(rt: Runtime, model: Model) -> bool:
    """Whether its parts were built in Keras's own graph. No load goes by the numbers."""
    if rt.env.may_have(Behaviour.REPEATS_SCOPES) or model.builds_graph(rt):
        return False
    parts = (each.unwrap() for each in model.layer_list(rt).items)
    return all(isinstance(part, Model) and not is_subclassed(rt, part) for part in parts)
