"""Taking secrets out of an older lock, which holds each value as it was typed.

The lock holds only those values of a command that are seen to shape the run. A text that the
program merely tests, as in `if args.token:`, is stored as U+FFFC, and is replayed as an unknown
text that is not empty. A required flag that is left out is unknown too. URLs lose their user,
password, query and fragment.

A value is withheld only as far as a replay gives the same variables without it. So the lock holds
`bert-large` for `8 if args.model.endswith("large") else 4`, and only the start of a token for
`args.token.startswith("hf_")`.
"""

from collections.abc import Iterator
from dataclasses import replace

from tflint_ckpt.analysis.incomplete_runs import damaged_inputs, unknown_part
from tflint_ckpt.analysis.lock.locked_runs import replay
from tflint_ckpt.analysis.lock.values import stored_settings
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.core.run import Run, Setting, as_text
from tflint_ckpt.core.shape import shape_origins
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.lock.entries import Basis, LockEntry


def without_secrets(runner: Runner, entry: LockEntry) -> LockEntry:
    """Only a run that builds the locked variables shows which values they do not need."""
    if not any(isinstance(value, str | list) for value in entry.settings.values()):
        return entry
    runs = (run for key in entry.runs if (run := replay(runner, entry, key)))
    intact = (run for run in runs if not any(damaged_inputs(runner.project, run)))
    settings = dict(entry.settings)
    for run in (run for run in intact if _builds(run, entry)):
        settings |= stored_settings(runner, run, run.transfers, _settings_to_keep(run, entry))
    return replace(entry, settings=settings)


def _builds(run: Run, entry: LockEntry) -> bool:
    if entry.basis is Basis.FILE:
        return bool(run.transfers)
    locked = entry.inventory.by_key.keys()
    return any(not s.inventory.gaps or s.inventory.by_key.keys() >= locked for s in run.saves)


def _settings_to_keep(run: Run, entry: LockEntry) -> Iterator[Setting]:
    """The entry's settings, less those that may decide a variable that was known and is not."""
    known = {variable.key for variable in entry.inventory.variables if not unknown_part(variable)}
    lost = [variable for variable in run.made if variable.key in known and unknown_part(variable)]
    needed = {origin for variable in lost for origin in shape_origins(variable.shape)}
    whole = (name for name, value in entry.settings.items() if HOLE not in as_text(value))
    for setting in filter(None, map(run.setting, whole)):
        is_missing_file = any(path.endswith(str(setting.value)) for path in run.sought)
        if setting.origin not in needed and not (lost and is_missing_file):
            yield setting
