"""Masks of padded steps, where Keras 3 passes or applies them in another way than Keras 2."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tflint_ckpt.repair.remap.whole.calls import GraphCall, Output, written
from tflint_ckpt.repair.remap.whole.entries import (
    Json,
    functional_entry,
    is_custom,
    is_operation,
    library_entry,
)

_MERGES = ("Add", "Subtract", "Average", "Concatenate")
_FILLS = ("Multiply", "Maximum", "Minimum", "Softmax")
"""They give other values at the masked steps."""
_TAKES = re.compile(r".*(RNN|GRU|LSTM(\dD)?)|Bidirectional|GlobalAveragePooling1D")
"""These can be handed a mask of their input."""
_PASSES = re.compile(
    r".*(Dropout|ReLU|Normalization|Attention)|Activation|ActivityRegularization|Dense|ELU"
    r"|GaussianNoise|Identity|Lambda"
)


class StepMask(NamedTuple):
    source: str
    """The layer that makes Keras 2's. Empty if no single one does."""
    arrives: bool
    """Keras 3 has the same there."""


_OTHER = StepMask("", arrives=False)
Masks = Sequence[StepMask | None]


def with_masks(model: Json, *, is_recent: bool) -> tuple[Json, list[str]]:
    """With each mask that would be lost as an argument, and a line for each that cannot be one."""
    problems: list[str] = []
    _flow(problems, model, [])
    if problems and model["class_name"] == "Sequential" and (graph := _as_graph(model, is_recent)):
        return with_masks(graph, is_recent=is_recent)
    return model, list(dict.fromkeys(problems))


def _flow(problems: list[str], entry: Json, masks: Masks) -> StepMask | None:
    """The mask of a layer's output, from those of its inputs."""
    kind, config = entry["class_name"], entry["config"]
    mask = next(filter(None, masks), None)
    if "input_layers" in config:
        return _through_graph(problems, config, masks)
    if kind == "Sequential":
        for each in config["layers"]:
            mask = mask if each["class_name"] == "InputLayer" else _flow(problems, each, [mask])
        return _left(mask, masks)
    if kind == "Masking" or config.get("mask_zero"):
        return StepMask(str(config.get("name")), arrives=True)
    if mask is None or is_operation(entry):
        return None
    is_reader = is_custom(entry) or _TAKES.fullmatch(kind) or kind.endswith("Attention")
    if kind in _FILLS or (is_reader and any(each and not each.arrives for each in masks)):
        problems.append(f"{config.get('name')} ({kind}): Keras 3 masks its steps in another way")
    if kind in _MERGES:
        # Keras 2 keeps the steps that all masks keep, and Keras 3 those that any does.
        if not mask.source or len({each and each.source for each in masks}) > 1:
            return _OTHER
        return mask._replace(arrives=all(each and each.arrives for each in masks))
    if kind in ("Rescaling", "Normalization"):
        # Only Keras 3 passes it on.
        return _OTHER
    if kind == "TimeDistributed" or config.get("layer", entry)["config"].get("return_sequences"):
        # The newest releases drop it.
        return mask._replace(arrives=False)
    return masks[0] if is_custom(entry) or _PASSES.fullmatch(kind) else None


def _left(mask: StepMask | None, given: Masks) -> StepMask | None:
    """Outside its model, a layer's name may be another's."""
    is_given = mask is None or mask.source in {each.source for each in given if each}
    return mask if is_given or mask is None else mask._replace(source=f"/{mask.source}")


def _through_graph(problems: list[str], config: Json, given: Masks) -> StepMask | None:
    found = dict(zip(_ends(config["input_layers"]), given, strict=False))
    for entry in list(config["layers"]):
        for call in entry["inbound_nodes"]:
            named = (each for key, each in call["kwargs"].items() if key != "initial_state")
            masks = _masks_of(found, [call["args"], *named])
            first = masks[0] if masks else None
            is_lost = (
                first and not first.arrives and not any(given) and "mask" not in call["kwargs"]
            )
            takes = not is_custom(entry) and _TAKES.fullmatch(entry["class_name"])
            if first and is_lost and takes and (made := _computed(config["layers"], first.source)):
                call["kwargs"]["mask"], masks = made, [first._replace(arrives=True)]
            mask = _flow(problems, entry, masks)
            is_mixed = len(entry["inbound_nodes"]) > 1 and (mask or found.get(entry["name"]))
            found[entry["name"]] = _of_shared(mask, found.get(entry["name"])) if is_mixed else mask
    return _left(next(filter(None, map(found.get, _ends(config["output_layers"]))), None), given)


def _of_shared(*masks: StepMask | None) -> StepMask:
    """The calls of one layer may have different masks."""
    return StepMask("", all(each.arrives for each in masks if each))


def _computed(layers: list[Json], source: str) -> Json:
    """The tensor of a layer's mask, from new operations that change no layer's depth."""
    named = {each["name"]: each for each in layers}
    if source not in named:
        return None
    (call,), config = named[source]["inbound_nodes"], named[source]["config"]
    padding = config.get("mask_value", 0)
    steps: list[tuple[str, Json, Json]] = [("NotEqual", {"name": f"{source}_mask_0"}, [padding])]
    steps += [("Any", {"axis": -1}, [])] * (named[source]["class_name"] == "Masking")
    tensor = call["args"][0]
    for index, (kind, settings, more) in enumerate(steps):
        name = f"{source}_mask_{index}"
        if name not in named:
            nodes = [written(GraphCall([tensor, *more]))]
            entry = library_entry("keras.src.ops.numpy", kind, settings)
            # Early releases make the calls in the order of the list.
            place = layers.index(named[source])
            layers.insert(place, entry | {"name": name, "inbound_nodes": nodes})
        tensor = written(GraphCall([Output(name, 0, 0)]))["args"][0]
    return tensor


def _as_graph(model: Json, is_recent: bool) -> Json:
    """A Sequential model cannot give its layers further arguments."""
    layers = model["config"]["layers"]
    names = [each["config"].get("name") for each in layers]
    if layers[0]["class_name"] != "InputLayer" or not all(names):
        return None
    calls = [[], *([written(GraphCall([Output(name, 0, 0)]))] for name in names[:-1])]
    listed = [
        each | {"name": name, "inbound_nodes": nodes}
        for each, name, nodes in zip(layers, names, calls, strict=True)
    ]
    ends = {"input_layers": [names[0], 0, 0], "output_layers": [names[-1], 0, 0]}
    written_ends = {key: each if is_recent else [each] for key, each in ends.items()}
    return functional_entry(model["config"] | {"layers": listed} | written_ends)


def _ends(data: Json) -> list[str]:
    if isinstance(data, list) and data and isinstance(data[0], str):
        return [data[0]]
    members = map(data.get, sorted(data)) if isinstance(data, dict) else data
    return [name for each in members for name in _ends(each)]


def _masks_of(found: Mapping[str, StepMask | None], data: Json) -> list[StepMask | None]:
    if isinstance(data, dict) and "keras_history" in data:
        return [found.get(data["keras_history"][0])]
    members = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return [mask for each in members for mask in _masks_of(found, each)]
