"""State that the model learns is left out of the checkpoint.

## Why it matters

A Saver covers only its `var_list`, or the variables that exist when it is made. Batch norm's moving
statistics are not trainable, so `tf.trainable_variables()` misses them. Nothing fails: the restored
model just runs with initial values. So it does when all training comes after the last save.

Leaving out whole layers through `var_list` is reported only when a restoring run uses them. Nothing
is reported when the inference runs are seen to do without what is left out.

## Example

```python
import tensorflow as tf

net = tf.layers.batch_normalization(tf.ones([8, 4]), training=True, name="norm")
saver = tf.train.Saver(tf.trainable_variables())
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    session.run(tf.get_collection(tf.GraphKeys.UPDATE_OPS))
    saver.save(session, "out/model")
```

## Use instead

```python
import tensorflow as tf

net = tf.layers.batch_normalization(tf.ones([8, 4]), training=True, name="norm")
saver = tf.train.Saver()
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    session.run(tf.get_collection(tf.GraphKeys.UPDATE_OPS))
    saver.save(session, "out/model")
```
"""

from collections.abc import Iterator

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.core.diagnostic import Cause, Diagnostic, Severity, Status
from tflint_ckpt.core.events import Matching, Train, Use
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.rule import Rule
from tflint_ckpt.restore.faults.fault import FaultKind
from tflint_ckpt.restore.faults.omissions import never_saved
from tflint_ckpt.restore.faults.outside_root import untrained_copies
from tflint_ckpt.restore.faults.tracking import untracked
from tflint_ckpt.restore.timeline import touched_by
from tflint_ckpt.rules.shared.failures import faults

RULE = Rule("CKP205", "never-saved", Severity.WARNING, __doc__)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    # A restore that asks for what was left out already fails aloud, with this cause.
    told = {
        related.location
        for verdict in analysis.verdicts
        if verdict.diagnosis and verdict.diagnosis.cause is Cause.SAVER_SCOPE
        for related in verdict.diagnosis.related
    }
    blamed = {verdict.fault.location for verdict in analysis.verdicts if verdict.fault}
    quiet = told | (set(map(_sufficient_saver, analysis.verdicts)) - blamed)
    found = faults(
        analysis,
        RULE,
        FaultKind.NEVER_SAVED,
        lambda run: (*never_saved(run), *untracked(run), *untrained_copies(run)),
    )
    return (diagnostic for diagnostic in found if diagnostic.location not in quiet)


def _sufficient_saver(verdict: Verdict) -> Location | None:
    """The Saver whose checkpoint is seen to hold all that an inference run reads."""
    save, events = verdict.source and verdict.source.save, verdict.run.events
    if not save or verdict.status is not Status.VERIFIED:
        return None
    infers = touched_by(events, Use) and not any(isinstance(event, Train) for event in events)
    return save.saver if infers and save.matching is Matching.NAME else None
