"""A restore could not be checked.

## Why it matters

It may work or fail. The finding says where the analysis lost track, or that no run reaches the
restore or saves its file. Restores of files from outside the project share one note.

It is a warning for the runs in the settings, which are meant to stay verified, and for a gap that
is new in a locked run.

## Example

```python
import tensorflow as tf
import layer_library

tf.layers.dense(tf.zeros([1, 784]), 10, name="logits")
with tf.Session() as session:
    tf.train.Saver().save(session, "model.ckpt")
    layer_library.dense(tf.zeros([1, 784]), 10)
    tf.train.Saver().restore(session, "model.ckpt")
```

## Use instead

```python
import tensorflow as tf

tf.layers.dense(tf.zeros([1, 784]), 10, name="logits")
saver = tf.train.Saver()
with tf.Session() as session:
    saver.save(session, "model.ckpt")
    saver.restore(session, "model.ckpt")
```
"""

from collections.abc import Iterable, Iterator

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.analysis.remedies import is_from_outside
from tflint_ckpt.core.diagnostic import Diagnostic, Related, Remedy, Severity, Status
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.rule import Rule
from tflint_ckpt.core.run import Run
from tflint_ckpt.lock.entries import LockEntry

RULE = Rule("CKP003", "unverified-restore", Severity.INFO, __doc__)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    unverified = [v for v in analysis.verdicts if v.status is Status.UNVERIFIED]
    for verdict in {v.restore.location: v for v in reversed(unverified)}.values():
        location, gaps = verdict.restore.location, verdict.gaps
        yield RULE.diagnostic(
            location,
            f"this restore is not verified: {gaps[0].message}",
            severity=_severity(verdict.run.command.name),
            help=Remedy.CHECKPOINT.value if is_from_outside(verdict) else "",
            details=[f"run: {verdict.run.label}"],
            related=[Related(*gap) for gap in gaps[:3] if gap.location != location],
            inputs=verdict.inputs,
        )
    # The lock's entry stands for a revision's that meets the same gap.
    checks = sorted(analysis.lock_checks, key=lambda locked: not locked.entry.revision)
    for gap, locked in {locked.gap: locked for locked in checks if locked.gap}.items():
        yield _unverified_entry(locked.entry, gap, locked.inputs or analysis.paths)
    for gap in analysis.cutoffs:
        yield RULE.diagnostic(
            gap.location,
            f"some runs are not verified: {gap.message}",
            help="name the runs that matter, with --run or in the settings",
            inputs=analysis.paths,
            subject=f"runs of {gap.location.path}",
        )
    for run in analysis.all_runs:
        # A discovered run may well stop for want of the arguments that its user gives.
        if stop := run.cutoff if run.command.discovered else run.stopped or run.cutoff:
            part = "the rest" if stop == run.stopped else "a part"
            yield RULE.diagnostic(
                stop.location,
                f"{part} of this run is not verified: {stop.message}",
                severity=_severity(run.command.name),
                details=[f"run: {run.label}"],
                inputs=run.inputs,
                subject=f"run {run.label}",
                version_1_subject=f"run {run.command.name or _as_typed(run)}",
            )


def _unverified_entry(entry: LockEntry, gap: Gap, inputs: Iterable[str]) -> Diagnostic:
    what = f"the locked checkpoint {entry.label}"
    accept = "to accept that, delete its entry from the lock and run `tflint-ckpt lock`"
    if entry.revision:
        what, accept = f"the checkpoint {entry.label} at {entry.revision}", ""
    was_unknown = entry.revision and entry.inventory.gaps
    return RULE.diagnostic(
        gap.location,
        f"{what} is not verified: {gap.message}",
        severity=Severity.INFO if was_unknown else Severity.WARNING,
        help=accept,
        inputs=inputs,
        subject=f"lock {entry.label}",
    )


def _as_typed(run: Run) -> str:
    modes = ((run.setting(name), value) for name, value in run.overrides.items())
    words = (word for setting, value in modes if setting for word in setting.words(value))
    return " ".join([run.command.with_all_values(), *words])


def _severity(name_in_settings: str | None) -> Severity:
    return Severity.INFO if name_in_settings is None else Severity.WARNING
