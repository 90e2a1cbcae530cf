"""The generators: one for graph mode, and one for eager code and Keras."""

from collections.abc import Iterator
from itertools import count

from benchmarks.differential.choices import Choices
from benchmarks.differential.program import Program
from benchmarks.differential.styles import tf1, tf2
from tflint_ckpt.core.target import Version


def programs(seed: int, version: Version) -> Iterator[Program]:
    style = tf1 if version < (2, 0) else tf2
    return (style.generate(Choices(f"{seed} {index}"), version) for index in count())
