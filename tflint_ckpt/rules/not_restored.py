"""A restore succeeds, and leaves weights or statistics at their initial values.

## Why it matters

The model then predicts from random weights, with no message. The usual ways there are a Saver that
is made too early, a `var_list` or warm start over trainable variables only, and a tolerant loader
that skips every key it cannot find.

Layers that are left out and then trained, as in fine-tuning, are not reported. It is an error when
a variable is read without even being initialized, since TensorFlow then raises.

## Example

```python
import tensorflow as tf

net = tf.layers.batch_normalization(tf.ones([8, 4]), name="norm")
saver = tf.train.Saver(tf.trainable_variables())
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    saver.restore(session, "out/model")
    session.run(net)
```

## Use instead

```python
import tensorflow as tf

net = tf.layers.batch_normalization(tf.ones([8, 4]), name="norm")
saver = tf.train.Saver()
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    saver.restore(session, "out/model")
    session.run(net)
```
"""

from collections.abc import Iterator

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.restore.faults.fault import FaultKind
from tflint_ckpt.restore.faults.manual_loaders import loaders_that_take_nothing
from tflint_ckpt.rules.shared.failures import faults
from tflint_ckpt.rules.shared.rule import Rule

RULE = Rule("CKP206", "not-restored", Severity.WARNING, __doc__)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    return faults(analysis, RULE, FaultKind.NOT_RESTORED, loaders_that_take_nothing)
