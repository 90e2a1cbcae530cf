"""A file cannot be parsed, so nothing in it is checked.

## Why it matters

The variables, saves and restores in the file are invisible, and a restore that depends on them
cannot be verified. The rest of the project is still checked.

Only files that matter to the analysis are parsed, so this is no general syntax check. If the file
is broken on purpose, as a template is, add it to `exclude`.

## Example

```python
import tensorflow as tf

weights = tf.get_variable("weights", [784, 10]
```

## Use instead

```python
import tensorflow as tf

weights = tf.get_variable("weights", [784, 10])
```
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.rules.shared.rule import Rule

if TYPE_CHECKING:
    from tflint_ckpt.analysis.analysis import Analysis

RULE = Rule("CKP001", "unreadable-source", Severity.WARNING, __doc__)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    for path, error in analysis.unreadable.items():
        yield RULE.diagnostic(
            error.location,
            f"this file is not checked: {error.message}",
            help="fix the file, or add it to `exclude`",
            subject=path,
        )
