"""A comment suppresses a finding that is not there.

## Why it matters

A stale suppression will hide the next real fault on its line. A mistyped one hides nothing, though
it looks as if it did.

Other tools' codes in a `noqa` comment are left alone, and so are rules that are not selected.

## Example

```python
import tensorflow as tf

bias = tf.Variable(tf.zeros([10]), name="bias")  # noqa: CKP101
```

## Use instead

```python
import tensorflow as tf

bias = tf.Variable(tf.zeros([10]), name="bias")
```
"""

from collections.abc import Collection, Iterable, Iterator, Sequence

from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.core.spelling import did_you_mean
from tflint_ckpt.rules.shared.rule import Rule
from tflint_ckpt.rules.shared.suppression import Suppression

RULE = Rule("CKP002", "unused-suppression", Severity.WARNING, __doc__)


def judge(
    suppressions: Iterable[Suppression],
    found: Sequence[Diagnostic],
    selected: Collection[Rule],
    known: Collection[Rule],
) -> Iterator[Diagnostic]:
    for suppression in suppressions:
        location, selector, rules = suppression
        if selector is not None and not rules:
            hint = did_you_mean(selector, (rule.name for rule in known))
            yield RULE.diagnostic(
                location,
                f"there is no rule '{selector}' to suppress{hint}",
                help="`tflint-ckpt rule` lists the codes and names",
            )
        elif rules.issubset(selected) and not any(map(suppression.hides, found)):
            subject = "this suppression" if selector is None else f"the suppression of {selector}"
            yield RULE.diagnostic(location, f"{subject} hides nothing", help="remove it")
