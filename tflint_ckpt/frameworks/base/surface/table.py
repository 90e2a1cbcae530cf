"""The signatures and members of each release, as `scripts/record_surface.py` records them."""

import ast
import json
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any

import cramjam


class Release(Enum):
    TF_1 = "tensorflow 1.15"
    TF_2 = "tensorflow 2.15"
    NEWEST = "tensorflow newest"
    KERAS_2_2 = "keras 2.2"
    KERAS_2_3 = "keras 2.3"
    KERAS_3_0 = "keras 3.0"


@dataclass(frozen=True, eq=False)
class Parameters:
    """Those of a real function."""

    positional: tuple[str, ...]
    names: tuple[str, ...]
    defaults: Mapping[str, object]
    """One that is no literal is `...`."""
    takes_args: bool
    takes_kwargs: bool

    @staticmethod
    @cache
    def parse(text: str) -> "Parameters":
        words = [word.partition("=") for word in text.split()]
        names = [name for name, _, _ in words]
        end = next((index for index, name in enumerate(names) if "*" in name), len(names))
        return Parameters(
            tuple(names[:end]),
            tuple(name for name in names if "*" not in name),
            {name: ast.literal_eval(default) for name, _, default in words if default},
            "*args" in names,
            "**kwargs" in names,
        )

    def accepts(self, count: int, keywords: tuple[str, ...]) -> bool:
        return (
            (self.takes_args or count <= len(self.positional))
            and (self.takes_kwargs or set(keywords) <= set(self.names))
            and set(keywords).isdisjoint(self.positional[:count])
        )


@cache
def recorded_name(name: str) -> str | None:
    """The three packages of Keras share their names. Other libraries are not recorded."""
    for package in ("tf.keras.", "tf_keras."):
        if name.startswith(package):
            return f"keras.{name.removeprefix(package)}"
    return name if name.startswith(("tf.", "keras.")) else None


@cache
def _lines() -> dict[str, str]:
    packed = Path(__file__).with_name("releases.jsonl.br").read_bytes()
    lines = bytes(cramjam.brotli.decompress(packed)).decode().splitlines()
    return dict(line.split("=", 1) for line in lines)


@cache
def recording(release: Release) -> Any:
    return json.loads(_lines()[release.value])


@cache
def members(release: Release, class_name: str) -> Mapping[str, str | bool]:
    """The signature of each public method, and whether each attribute can be assigned."""
    recorded = recording(release)
    ancestors = reversed(recorded["classes"].get(class_name, ()))
    return {name: kind for each in ancestors for name, kind in recorded["members"][each].items()}


@cache
def parameters(name: str) -> Mapping[Release, Parameters]:
    """Those of a function, class or method, in the releases that have it."""
    owner, _, member = name.rpartition(".")
    texts = {
        release: recording(release)["functions"].get(name, members(release, owner).get(member))
        for release in Release
    }
    return {key: Parameters.parse(text) for key, text in texts.items() if isinstance(text, str)}
