"""Which of the loading code's custom objects stands for each one that a file names."""

from collections.abc import Iterator, Mapping
from itertools import permutations
from math import perm

from tflint_ckpt.frameworks.base.surface.table import parameters
from tflint_ckpt.frameworks.keras.saving.part_names import is_built_in
from tflint_ckpt.repair.remap.whole.entries import (
    Json,
    bare,
    entries_in,
    is_librarys,
    saved_name,
)

_MOST_TRIALS = 24


def by_name(
    config: Json, supplied: Mapping[str, str], renames: Mapping[str, str]
) -> dict[str, str]:
    """By a map's entry, by the same name, or by the same name in another package."""
    found = {name: name for name in supplied}
    for name in dict.fromkeys(_names_in(config)):
        wanted = renames.get(name) or renames.get(bare(name)) or name
        alike = [key for key, own in supplied.items() if bare(wanted) in (bare(key), own)]
        if wanted in supplied or len(alike) == 1:
            found[name] = wanted if wanted in supplied else alike[0]
    return found


def _names_in(config: Json) -> Iterator[str]:
    for entry in entries_in(config):
        name = saved_name(entry)
        is_kerass = ">" not in name and (is_built_in(name, 2) or parameters(f"keras.layers.{name}"))
        is_told = entry["class_name"] != "function" and is_librarys(entry) is not None
        if not (is_librarys(entry) if is_told else is_kerass):
            yield name
        for key in ("activation", "recurrent_activation") * isinstance(entry["config"], dict):
            if isinstance(word := entry["config"].get(key), str) and ">" in word:
                yield word


def lost_classes(config: Json, found: Mapping[str, str]) -> list[str]:
    """The custom layers and models that nothing stands for, if the config marks them."""
    own = (each for each in entries_in(config) if is_librarys(each) is False)
    layers = (each for each in own if "build_config" in each or "inbound_nodes" in each)
    return list(dict.fromkeys(name for name in map(saved_name, layers) if name not in found))


def successions(config: Json, lost: list[str], found: Mapping[str, str]) -> list[dict[str, str]]:
    """Each way to give the lost classes to objects that the file does not name, if few."""
    taken = {found.get(name) for name in _names_in(config)}
    free = sorted(set(found.values()) - taken)
    if not lost or perm(len(free), len(lost)) > _MOST_TRIALS:
        return []
    return [dict(zip(lost, each, strict=True)) for each in permutations(free, len(lost))]


def notes(config: Json, found: Mapping[str, str]) -> list[str]:
    changed = (name for name in dict.fromkeys(_names_in(config)) if found.get(name, name) != name)
    return [f"The config names `{found[name]}` in place of `{name}`." for name in changed]


def renamed(data: Json, found: Mapping[str, str]) -> Json:
    """A config of Keras 3 with today's names."""
    if isinstance(data, list):
        return [renamed(each, found) for each in data]
    if not isinstance(data, dict):
        return data
    new = {key: renamed(each, found) for key, each in data.items()}
    if "config" not in data or "class_name" not in data or is_librarys(data):
        return new
    if (name := found.get(saved_name(data), saved_name(data))) == saved_name(data):
        return new
    if data["class_name"] == "function":
        return new | {"config": name}
    return new | {"module": None, "class_name": bare(name), "registered_name": name}
