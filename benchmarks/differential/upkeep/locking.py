"""Lock a script, edit it, and hold CKP301 against a real resume from the old checkpoint."""

from pathlib import Path

from benchmarks.differential.oracle import Oracle, Truth
from benchmarks.differential.program import RESTORE_MARK, Program, Script
from benchmarks.differential.upkeep.outcomes import Kind, Outcome
from benchmarks.differential.upkeep.scripts import ending_in, save_of, write_project
from tflint_ckpt.core.diagnostic import Severity
from tflint_ckpt.core.shape import is_known
from tflint_ckpt.pipeline import check_project, lock_project
from tflint_ckpt.project.project import open_project

_RESUMES = {
    "saver.": 'saver.restore(session, "{}")',
    "model.": "model.load_weights('{}')",
    "tf.saved_model.": "tf.train.Checkpoint(model).restore('{}')",
    "": "root.restore('{}')",
}
"""By how the statement that saves begins."""


def _resume(tensorflow: Oracle, program: Program, script: Script) -> Truth:
    load = next(load for start, load in _RESUMES.items() if save_of(script).startswith(start))
    resuming = ending_in(script, f"{load.format(program.checkpoint)}  {RESTORE_MARK}")
    return tensorflow.truth(Program(program.original, resuming, "", program.checkpoint))


def locked(tensorflow: Oracle, program: Program, edited: Script, folder: Path) -> Outcome:
    truth = _resume(tensorflow, program, edited)
    if truth.invalid:
        return Outcome(Kind.INVALID, truth.invalid)
    if truth.silent and _resume(tensorflow, program, program.original).failure:
        return Outcome(Kind.NEVER_WHOLE)

    write_project(folder, program.original, tensorflow.version)
    lock_project(open_project(cwd=folder))
    (folder / "train.py.locked").write_text(program.original.source, encoding="utf-8")
    write_project(folder, edited, tensorflow.version)
    project = open_project(cwd=folder)
    found = {each.code: each for each in check_project(project).diagnostics}

    if fired := found.get("CKP301"):
        if truth.failure:
            return Outcome(Kind.CAUGHT)
        kind = Kind.FALSE_ERROR if fired.severity is Severity.ERROR else Kind.WARNED
        return Outcome(kind, f"{fired.message}: {fired.reason}")
    recorded = project.lock[0].inventory
    is_known_whole = all(v.certain and is_known(v.shape) for v in recorded.variables)
    if "CKP003" in found or recorded.gaps or not is_known_whole:
        return Outcome(Kind.GAP)
    return Outcome(Kind.MISSED, truth.failure) if truth.failure else Outcome(Kind.PASSED)
