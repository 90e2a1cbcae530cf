"""A layer whose automatic number ends up in a checkpoint key.

## Why it matters

Unnamed layers are called `dense`, `dense_1` and so on, in the order in which they are built.
Adding, removing or reordering one renames the layers after it. A scope that is opened twice is
numbered in the same way.

A model gets one finding, which lists the calls. The rule is quiet where names play no part, as
under object-based saving.

## Fix

`--fix` pins today's name, and `--unsafe-fixes` gives a meaningful one, as for CKP101.

## Example

```python
import tensorflow as tf

def head(features):
    return tf.layers.dense(features, 10)
```

## Use instead

```python
import tensorflow as tf

def head(features):
    return tf.layers.dense(features, 10, name="logits")
```
"""

from collections.abc import Iterator, Sequence

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.core.inventory import Naming
from tflint_ckpt.core.rule import Rule
from tflint_ckpt.restore.wording import some
from tflint_ckpt.rules.shared.joining import model_of
from tflint_ckpt.rules.shared.saved_variables import automatic_names, makers

RULE = Rule("CKP102", "unnamed-layer", Severity.INFO, __doc__, lockable=True)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    runs = makers(analysis)
    for name, variables in automatic_names(analysis, Naming.LAYER).items():
        keys = [variable.key for variable in variables]
        yield RULE.diagnostic(
            name.location,
            f"this is named automatically, so the order of creation decides {some(keys, 2)}",
            help="give it a name= or scope= that is unique",
            keys=keys,
            group=model_of(analysis, runs[name.location], variables),
        )


def summary(places: Sequence[Diagnostic]) -> str:
    keys = some((key for place in places for key in place.keys), 2)
    return f"{len(places)} calls are named automatically, so the order of creation decides {keys}"
