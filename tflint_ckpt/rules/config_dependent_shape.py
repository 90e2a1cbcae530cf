"""A flag, environment variable, config entry or data file sets a saved dimension.

## Why it matters

The checkpoint fits only while the setting has the value that it was trained with, and nothing
records that value. Forgetting the flag at inference gives "Assign requires shapes of both tensors
to match".

A model gets one finding, which lists its settings. It is a warning when a restoring run can get
another value than the saving run had:

- The two scripts each define the setting, or read it from different files.
- Their commands pass it on one side only, or with different values.
- The saving script takes it, and the restoring script has a constant in its place.

Otherwise it is info, as for one definition or config file that both sides read, a value that both
put into the checkpoint's path, or a model that nothing restores. The rule is quiet when the
restoring side reads the value back from what training stored.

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

from collections.abc import Iterator, Sequence

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.core.rule import Rule
from tflint_ckpt.rules.shared.dependencies import Aspect
from tflint_ckpt.rules.shared.setting_effects import by_setting, listed

RULE = Rule("CKP103", "config-dependent-shape", Severity.WARNING, __doc__, lockable=True)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    for effects in by_setting(analysis, Aspect.SHAPE).values():
        yield effects.diagnostic(analysis, RULE, "sets the shape of", "it sizes this variable")


def summary(places: Sequence[Diagnostic]) -> str:
    return f"{len(places)} settings set the shapes of this model: {listed(places)}"
