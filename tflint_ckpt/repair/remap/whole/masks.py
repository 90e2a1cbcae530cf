"""Where a mask of padded steps has another effect in Keras 3 than in Keras 2."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from tflint_ckpt.repair.remap.whole.entries import Json, is_custom, is_operation

Mask = str | None
"""The layer that made it, or `_DIFFERS`."""

_DIFFERS = "/"
_MERGES = ("Add", "Subtract", "Average")
_FILLS = ("Multiply", "Maximum", "Minimum", "Softmax")
"""They give other values at the masked steps."""
_READS = re.compile(r".*(RNN|GRU|LSTM(\dD)?|Attention)|Bidirectional|GlobalAveragePooling1D")
_PASSES = re.compile(
    r".*(Dropout|ReLU|Normalization|Attention)|Activation|ActivityRegularization|Dense|ELU"
    r"|GaussianNoise|Identity|Lambda"
)


def mask_problems(model: Json) -> list[str]:
    problems: list[str] = []
    _flow(problems, model, [])
    return list(dict.fromkeys(problems))


def _flow(problems: list[str], entry: Json, masks: Sequence[Mask]) -> Mask:
    """The mask of a layer's output, from those of its inputs."""
    kind, config = entry["class_name"], entry["config"]
    mask = next(filter(None, masks), None)
    if "input_layers" in config:
        return _through_graph(problems, config, masks)
    if kind == "Sequential":
        for each in config["layers"]:
            mask = mask if each["class_name"] == "InputLayer" else _flow(problems, each, [mask])
        return mask
    if kind == "Masking" or config.get("mask_zero"):
        return str(config.get("name"))
    if mask is None or is_operation(entry):
        return None
    is_reader = is_custom(entry) or _READS.fullmatch(kind)
    if kind in _FILLS or (is_reader and _DIFFERS in masks):
        problems.append(f"{config.get('name')} ({kind}): Keras 3 masks its steps in another way")
    if kind in _MERGES:
        # Keras 2 keeps the steps that all masks keep, and Keras 3 those that any does.
        return mask if len(set(masks)) == 1 else _DIFFERS
    if kind in ("Concatenate", "Rescaling", "Normalization"):
        return mask if len(set(masks)) == 1 and kind == "Concatenate" else _DIFFERS
    if kind == "TimeDistributed" or config.get("layer", entry)["config"].get("return_sequences"):
        # In the newest releases, they drop it.
        return _DIFFERS
    return masks[0] if is_custom(entry) or _PASSES.fullmatch(kind) else None


def _through_graph(problems: list[str], config: Json, given: Sequence[Mask]) -> Mask:
    starts = zip(_ends(config["input_layers"]), given, strict=False)
    found: dict[str, Mask] = dict(starts)
    for entry in config["layers"]:
        masks = partial(_masks_of, found)
        for call in entry["inbound_nodes"]:
            mask = _flow(problems, entry, masks(call["args"]) + masks(call["kwargs"]))
            found[entry["name"]] = found.get(entry["name"]) or mask
    return next(filter(None, map(found.get, _ends(config["output_layers"]))), None)


def _ends(data: Json) -> list[str]:
    if isinstance(data, list) and data and isinstance(data[0], str):
        return [data[0]]
    members = map(data.get, sorted(data)) if isinstance(data, dict) else data
    return [name for each in members for name in _ends(each)]


def _masks_of(found: Mapping[str, Mask], data: Json) -> list[Mask]:
    if isinstance(data, dict) and "keras_history" in data:
        return [found.get(data["keras_history"][0])]
    members = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return [mask for each in members for mask in _masks_of(found, each)]
