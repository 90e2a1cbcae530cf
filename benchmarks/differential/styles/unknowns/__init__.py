"""Programs with sizes, layers, counts and conditions that only a real run can know.

They come from the files and packages of `unseen/`, which are the same for both scripts.
"""

from benchmarks.differential.choices import Choices
from benchmarks.differential.program import Program, Script
from benchmarks.differential.styles.unknowns import eager, graph, sizes
from tflint_ckpt.core.target import Version

IMPORTS = """import collections
import json
import pickle

import corpus
import numpy as np
import tensorflow as tf
import {package}
"""


def generate(choices: Choices, version: Version) -> Program:
    family = graph if version < (2, 0) else eager

    def script(c: Choices, *, saves: bool) -> Script:
        package = c.settle("package", ["extra_layers", "extra_layers", "toolbox"])
        body = [*sizes.definitions(c), *family.body(c, version, saves=saves)]
        source = "\n".join([IMPORTS.format(package=package), *body, ""])
        return Script(source.replace("PACKAGE", package))

    original = script(choices, saves=True)
    is_equal = choices.settle("equal", range(3)) == 0
    replay = Choices(choices.seed) if is_equal else choices.mutated()
    twin, path = script(replay, saves=False), family.checkpoint(choices, version)
    mutation = str(replay.changed)
    return Program(original, twin, mutation, path, version, has_unknowns=True, is_equal=is_equal)
