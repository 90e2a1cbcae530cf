"""Record what one release of TensorFlow 2 does with the programs in `releases/changes.py`.

    python -m recordings.record_releases

Run it in `tests/` with each release that `releases/changes.json` names; the oldest need Python 3.7.
For each program, that file groups the releases by whether it raised and by the files that it left.
"""

import fcntl
import json
import os
import tempfile
from pathlib import Path

from recordings.record import execute, programs
from recordings.record_saves import written

PROGRAMS = Path(__file__).resolve().parent / "releases" / "changes.py"
OUTCOMES = PROGRAMS.with_suffix(".json")


def this_release():
    """Keras 3 is released on its own, so it is named too: `2.18 keras 3.8`."""
    import tensorflow as tf

    keras = getattr(tf.keras, "__version__", "2")
    names = [tf.__version__, keras] if keras.startswith("3.") else [tf.__version__]
    return " keras ".join(".".join(name.split(".")[:2]) for name in names)


def numbers(release):
    return [tuple(map(int, name.split("."))) for name in release.split(" keras ")]


def outcome(name, source):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            execute(name, source)
        except Exception:
            return {"raises": True, "saved": []}
        else:
            saved = sorted([file, *row] for file, rows in written() for row in rows)
            return {"raises": False, "saved": saved}
        finally:
            os.chdir(PROGRAMS.parent)


def regrouped(groups, release, found):
    """The groups, with a release moved to that of its outcome."""
    outcomes = {each: group["outcome"] for group in groups for each in group["releases"]}
    outcomes[release] = found
    by_outcome = {}
    for each in sorted(outcomes, key=numbers):
        group = {"releases": [], "outcome": outcomes[each]}
        by_outcome.setdefault(json.dumps(outcomes[each]), group)["releases"].append(each)
    return list(by_outcome.values())


def main():
    found = {name: outcome(name, source) for name, source in programs(PROGRAMS).items()}
    with OUTCOMES.open("a+", encoding="utf-8") as file:
        # Several releases may be recorded at once.
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        recorded, entries = json.loads(file.read() or "{}"), []
        for name, each in found.items():
            groups = regrouped(recorded.get(name, []), this_release(), each)
            lines = ",".join(f"\n  {json.dumps(group)}" for group in groups)
            entries.append(f" {json.dumps(name)}: [{lines}\n ]")
        file.truncate(0)
        file.write("{\n" + ",\n".join(entries) + "\n}\n")


if __name__ == "__main__":
    main()
