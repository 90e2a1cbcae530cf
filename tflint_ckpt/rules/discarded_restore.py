"""Restored values are thrown away before they are used.

## Why it matters

The restore succeeds, and the model still runs on fresh weights: an initializer runs afterwards, the
model runs in another session, or the values went into another copy of it, such as the one that
`import_meta_graph` adds beside a model that is already built.

`init_from_checkpoint` and slim's `assign_from_checkpoint` only prepare a load, so it is a warning
when no initializer or op carries that out.

It also warns when a save of initial values replaces the trained checkpoint before the restore, when
initial values are copied over the restored ones, and when `build` makes the weights again.

It is quiet when the values are read or copied over first, and when only some layers are initialized
again and then trained.

## Example

```python
import tensorflow as tf

logits = tf.layers.dense(tf.ones([1, 8]), 2, name="logits")
with tf.Session() as session:
    tf.train.Saver().restore(session, "out/model")
    session.run(tf.global_variables_initializer())
    session.run(logits)
```

## Use instead

```python
import tensorflow as tf

logits = tf.layers.dense(tf.ones([1, 8]), 2, name="logits")
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    tf.train.Saver().restore(session, "out/model")
    session.run(logits)
```
"""

from collections.abc import Iterator

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.core.rule import Rule
from tflint_ckpt.restore.faults.fault import FaultKind
from tflint_ckpt.rules.shared.failures import faults

RULE = Rule("CKP208", "discarded-restore", Severity.ERROR, __doc__)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    return faults(analysis, RULE, FaultKind.DISCARDED)
