"""Save, fix, and see whether each variable gets its own value back. It needs TensorFlow 1.15."""

import subprocess
import sys
from pathlib import Path

from benchmarks.differential.oracle import Oracle
from benchmarks.differential.program import RESTORE_MARK, Program, Script
from benchmarks.differential.upkeep.outcomes import Kind, Outcome
from benchmarks.differential.upkeep.scripts import SCRIPT, command, ending_in, write_project
from tflint_ckpt.commands.fix import fix
from tflint_ckpt.discovery.opening import open_project

_IDLE = Script("")
# A fix keeps the order of creation, so that tells which variable is which.
_STAMPS = (
    "listed = tf.nest.flatten(saver._var_list)",
    "stamps = [(v, 1000 + n) for n, v in enumerate(tf.global_variables()) if v in listed]",
    "stamps = [(v, np.full(v.shape, n, v.dtype.as_numpy_dtype)) for v, n in stamps]",
)


def fixed(tensorflow: Oracle, script: Script, folder: Path, python: Path | None) -> Outcome:
    """With `python`, the fixes are the unsafe ones, and it remaps the checkpoint."""
    write_project(folder, script, tensorflow.version)
    first = fix([open_project(cwd=folder)], unsafe=bool(python))
    key_map = next(iter(first.write()), None)
    if not (key_map if python else first.finding_count):
        return Outcome(Kind.UNCHANGED)
    if fix([open_project(cwd=folder)], unsafe=bool(python)).finding_count:
        return Outcome(Kind.UNSTABLE)

    checkpoint = folder / "old" / "model"
    if invalid := save(tensorflow, script, checkpoint):
        return Outcome(Kind.INVALID, invalid)
    if python:
        old, checkpoint = checkpoint, folder / "new" / "model"
        options = [f"--map={key_map}", f"--output={checkpoint}", f"--python={python}"]
        words = [sys.executable, "-m", "tflint_ckpt", "remap", str(old), command(script), *options]
        result = subprocess.run(words, cwd=folder, capture_output=True, text=True)
        if result.returncode:
            return Outcome(Kind.BROKEN, result.stderr)
    after = script._replace(source=(folder / SCRIPT).read_text(encoding="utf-8"))
    failure = restore(tensorflow, after, checkpoint)
    return Outcome(Kind.BROKEN, failure) if failure else Outcome(Kind.EQUAL)


def save(tensorflow: Oracle, script: Script, checkpoint: Path) -> str | None:
    """Save each variable with a value of its own, and return what the script raised."""
    saving = ending_in(
        script,
        *_STAMPS,
        "session.run([v.assign(value) for v, value in stamps])",
        f"saver.save(session, {str(checkpoint)!r}, write_meta_graph=False)",
    )
    return tensorflow.truth(Program(saving, _IDLE, "", str(checkpoint))).invalid


def restore(tensorflow: Oracle, script: Script, checkpoint: Path) -> str | None:
    """Why the script does not get back the values that `save` gave."""
    restoring = ending_in(
        script,
        *_STAMPS,
        f"saver.restore(session, {str(checkpoint)!r})  {RESTORE_MARK}",
        "found = session.run([v for v, _ in stamps])",
        "wrong = [v.name for (v, a), b in zip(stamps, found) if not np.array_equal(a, b)]",
        f"assert stamps and not wrong, wrong  {RESTORE_MARK}",
    )
    truth = tensorflow.truth(Program(_IDLE, restoring, "", str(checkpoint)))
    return truth.invalid or truth.failure
