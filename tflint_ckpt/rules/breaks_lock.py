"""Checkpoints that the lock records would no longer restore.

## Why it matters

An edit to a model changes its saving and its restoring side together. They still agree, every test
passes, and last month's checkpoints no longer load. `tflint-ckpt lock` records what the runs save,
and this rule holds today's code to that record, by each format's own way of matching.

It is reported at the line that creates the variable, or at the save for a variable that is gone.
An edit under which the old checkpoints still restore passes. To accept a break, run
`tflint-ckpt lock` again.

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

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic, Related, Severity
from tflint_ckpt.core.events import Save
from tflint_ckpt.lock.entries import Basis
from tflint_ckpt.restore import failing_keys
from tflint_ckpt.restore.wording import sorted_keys
from tflint_ckpt.rules.shared.failures import evidence, folded
from tflint_ckpt.rules.shared.rule import Rule

RULE = Rule("CKP301", "breaks-lock", Severity.ERROR, __doc__)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    return folded(_breaks(analysis))


def _breaks(analysis: Analysis) -> Iterator[Diagnostic]:
    for guard in analysis.guards:
        entry, trial, fault = guard.entry, guard.trial, guard.fault
        if trial is None or fault is None:
            continue
        is_file = entry.basis is Basis.FILE
        accept = "delete its entry from the lock" if is_file else "run `tflint-ckpt lock`"
        verb = "saved here" if isinstance(trial.transfer, Save) else "restored here"
        related = [*fault.diagnosis.related, Related(trial.transfer.location, verb)]
        yield RULE.diagnostic(
            fault.location,
            f"the locked checkpoint {entry.label} would no longer restore: {fault.message}",
            severity=Severity.ERROR if fault.proved else Severity.WARNING,
            help=f"{fault.diagnosis.help}. To give up the old checkpoints, {accept}",
            keys=sorted_keys(fault.variables),
            cause=fault.diagnosis.cause,
            reason=fault.diagnosis.reason,
            details=[*evidence(trial.strictly), f"run: {trial.run.label}"],
            related=[each for each in related if each.location != fault.location],
            inputs=guard.inputs,
            source=entry.label,
            failures=[*failing_keys.of_difference(trial.strictly)] or failing_keys.of_fault(fault),
        )
