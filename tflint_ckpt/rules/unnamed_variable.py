"""A `tf.Variable` whose checkpoint key depends on the order of creation.

## Why it matters

Without `name=`, TensorFlow calls variables `Variable`, `Variable_1` and so on, and it numbers a
repeated name in the same way. One more variable before them shifts every key. The restore then
fails, or, where shapes happen to agree, loads each value into the wrong variable.

The rule is quiet where names play no part: under object-based saving, for variables that no Saver
covers, and where a Saver is given its own keys. It is only info in a program that trains a model
and never saves it.

## Fix

`--fix` pins today's name, which changes no key. There is no such fix where one call makes several
variables, or where the name is uncertain or shifts with a setting: name those by hand, and convert
old checkpoints with `remap`. `--unsafe-fixes` gives meaningful names, and writes the key map.

## Example

```python
import tensorflow as tf

weights = tf.Variable(tf.zeros([784, 10]))
```

## Use instead

```python
import tensorflow as tf

weights = tf.Variable(tf.zeros([784, 10]), name="weights")
```
"""

from collections import defaultdict
from collections.abc import Iterator

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.core.inventory import Naming
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run
from tflint_ckpt.restore.wording import some
from tflint_ckpt.rules.shared.rule import Rule
from tflint_ckpt.rules.shared.saved_variables import automatic_names, never_checkpointed

RULE = Rule("CKP101", "unnamed-variable", Severity.WARNING, __doc__, lockable=True)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    makers: dict[Location, set[Run]] = defaultdict(set)
    for run in analysis.all_runs:
        for name in {name for variable in run.variables for name in variable.auto_names}:
            makers[name.location].add(run)
    for name, variables in automatic_names(analysis, Naming.UNNAMED, Naming.REPEATED).items():
        keys = [variable.key for variable in variables]
        if name.naming is Naming.REPEATED:
            problem, remedy = "this name is already taken", "give each variable its own name"
        elif len(keys) > 1:
            problem, remedy = (
                "these variables have no name",
                "pass a distinct name= for each; --fix cannot, since one call makes them all",
            )
        else:
            problem, remedy = (
                "this variable has no name",
                "pass name= to tf.Variable itself; --fix pins the present key, if it is certain",
            )
        yield RULE.diagnostic(
            name.location,
            f"{problem}, so the order of creation decides the key: {some(keys)}",
            severity=Severity.INFO if never_checkpointed(makers[name.location]) else RULE.severity,
            help=remedy,
            keys=keys,
        )
