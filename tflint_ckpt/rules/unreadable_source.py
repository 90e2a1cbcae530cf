"""A file cannot be parsed, so nothing in it is checked.

## Why it matters

No restore that depends on the file can be verified. The rest of the project is still checked.

Only files that matter to the analysis are parsed, so this is no general syntax check. If the file
is broken on purpose, as a template is, add it to `exclude`. Several such files share one finding.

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

from collections.abc import Iterator, Sequence

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.core.rule import Rule
from tflint_ckpt.restore.wording import some

RULE = Rule("CKP001", "unreadable-source", Severity.WARNING, __doc__)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    for path, error in analysis.unreadable.items():
        yield RULE.diagnostic(
            error.location,
            f"this file is not checked: {error.message}",
            help="fix the file, or add it to `exclude`",
            subject=path,
            group=[RULE.code],
        )


def summary(places: Sequence[Diagnostic]) -> str:
    paths = some((place.subject for place in places), len(places))
    return f"{len(places)} files cannot be parsed, and are not checked: {paths}"
