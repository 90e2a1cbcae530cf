"""The loader will raise, although no key or shape is at fault.

## Why it matters

Keras and TensorFlow refuse a load for reasons of their own, and often with a message
that points elsewhere:

- The model is not built, so it has no variables to fill.
- The file has a format that this version of Keras, or this loader, does not read.
- The file has more layers or weights than the model, in a format that demands equal counts.
- A custom class is neither registered nor among `custom_objects`.
- The path is a `pathlib.Path` where only a string is taken, or has square brackets, which
  TensorFlow reads as a pattern.
- The Saver is made after its graph is finalized.
- A new optimizer meets the state of a legacy one.
- `assert_consumed`, `assert_existing_objects_matched` or `assert_nontrivial_match` fails.

A save that Keras refuses is reported too, since it leaves nothing to load. Where only some of the
project's possible versions refuse, the restore is reported as unverified.

## Example

```python
import tensorflow as tf

weights = tf.Variable(tf.zeros([784, 10]))
path = tf.train.Checkpoint(weights=weights, step=tf.Variable(0)).save("out/model")
tf.train.Checkpoint(weights=weights).restore(path).assert_consumed()
```

## Use instead

```python
import tensorflow as tf

weights = tf.Variable(tf.zeros([784, 10]))
path = tf.train.Checkpoint(weights=weights, step=tf.Variable(0)).save("out/model")
status = tf.train.Checkpoint(weights=weights).restore(path)
status.expect_partial().assert_existing_objects_matched()
```
"""

from collections.abc import Iterator

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.core.rule import Rule
from tflint_ckpt.restore.faults.fault import FaultKind
from tflint_ckpt.restore.faults.refusals import refused_saves
from tflint_ckpt.rules.shared.failures import faults

RULE = Rule("CKP210", "load-refused", Severity.ERROR, __doc__)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    return faults(analysis, RULE, FaultKind.REFUSED, refused_saves)
