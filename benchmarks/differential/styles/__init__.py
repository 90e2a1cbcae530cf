"""The generators. A style is a module here with `generate(choices: Choices) -> Program`."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from itertools import count

from benchmarks.differential.choices import Choices
from benchmarks.differential.program import Program

STYLES = sorted(module.name for module in pkgutil.iter_modules(__path__))


def programs(style: str, seed: int) -> Iterator[Program]:
    generate = import_module(f"{__name__}.{style}").generate
    return (generate(Choices(f"{seed} {index}")) for index in count())
