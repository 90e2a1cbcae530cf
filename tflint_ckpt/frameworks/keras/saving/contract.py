"""What of a model's config a later version of the program has to honour.

Keras rebuilds its own layers whatever the program becomes. So a contract has the graph only where
one of the program's classes makes weights in it, and otherwise just what names the program's code.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from tflint_ckpt.frameworks.keras.saving.part_names import is_built_in
from tflint_ckpt.frameworks.keras.saving.stored_config import (
    CODE,
    HAS_EACH,
    LIBRARY,
    OWN,
    PARTS,
    TENSOR,
    UNKNOWN,
    Json,
    has_own_code,
    is_object,
    is_part,
    objects_in,
)
from tflint_ckpt.frameworks.layers.catalog import KINDS

MODEL = "model"
"""The graph, or `UNKNOWN`. Absent where the program's code has no say in the weights."""
LAYERS = "layers"
"""The layers with the program's code that the graph does not show."""
TRAINING = "compile_config"

_FIELDS = """
    class_name registered_name module name config build_config inbound_nodes user_defined code
""".split()  # noqa: SIM905
_SCORES = ("loss", "metrics", "weighted_metrics")
_NAME = re.compile(r"[\w./<>-]{1,80}")
_WORD = re.compile(r"[A-Za-z_]{0,24}\d{0,3}")
_SECRET = re.compile(r"(token|secret|key|password|credentials?|vocabulary)$", re.I)
_TUNED = re.compile(r"drop|^rate$|eps|momentum|std|decay|smooth|learning_rate|^l[12]$")
_ANY_FRACTION = 0.1
"""Stands for a rate that sizes nothing. An unknown one would make `if rate > 0` uncertain."""
_MOST_ITEMS = 32


@dataclass(frozen=True)
class ContractWriter:
    defines: Callable[[str], bool]
    """Whether the project has a class or function of that name."""
    spells: Callable[[str], bool]
    """Whether a text is public already, as one in the project's code is."""

    def contract(self, config: Json, *, with_graph: bool = True) -> dict[str, Json]:
        """Empty for a model that is all Keras's own."""
        config = self._marked(config)
        parts = [each for each in config.get(PARTS, ()) if LIBRARY not in each]
        leaves = parts if PARTS in config else list(leaves_of(config))
        own = [self._entry(each) for each in leaves if has_own_code(each)]
        contract: dict[str, Json] = {}
        if with_graph and any(map(_may_make_weights, leaves)):
            contract[MODEL] = UNKNOWN if PARTS in config else self._entry(config)
        if own and contract.get(MODEL, UNKNOWN) == UNKNOWN:
            contract[LAYERS] = _distinct(map(_unconnected, own))
            contract |= {} if config.get(HAS_EACH, True) else {HAS_EACH: False}
        if training := self._training(config.get(TRAINING) or config.get("training_config")):
            contract[TRAINING] = training
        return contract

    def _marked(self, data: Json, *, by_name: bool = True) -> Json:
        """A real file does not say which of its names are the program's."""
        if isinstance(data, list):
            return [self._marked(each, by_name=by_name) for each in data]
        if not isinstance(data, dict):
            return data
        if is_object(data) and (OWN in data or self.defines(data["class_name"].rpartition(">")[2])):
            # What the program's own class makes of a text is its own business.
            by_name = False
        named = {key: self._by_name(key, each) for key, each in data.items()} if by_name else data
        marked = {key: self._marked(each, by_name=by_name) for key, each in named.items()}
        if not is_object(data) or OWN in data or _is_library(data.get("module")):
            return marked
        is_function = data["class_name"] == "function"
        name = data.get("config") if is_function else data.get("registered_name")
        name = str(name or data["class_name"])
        bare = name.rpartition(">")[2]
        may_be_kerass = name == bare and not data.get("module") and bare in KINDS
        if may_be_kerass or is_built_in(name, 3) or not self.defines(bare):
            return marked
        return marked | {"registered_name": name, OWN: True}

    def _by_name(self, key: str, data: Json) -> Json:
        """An `.h5` file has a function as its bare name."""
        is_name = key in ("loss", "fn", "activation") and isinstance(data, str)
        if is_name and not is_built_in(data, 3) and self.defines(data.rpartition(">")[2]):
            return {"class_name": "function", "config": data}
        return data

    def _training(self, training: Json) -> Json:
        if not isinstance(training, dict):
            return None
        own = {key: filter(has_own_code, objects_in(training.get(key))) for key in _SCORES}
        kept: dict[str, Json] = {key: _distinct(map(self._outline, own[key])) for key in own}
        optimizer = training.get("optimizer") or training.get("optimizer_config")
        if has_own_code(optimizer):
            kept["optimizer"] = self._outline(optimizer)
        return {key: each for key, each in kept.items() if each}

    def _outline(self, entry: Json) -> Json:
        """An object that has no say in the weights: only the names of its arguments count."""
        config = entry.get("config")
        if not isinstance(config, dict) or config == UNKNOWN:
            return self._entry(entry)
        held = {key: each for key, each in config.items() if is_object(each) and has_own_code(each)}
        names = dict.fromkeys(config if OWN in entry else ())
        outlines = {key: self._outline(each) for key, each in held.items()}
        return self._entry(entry | {"config": {}}) | {"config": names | outlines}

    def _entry(self, entry: Json) -> Json:
        kept = {key: entry[key] for key in _FIELDS if entry.get(key) is not None}
        config, name = kept.get("config"), entry["class_name"]
        for key in kept.keys() & {"build_config", "inbound_nodes"}:
            kept[key] = self._value(kept[key], _NAME.fullmatch)
        if name == "__lambda__":
            kept["config"] = {}
        elif isinstance(config, dict) and config.get("class_name") != UNKNOWN["class_name"]:
            kept["config"] = dict(self._arguments(entry, config))
        elif CODE not in entry:
            kept["config"] = self._value(config, _NAME.fullmatch)
        return kept

    def _arguments(self, entry: Json, config: Json) -> Iterator[tuple[str, Json]]:
        is_own, name = OWN in entry, entry["class_name"]
        for key, each in config.items():
            if key == "dtype" and isinstance(each, dict) and isinstance(each.get("config"), dict):
                yield key, self._value(each["config"].get("name"), _NAME.fullmatch)
            elif key in ("name", "dtype", "input_layers", "output_layers") or name == TENSOR:
                yield key, self._value(each, _NAME.fullmatch)
            elif key == "layers" and isinstance(each, list) and all(map(is_object, each)):
                yield key, list(map(self._entry, each))
            elif isinstance(each, float) and 0 < each < 1 and (not is_own or _TUNED.search(key)):
                yield key, _ANY_FRACTION
            elif key == "function" and name == "Lambda" and not is_object(each):
                yield key, UNKNOWN
            elif is_own or not _is_tuning(key, each):
                is_public = self._is_public if is_own else _WORD.fullmatch
                yield key, self._value(each, (lambda _: None) if _SECRET.search(key) else is_public)
            elif name == "Activation":
                yield key, "linear"

    def _is_public(self, text: str) -> bool:
        return bool(_WORD.fullmatch(text)) and (is_built_in(text, 3) or self.spells(text))

    def _value(self, data: Json, is_public: Callable[[str], object]) -> Json:
        if isinstance(data, str):
            return data if is_public(data) else UNKNOWN
        if not isinstance(data, dict | list) or data == UNKNOWN:
            return data
        if is_object(data):
            return self._entry(data)
        if isinstance(data, list):
            is_data = len(data) > _MOST_ITEMS and not any(objects_in(data))
            return UNKNOWN if is_data else [self._value(each, is_public) for each in data]
        if data.get("class_name") == "__tuple__":
            items = data["items"] if "items" in data else data["config"]["value"]
            items = self._value(items, is_public)
            return UNKNOWN if items == UNKNOWN else {"class_name": "__tuple__", "items": items}
        if len(data) > _MOST_ITEMS or not all(map(_WORD.fullmatch, data)):
            return UNKNOWN
        return {
            key: self._value(each, (lambda _: None) if _SECRET.search(key) else is_public)
            for key, each in data.items()
        }


def of_classes(classes: Mapping[str, Sequence[str]]) -> dict[str, Json]:
    """The contract of a lock that has only the name and the config keys of each custom layer."""
    layers = [
        {"class_name": name.rpartition(">")[2], "registered_name": name, OWN: True}
        | {"config": dict.fromkeys(keys, UNKNOWN)}
        for name, keys in classes.items()
    ]
    return {MODEL: UNKNOWN, LAYERS: layers} if layers else {}


def leaves_of(model: Json) -> Iterator[Json]:
    """Its layers, with those of Keras's nested models in their place."""
    config = model.get("config")
    layers = config.get("layers") if isinstance(config, dict) else config
    if OWN not in model and isinstance(layers, list):
        for each in layers:
            yield from leaves_of(each)
    else:
        yield model


def own_names(data: Json) -> Iterator[str]:
    """Those under which it has the program's classes and functions, at any depth."""
    for entry in objects_in(data):
        if OWN in entry and not _is_library(entry.get("module")):
            yield entry["registered_name"]
        yield from own_names(entry.get("config"))


def _may_make_weights(entry: Json) -> bool:
    """Whether the program's code may decide which weights a layer has."""
    config = entry.get("config", UNKNOWN)
    if OWN in entry or not isinstance(config, dict):
        return entry["class_name"] != "function" and OWN in entry
    if config == UNKNOWN:
        return entry["class_name"] in ("Sequential", "Functional", "Model")
    held = [each for key, each in config.items() if key.endswith("activation") or not is_part(key)]
    return entry == UNKNOWN or any(map(_may_make_weights, objects_in(held)))


def _is_tuning(key: str, value: Json) -> bool:
    """Whether an argument of one of Keras's layers is free to change."""
    has_weights = (
        is_object(value) and key.endswith("activation") and "name" in value.get("config", ())
    )
    return key == "seed" or (is_part(key) and not has_own_code(value) and not has_weights)


def _is_library(module: str | None) -> bool:
    return str(module).partition(".")[0] in ("keras", "tf_keras", "tensorflow")


def _unconnected(layer: Json) -> Json:
    """Without what tells where in the graph it is."""
    entry = {key: each for key, each in layer.items() if key in _FIELDS}
    for key in ("name", "inbound_nodes", "build_config"):
        entry.pop(key, None)
    if isinstance(entry["config"], dict) and "name" in entry["config"]:
        entry["config"] = entry["config"] | {"name": "layer"}
    return entry


def _distinct(entries: Iterator[Json]) -> list[Json]:
    return [each for _, each in sorted({repr(each): each for each in entries}.items())]
