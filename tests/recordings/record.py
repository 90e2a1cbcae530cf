"""Record what real TensorFlow makes of the programs in `programs/`.

    python record.py [NAME...]

Run it with TensorFlow 1.15, which means Python 3.7. A file in `programs/` holds a preamble and
then programs, each after a line `# --- name`. Each program runs in a fresh graph, and its global
variables are written to NAME.json as key, shape and dtype.
"""

import json
import linecache
import re
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
_HEADER = re.compile(r"^# --- (.+)\n", re.MULTILINE)


def programs(path):
    """The programs of a file by name, each with the preamble."""
    preamble, *parts = _HEADER.split(path.read_text(encoding="utf-8"))
    names = parts[::2]
    if len(set(names)) < len(names):
        raise ValueError(f"{path.name} uses a program's name twice")
    return {name: preamble + parts[2 * index + 1] for index, name in enumerate(names)}


def execute(name, source):
    import tensorflow as tf

    # This also resets the default graph, and Keras's automatic names.
    tf.keras.backend.clear_session()
    # AutoGraph reads the source of a layer's `call`.
    path = f"{name}.py"
    linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
    exec(compile(source, path, "exec"), {"__name__": "__main__"})


def variables(name, source):
    import tensorflow.compat.v1 as tf

    execute(name, source)
    return list({row[0]: row for row in map(as_saved, tf.global_variables())}.values())


def as_saved(variable):
    """The parts of a partitioned variable are saved as one."""
    name, shape, whole = variable.op.name, variable.shape, variable._save_slice_info
    if whole:
        return [whole.full_name, list(map(int, whole.full_shape)), variable.dtype.base_dtype.name]
    return [name, None if shape.ndims is None else shape.as_list(), variable.dtype.base_dtype.name]


def record(path):
    """Write one variable to a line, so that a change reads well as a diff."""
    entries = []
    for name, source in programs(path).items():
        rows = ",".join(f"\n  {json.dumps(row)}" for row in variables(name, source))
        entries.append(f" {json.dumps(name)}: [{rows}\n ]")
    text = "{\n" + ",\n".join(entries) + "\n}\n"
    (HERE / f"{path.stem}.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    folder = HERE / "programs"
    for file in [folder / f"{name}.py" for name in sys.argv[1:]] or sorted(folder.glob("*.py")):
        record(file)
