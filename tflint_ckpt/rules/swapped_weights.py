"""Keys and shapes fit, but the weights land in other variables.

## Why it matters

Automatic names follow the order of creation. When two sides create equally shaped layers in another
order, or in the order of a set, each gets the other's weights and nothing fails. The same happens
when a Saver's `var_list` gives variables each other's names.

Variables are told apart by the source line that creates them, by the loop item that they are
created for, and by the Python name that they are bound to.

## Example

```python
import tensorflow as tf

with tf.Graph().as_default(), tf.Session() as session:
    mean = tf.layers.dense(tf.ones([1, 8]), 2)
    variance = tf.layers.dense(tf.ones([1, 8]), 2)
    session.run(tf.global_variables_initializer())
    tf.train.Saver().save(session, "out/model")

with tf.Graph().as_default(), tf.Session() as session:
    variance = tf.layers.dense(tf.ones([1, 8]), 2)
    mean = tf.layers.dense(tf.ones([1, 8]), 2)
    tf.train.Saver().restore(session, "out/model")
```

## Use instead

```python
import tensorflow as tf

with tf.Graph().as_default(), tf.Session() as session:
    mean = tf.layers.dense(tf.ones([1, 8]), 2, name="mean")
    variance = tf.layers.dense(tf.ones([1, 8]), 2, name="variance")
    session.run(tf.global_variables_initializer())
    tf.train.Saver().save(session, "out/model")

with tf.Graph().as_default(), tf.Session() as session:
    variance = tf.layers.dense(tf.ones([1, 8]), 2, name="variance")
    mean = tf.layers.dense(tf.ones([1, 8]), 2, name="mean")
    tf.train.Saver().restore(session, "out/model")
```
"""

from collections.abc import Iterator

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.core.rule import Rule
from tflint_ckpt.restore.faults.fault import FaultKind
from tflint_ckpt.rules.shared.failures import faults

RULE = Rule("CKP207", "swapped-weights", Severity.WARNING, __doc__)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    return faults(analysis, RULE, FaultKind.SWAPPED)
