"""A flag, environment variable, config entry or data file decides which variables exist.

## Why it matters

Under another value the model has other keys, and the restore fails with "Key ... not found in
checkpoint", or leaves saved layers unused.

A model gets one finding, which lists its settings, except those that CKP103 lists. As there, it is
a warning only when a restoring run can get another value than the saving run had, and the rule is
quiet when the restoring side reads the value back from what training stored.

## Example

```python
import os
import tensorflow as tf

net = tf.placeholder(tf.float32, [None, 16])
if os.environ.get("BATCH_NORM"):
    net = tf.layers.batch_normalization(net, name="norm")
```

## Use instead

```python
import tensorflow as tf

net = tf.placeholder(tf.float32, [None, 16])
net = tf.layers.batch_normalization(net, name="norm")
```
"""

from collections.abc import Iterator, Sequence

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.core.rule import Rule
from tflint_ckpt.rules.shared.dependencies import Aspect
from tflint_ckpt.rules.shared.setting_effects import by_setting, listed

RULE = Rule("CKP104", "config-dependent-structure", Severity.WARNING, __doc__, lockable=True)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    shaping = by_setting(analysis, Aspect.SHAPE)
    for setting, effects in by_setting(analysis, Aspect.EXISTENCE, Aspect.NAME).items():
        if setting in shaping:
            continue
        yield effects.diagnostic(analysis, RULE, "decides if the model has", "it takes effect here")


def summary(places: Sequence[Diagnostic]) -> str:
    return f"{len(places)} settings decide which variables this model has: {listed(places)}"
