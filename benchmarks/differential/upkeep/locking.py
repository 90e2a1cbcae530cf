"""Lock a script, edit it, and hold CKP301 against a real resume from the old checkpoint."""

from pathlib import Path

from benchmarks.differential.oracle import Oracle, Truth
from benchmarks.differential.program import RESTORE_MARK, Program, Script
from benchmarks.differential.upkeep.outcomes import Kind, Outcome
from benchmarks.differential.upkeep.scripts import ending_in, save_of, write_project
from tflint_ckpt.commands.check import check
from tflint_ckpt.commands.lock import lock
from tflint_ckpt.core.diagnostic import Severity
from tflint_ckpt.core.options import Options
from tflint_ckpt.core.shape import is_known
from tflint_ckpt.discovery.opening import open_project

_RESUMES = {
    "saver.": 'saver.restore(session, "{}")',
    "model.": "model.load_weights('{}')",
    "tf.saved_model.": "tf.train.Checkpoint(model).restore('{}')",
    "": "root.restore('{}')",
}
"""By how the statement that saves begins."""

# The oracle sees no swap in a graph, so the scripts tell weights apart by the lines that make them.
_MAKERS = (
    "import json",
    "listed = [v for v in tf.trainable_variables() if v in tf.nest.flatten(saver._var_list)]",
    "frames = {v.name: [f[3] for f in v.op.traceback if f[0] == __file__] for v in listed}",
    "makers = {k: [f for f in frames[k] if f != 'main()'] for k in frames}",
)
_KEEP_MAKERS = "with open('makers.json', 'w') as file: json.dump(makers, file)"
_FIND_SWAPS = (
    "with open('makers.json') as file: old = json.load(file)",
    "moved = [k for k in makers if k in old and makers[k] != old[k]]",
    "moved = [k for k in moved if makers[k] in old.values() or old[k] in makers.values()]",
    f"assert not moved, f'swapped: {{moved}}'  {RESTORE_MARK}",
)


def _resume(tensorflow: Oracle, program: Program, script: Script) -> Truth:
    load = next(load for start, load in _RESUMES.items() if save_of(script).startswith(start))
    saving, lines = program.original, [f"{load.format(program.checkpoint)}  {RESTORE_MARK}"]
    if tensorflow.version < (2, 0):
        saving = ending_in(saving, *_MAKERS, _KEEP_MAKERS, save_of(saving))
        lines += [*_MAKERS, *_FIND_SWAPS]
    return tensorflow.truth(Program(saving, ending_in(script, *lines), "", program.checkpoint))


def locked(tensorflow: Oracle, program: Program, edited: Script, folder: Path) -> Outcome:
    truth = _resume(tensorflow, program, edited)
    if truth.invalid:
        return Outcome(Kind.INVALID, truth.invalid)
    if truth.silent and _resume(tensorflow, program, program.original).failure:
        return Outcome(Kind.NEVER_WHOLE)

    write_project(folder, program.original, tensorflow.version)
    lock(str(folder), Options())
    (folder / "train.py.locked").write_text(program.original.source, encoding="utf-8")
    write_project(folder, edited, tensorflow.version)
    project = open_project(cwd=folder)
    found = {each.code: each for each in check([project]).report.diagnostics}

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
