"""A variable has another dtype than the one that was saved.

## Why it matters

A restore never converts, and stops with "expected dtype ... does not equal original dtype". The
usual case is a step counter: `tf.Variable(0)` is int32, and the global step of an Estimator int64.

It is a warning where the failure is not proved, as when no run is known to write the path.

## Example

```python
import tensorflow as tf

with tf.Graph().as_default(), tf.Session() as session:
    tf.get_variable("weights", [784, 10])
    session.run(tf.global_variables_initializer())
    tf.train.Saver().save(session, "model.ckpt")

with tf.Graph().as_default(), tf.Session() as session:
    tf.get_variable("weights", [784, 10], tf.float64)
    tf.train.Saver().restore(session, "model.ckpt")
```

## Use instead

```python
import tensorflow as tf

def build():
    tf.get_variable("weights", [784, 10])

with tf.Graph().as_default(), tf.Session() as session:
    build()
    session.run(tf.global_variables_initializer())
    tf.train.Saver().save(session, "model.ckpt")

with tf.Graph().as_default(), tf.Session() as session:
    build()
    tf.train.Saver().restore(session, "model.ckpt")
```
"""

from collections.abc import Iterator

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.rules.shared.failures import failures
from tflint_ckpt.rules.shared.rule import Rule

RULE = Rule("CKP203", "dtype-mismatch", Severity.ERROR, __doc__)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    return failures(
        analysis,
        RULE,
        lambda difference: len(difference.retyped) == len(difference.failing),
        "were saved with another dtype",
    )
