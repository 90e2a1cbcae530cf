"""A flag, environment variable, config entry or data file sets a saved dimension.

## Why it matters

The checkpoint fits only while the setting has the value that it was trained with, and nothing
records that value. Forgetting the flag at inference gives "Assign requires shapes of both tensors
to match".

Each setting is reported once. It is only info for an entry of a committed file that both sides
read, or a value that both put into the checkpoint's path. It is quiet when the restoring side reads
the value back from what training stored.

## Example

```python
import argparse
import tensorflow as tf

parser = argparse.ArgumentParser()
parser.add_argument("--units", type=int, default=128)
weights = tf.get_variable("weights", [784, parser.parse_args().units])
```

## Use instead

```python
import tensorflow as tf

UNITS = 128
weights = tf.get_variable("weights", [784, UNITS])
```
"""

from collections.abc import Iterator

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.restore.wording import some
from tflint_ckpt.rules.shared.dependencies import Aspect
from tflint_ckpt.rules.shared.rule import Rule
from tflint_ckpt.rules.shared.setting_effects import by_setting

RULE = Rule("CKP103", "config-dependent-shape", Severity.WARNING, __doc__, lockable=True)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    for effects in by_setting(analysis, Aspect.SHAPE).values():
        origin = effects.origin
        yield RULE.diagnostic(
            origin.location,
            f"{effects.subject} sets the shape of {some(effects.keys, 2)}",
            severity=effects.severity(analysis),
            help="store the value beside the checkpoint, and read it back before restoring",
            keys=effects.keys,
            related=effects.related("it sizes this variable"),
            subject=effects.word,
        )
