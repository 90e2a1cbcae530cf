"""A restored layer drops one of its saved weights.

## Why it matters

A Saver ignores keys that it does not ask for. A layer that was trained with a bias or a scale, and
is restored without it, computes something else and raises nothing.

Whole layers and optimizer state may go unused.

## Example

```python
import tensorflow as tf

with tf.Graph().as_default(), tf.Session() as session:
    tf.layers.dense(tf.ones([1, 8]), 2, name="logits")
    session.run(tf.global_variables_initializer())
    tf.train.Saver().save(session, "out/model")

with tf.Graph().as_default(), tf.Session() as session:
    tf.layers.dense(tf.ones([1, 8]), 2, use_bias=False, name="logits")
    tf.train.Saver().restore(session, "out/model")
```

## Use instead

```python
import tensorflow as tf

with tf.Graph().as_default(), tf.Session() as session:
    tf.layers.dense(tf.ones([1, 8]), 2, name="logits")
    session.run(tf.global_variables_initializer())
    tf.train.Saver().save(session, "out/model")

with tf.Graph().as_default(), tf.Session() as session:
    tf.layers.dense(tf.ones([1, 8]), 2, name="logits")
    tf.train.Saver().restore(session, "out/model")
```
"""

from collections.abc import Iterator

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.restore.faults.fault import FaultKind
from tflint_ckpt.rules.shared.failures import faults
from tflint_ckpt.rules.shared.rule import Rule

RULE = Rule("CKP209", "unused-weights", Severity.WARNING, __doc__)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    return faults(analysis, RULE, FaultKind.UNUSED)
