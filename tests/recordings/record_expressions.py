"""Record what real TensorFlow and numpy make of the expressions in `expressions/`.

    python record_expressions.py

Run it with TensorFlow 1.15. A file holds a preamble, a line `# ---`, and one expression a line.
"""

import json
from pathlib import Path

FOLDER = Path(__file__).resolve().parent / "expressions"
MAX_CONTENT = 16


def expressions(name):
    """The preamble of a file, and its expressions."""
    preamble, lines = (FOLDER / f"{name}.txt").read_text(encoding="utf-8").split("# ---\n")
    return preamble, lines.splitlines()


def tensor_facts(preamble, expression):
    """Each resulting tensor, and the names that were taken at the top of the graph."""
    import tensorflow.compat.v1 as tf

    def describe(tensor):
        if tensor is None:
            return None
        reached = tf.gradients(tensor, operands) if tensor.dtype.is_floating else []
        return {
            "shape": None if tensor.shape.ndims is None else tensor.shape.as_list(),
            "dtype": tensor.dtype.base_dtype.name,
            "name": tensor.name,
            "gradients": sorted(
                operands[i].op.name for i, g in enumerate(reached) if g is not None
            ),
        }

    with tf.Graph().as_default() as graph:
        names = {}
        exec(preamble, names)
        operands = [v for v in names.values() if tf.is_tensor(v) and v.dtype.is_floating]
        results = tf.nest.flatten(eval(expression, names))
        taken = sorted(name for name in graph._names_in_use if "/" not in name)
        return {"names": taken, "results": [describe(tensor) for tensor in results]}


def array_facts(preamble, expression):
    import numpy as np

    def describe(value):
        if isinstance(value, (list, tuple)):
            return [describe(item) for item in value]
        if not isinstance(value, (np.ndarray, np.generic)):
            return value
        content = value.ravel().tolist() if value.size <= MAX_CONTENT else None
        return {"shape": list(value.shape), "dtype": value.dtype.name, "content": content}

    names = {}
    exec(preamble, names)
    return describe(eval(expression, names))


def record(name, facts):
    preamble, lines = expressions(name)
    rows = (f" {json.dumps(line)}:\n  {json.dumps(facts(preamble, line))}" for line in lines)
    (FOLDER / f"{name}.json").write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    record("numpy", array_facts)
    record("ops", tensor_facts)
