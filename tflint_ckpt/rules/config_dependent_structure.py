"""A flag, environment variable, config entry or data file decides which variables exist.

## Why it matters

Under another value the model has other keys, and the restore fails with "Key ... not found in
checkpoint", or leaves saved layers unused.

Each setting is reported once, and not again when it also sets a shape. It is only info for an entry
of a committed file that both sides read, or a value that both put into the checkpoint's path. It is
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

from collections.abc import Iterator

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.restore.wording import some
from tflint_ckpt.rules.shared.dependencies import Aspect
from tflint_ckpt.rules.shared.rule import Rule
from tflint_ckpt.rules.shared.setting_effects import by_setting

RULE = Rule("CKP104", "config-dependent-structure", Severity.WARNING, __doc__, lockable=True)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    shaping = by_setting(analysis, Aspect.SHAPE)
    for setting, effects in by_setting(analysis, Aspect.EXISTENCE, Aspect.NAME).items():
        if setting in shaping:
            continue
        origin, keys = effects.origin, effects.keys
        yield RULE.diagnostic(
            origin.location,
            f"{effects.subject} decides if the model has {some(keys, 2)}",
            severity=effects.severity(analysis),
            help="store the value beside the checkpoint, and read it back before restoring",
            keys=keys,
            related=effects.related("it takes effect here"),
            subject=effects.word,
        )
