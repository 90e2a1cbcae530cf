"""A layer whose automatic number ends up in a checkpoint key.

## Why it matters

Unnamed layers are called `dense`, `dense_1` and so on, in the order in which they are built.
Adding, removing or reordering one renames the layers after it. A scope that is opened twice is
numbered in the same way. The rule is quiet where names play no part, as under object-based saving.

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

from collections.abc import Iterator

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.core.inventory import Naming
from tflint_ckpt.restore.wording import some
from tflint_ckpt.rules.shared.rule import Rule
from tflint_ckpt.rules.shared.saved_variables import automatic_names

RULE = Rule("CKP102", "unnamed-layer", Severity.INFO, __doc__, lockable=True)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    for name, variables in automatic_names(analysis, Naming.LAYER).items():
        keys = [variable.key for variable in variables]
        yield RULE.diagnostic(
            name.location,
            f"this is named automatically, so the order of creation decides {some(keys, 2)}",
            help="give it a name= or scope= that is unique",
            keys=keys,
        )
