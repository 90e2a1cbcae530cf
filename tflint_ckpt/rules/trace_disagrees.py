"""A trace found other variables than the source predicts.

## Why it matters

With `--trace`, the traced variables are the ones that are checked. Without it, this save or restore
is judged on a wrong prediction. Either the program does something that its source does not show,
or tflint-ckpt's model of TensorFlow has a bug, which is worth reporting.

Only a prediction that was held to be certain counts. Closing a gap is no disagreement.

## Example

Code in a string is not read:

```python
import timeit
import tensorflow.compat.v1 as tf

tf.disable_eager_execution()
tf.get_variable("weights", [784, 10])
timeit.timeit("import tensorflow as tf; tf.compat.v1.get_variable('bias', [10])", number=1)
tf.train.Saver().save(tf.Session(), "model.ckpt")
```

## Use instead

```python
import tensorflow.compat.v1 as tf

tf.disable_eager_execution()
tf.get_variable("weights", [784, 10])
tf.get_variable("bias", [10])
tf.train.Saver().save(tf.Session(), "model.ckpt")
```
"""

from collections.abc import Iterator

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.restore.wording import some
from tflint_ckpt.rules.shared.rule import Rule

RULE = Rule("CKP302", "trace-disagrees", Severity.INFO, __doc__)

_SHOWN = 5


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    for run in analysis.runs:
        for location, differences in run.disagreements:
            keys = [key for key, _ in differences]
            rows = [f"{key}   {difference}" for key, difference in differences[:_SHOWN]]
            yield RULE.diagnostic(
                location,
                f"the trace and the source disagree about {some(keys)}",
                help="the traced variables are used; a check without --trace is unreliable here",
                keys=keys,
                details=[*rows, f"run: {run.label}"],
                inputs=run.inputs,
            )
