"""The entries of a Keras config, each of which stands for a class or a function."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

Json = Any

_LIBRARIES = ("keras", "tf_keras", "tensorflow")


class Untranslatable(Exception):
    """Why Keras 3 has no equal of something in a config."""


@dataclass(frozen=True)
class ConfigReader:
    """The `load_model` that is to open the result."""

    supplied: Mapping[str, str] = field(default_factory=dict)
    """The name under which it finds each custom object, by the name in the file."""
    shapeless: frozenset[str] = frozenset()
    is_recent: bool = True

    def need_recent(self, what: str) -> None:
        if not self.is_recent:
            raise Untranslatable(f"{what} is translated only for Keras 3.5 or later")

    def name_of(self, name: str) -> str:
        if name not in self.supplied:
            raise Untranslatable(f"`{name}` is not Keras 3's, and the loading code lacks it")
        return self.supplied[name]


def plain(data: Json) -> Json:
    """With lists for tuples and shapes, which each format of Keras 2 writes in its own way."""
    if isinstance(data, list):
        return [plain(each) for each in data]
    if not isinstance(data, dict):
        return data
    if data.get("class_name") in ("__tuple__", "TensorShape"):
        items = data["items"] if "items" in data else data["config"]
        return plain(items["value"] if isinstance(items, dict) else items)
    return {key: plain(each) for key, each in data.items()}


def is_entry(data: Json) -> bool:
    return isinstance(data, dict) and isinstance(data.get("class_name"), str) and "config" in data


def entries_in(data: Json) -> Iterator[Json]:
    """At any depth, the outer ones first."""
    if is_entry(data):
        yield data
    if isinstance(data, dict | list):
        for each in data.values() if isinstance(data, dict) else data:
            yield from entries_in(each)


def saved_name(entry: Json) -> str:
    """The name by which Keras looks it up among the custom objects."""
    if entry["class_name"] == "function":
        return str(entry["config"])
    return str(entry.get("registered_name") or entry["class_name"])


def bare(name: str) -> str:
    """Without the package that it is registered in."""
    return name.rpartition(">")[2]


def is_librarys(entry: Json) -> bool | None:
    """None where the format does not say."""
    return str(entry["module"]).partition(".")[0] in _LIBRARIES if "module" in entry else None


def is_custom(entry: Json) -> bool:
    """For an entry in the form of Keras 3."""
    return not is_librarys(entry)


def is_operation(entry: Json) -> bool:
    return str(entry.get("module")).startswith("keras.src.ops.")


def library_entry(module: str, class_name: str, config: Json) -> dict[str, Json]:
    return {"module": module, "class_name": class_name, "config": config, "registered_name": None}


def functional_entry(config: Json) -> dict[str, Json]:
    entry = library_entry("keras.src.models.functional", "Functional", config)
    return entry | {"registered_name": "Functional"}


def custom_entry(name: str, config: Json) -> dict[str, Json]:
    return {"module": None, "class_name": bare(name), "config": config, "registered_name": name}


def custom_function(name: str) -> dict[str, Json]:
    return library_entry("builtins", "function", name) | {"registered_name": "function"}


def new_name(name: str) -> str:
    """Keras 3 forbids a slash in a layer's name."""
    return name.replace("/", "_")
