"""The first run of a script that either loads its model or builds it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.runs import by_script
from tflint_ckpt.core.detour import Detour
from tflint_ckpt.core.run import Run
from tflint_ckpt.frameworks.keras.saving.stored_config import UNKNOWN
from tflint_ckpt.restore.timeline import after_catching

_SAVING = re.compile(rb"\bsave(_weights|_model)?\(|Checkpoint")


def fresh_starts(runner: Runner, runs: Sequence[Run]) -> list[Run]:
    """A model that may have come from a file is not known, and so neither are its saves."""
    saving = {by_script(run) for run in runs if any(s.config != UNKNOWN for s in run.saves)}
    resuming = {
        by_script(run): run
        for run in reversed(runs)
        if by_script(run) not in saving and _may_resume(run) and _may_save(runner, run)
    }
    found, is_over = list[Run](), runner.budget.stage()
    for run in resuming.values():
        if is_over():
            runner.budget.left_out.add(runner.project.script_of(run.command) or run.command.script)
            continue
        detour = (run.command.detour or Detour())._replace(is_fresh=True)
        command = replace(run.command, detour=detour)
        found.append(runner.run(command, run.overrides, runner.earlier(run)))
    return [run for run in found if run.saves]


def _may_save(runner: Runner, run: Run) -> bool:
    return any(_SAVING.search(runner.project.sources.code(path)) for path in run.inputs)


def _may_resume(run: Run) -> bool:
    loads = (restore for restore in run.restores if restore.lacks_model)
    return bool(run.made) and any(not each.is_sure or after_catching(each, run) for each in loads)
