"""The generators: for graph mode, for eager code and Keras, and for programs with unknown parts."""

from collections.abc import Iterator
from itertools import count

from benchmarks.differential.choices import Choices
from benchmarks.differential.program import Program
from benchmarks.differential.styles import tf1, tf2, unknowns
from tflint_ckpt.core.target import Version


def programs(seed: int, version: Version, *, with_unknowns: bool = False) -> Iterator[Program]:
    style = unknowns if with_unknowns else tf1 if version < (2, 0) else tf2
    return (style.generate(Choices(f"{seed} {index}"), version) for index in count())
