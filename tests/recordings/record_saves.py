"""Record the files that the programs in `saves/` write under real TensorFlow 2.

    python -m recordings.record_saves [NAME...]

Run it in `tests/` with TensorFlow 2.15, and again with the newest release. A program whose name
ends in `[2.15]` or `[newest]` is for that version only. Each runs in an empty folder, and the keys,
shapes and dtypes of every checkpoint that it leaves there go to `saves/NAME.VERSION.json`.
"""

import contextlib
import io
import json
import sys
import tempfile
import zipfile
from pathlib import Path

from recordings.record import execute, programs

SAVES = Path(__file__).resolve().parent / "saves"
VERSIONS = {"2.15": (2, 15), "newest": (2, 22)}


def programs_for(path, version):
    return {
        name: source
        for name, source in programs(path).items()
        if not name.endswith("]") or name.endswith(f"[{version}]")
    }


def bundle(prefix):
    import tensorflow as tf

    reader = tf.train.load_checkpoint(prefix)
    dtypes = reader.get_variable_to_dtype_map()
    return [
        [key, shape, dtypes[key].name]
        for key, shape in reader.get_variable_to_shape_map().items()
        if not key.endswith(("_CHECKPOINTABLE_OBJECT_GRAPH", "/OBJECT_CONFIG_JSON"))
    ]


def datasets(file):
    import h5py

    rows = []

    def visit(key, item):
        if isinstance(item, h5py.Dataset):
            rows.append([key, list(item.shape), item.dtype.name])

    with h5py.File(file, "r") as root:
        root.get("model_weights", root).visititems(visit)
    return rows


def written():
    """The checkpoints below the current folder."""
    for path in sorted(Path().rglob("*.*")):
        if path.suffix == ".index":
            prefix = path.with_suffix("").as_posix()
            yield prefix.partition("/variables/variables")[0], bundle(prefix)
        elif path.suffix == ".keras" and zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                yield path.as_posix(), datasets(io.BytesIO(archive.read("model.weights.h5")))
        elif path.suffix in (".h5", ".hdf5", ".keras"):
            yield path.as_posix(), datasets(path)


def record(path, version):
    """Write one variable to a line, so that a change reads well as a diff."""
    entries = []
    for name, source in programs_for(path, version).items():
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            execute(name, source)
            rows = sorted([file, *row] for file, rows in written() for row in rows)
        lines = ",".join(f"\n  {json.dumps(row)}" for row in rows)
        entries.append(f" {json.dumps(name)}: [{lines}\n ]")
    text = "{\n" + ",\n".join(entries) + "\n}\n"
    path.with_suffix(f".{version}.json").write_text(text, encoding="utf-8")


def main(names):
    import tensorflow as tf

    version = "2.15" if tf.__version__.startswith("2.15.") else "newest"
    for file in [SAVES / f"{name}.py" for name in names] or sorted(SAVES.glob("*.py")):
        record(file, version)


if __name__ == "__main__":
    main(sys.argv[1:])
