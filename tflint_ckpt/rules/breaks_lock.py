"""Checkpoints that the lock records, or that an earlier revision saved, would no longer restore.

## Why it matters

An edit to a model changes its saving and its restoring side together. They still agree, every test
passes, and last month's checkpoints no longer load. This rule holds today's code to the lock, or to
the revision of `--against`, by each format's own way of matching.

Each edit gives one finding, at the changed line, however many checkpoints it breaks. Among several
edits, it is the one without which they restore again; "probably" marks one that was not confirmed.
The old text comes from git. Without it, the finding is at the setting or the line that gives the
first changed variable its size or name.

Keep the old name or size, or convert the old files with the `remap` command in the finding's help.
To give up locked checkpoints, run `tflint-ckpt lock` again.

## Example

With this locked at 10 classes:

```python
import tensorflow as tf

weights = tf.get_variable("weights", [784, 12])
with tf.Session() as session:
    tf.train.Saver().save(session, "out/model")
```

## Use instead

```python
import tensorflow as tf

weights = tf.get_variable("weights", [784, 10])
with tf.Session() as session:
    tf.train.Saver().save(session, "out/model")
```
"""

from collections.abc import Iterator
from dataclasses import replace

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.analysis.lock.checking import LockCheck
from tflint_ckpt.analysis.lock.culprit import Culprit
from tflint_ckpt.core.diagnostic import Diagnostic, Related, Severity
from tflint_ckpt.core.events import Save
from tflint_ckpt.core.rule import Rule
from tflint_ckpt.lock.entries import Basis, LockEntry
from tflint_ckpt.restore import failing_keys
from tflint_ckpt.restore.faults.fault import Fault
from tflint_ckpt.restore.wording import one_per_place, sorted_keys
from tflint_ckpt.rules.shared.failures import evidence, folded

RULE = Rule("CKP301", "breaks-lock", Severity.ERROR, __doc__)

_OUTCOMES = {
    Severity.ERROR: "would no longer restore",
    Severity.WARNING: "may no longer restore",
    Severity.INFO: "restores only into the model that it stores",
}


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    found = (
        _diagnostic(locked, culprit)
        for locked in analysis.lock_checks
        if locked.comparison and locked.fault
        for culprit in locked.culprits or [None]
    )
    worst_first = sorted(found, key=lambda each: list(Severity).index(each.severity))
    # A break whose edit is not known joins one that takes effect at the same place.
    edits = {d.effect: d.location for d in reversed(worst_first) if d.location != d.effect}

    def edit_of(each: Diagnostic) -> object:
        is_bare = each.location == each.effect
        return edits.get(each.effect, each.location) if is_bare else each.location, each.effect

    return folded(worst_first, edit_of)


def _diagnostic(locked: LockCheck, culprit: Culprit | None) -> Diagnostic:
    entry, comparison, fault = locked.entry, locked.comparison, locked.fault
    assert comparison and fault
    difference = comparison.strictly
    if culprit and culprit.share:
        fault, difference = culprit.share
    severity = Severity.INFO if locked.is_rebuilt else _severity(fault)
    message = f"{_subject(entry)} {_OUTCOMES[severity]}: {fault.message}"
    verb = "saved here" if isinstance(comparison.transfer, Save) else "restored here"
    transfer = Related(comparison.transfer.location, "defined here" if entry.guard else verb)
    related = [*fault.diagnosis.related, transfer]
    location, remedy = fault.location, fault.diagnosis.help
    if culprit:
        link = ", so" if culprit.is_shown else ", which is probably why"
        message = f"{culprit.change}{link} {message}"
        location, remedy = culprit.location, culprit.remedy or remedy
        related[:0] = (Related(at, "part of the same edit") for at in culprit.elsewhere)
        related[:0] = [Related(fault.location, "it takes effect here")]
    if locked.is_rebuilt:
        remedy = "each reader builds the old model from the file, so nothing has to change"
    found = RULE.diagnostic(
        location,
        message,
        severity=severity,
        help=remedy + _how_to_accept(entry),
        keys=sorted_keys(fault.variables),
        cause=fault.diagnosis.cause,
        reason=fault.diagnosis.reason,
        details=[*evidence(difference), f"run: {comparison.run.label}"],
        related=one_per_place(each for each in related if each.location[:2] != location[:2]),
        inputs=locked.inputs,
        source=entry.label,
        name=_name(entry),
        failures=[*failing_keys.of_difference(difference)] or failing_keys.of_fault(fault),
    )
    return replace(found, effect=fault.location)


def _severity(fault: Fault) -> Severity:
    return Severity.ERROR if fault.proved else Severity.WARNING


def _name(entry: LockEntry) -> str:
    return entry.runs[0] if entry.guard else entry.label


def _subject(entry: LockEntry) -> str:
    if entry.guard:
        when = f"at {entry.revision}" if entry.revision else "as it was locked"
        return f"a checkpoint of {_name(entry)} {when}"
    if entry.revision:
        return f"the checkpoint {entry.label} at {entry.revision}"
    kind = "released file" if entry.basis is Basis.FILE else "locked checkpoint"
    return f"the {kind} {entry.label}"


def _how_to_accept(entry: LockEntry) -> str:
    if entry.revision:
        return ""
    if entry.basis is Basis.FILE:
        return ". To give up that file, delete its entry from the lock"
    return ". To give up the old checkpoints, run `tflint-ckpt lock`"
