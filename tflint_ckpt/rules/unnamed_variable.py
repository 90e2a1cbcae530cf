"""A `tf.Variable` whose checkpoint key depends on the order of creation.

## Why it matters

Without `name=`, TensorFlow calls variables `Variable`, `Variable_1` and so on, and it numbers a
repeated name in the same way. One more variable before them shifts every key. The restore then
fails, or, where shapes happen to agree, loads each value into the wrong variable.

A model gets one finding, which lists the calls. The rule is quiet where names play no part: under
object-based saving, for variables that no Saver covers, and where a Saver is given its own keys. It
is only info for variables that are not learned, such as a counter, in a project that saves only
Keras's files, and in a program that trains a model and never saves it.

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

from collections.abc import Iterator, Sequence

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.inventory import Naming
from tflint_ckpt.core.rule import Rule
from tflint_ckpt.restore.wording import some
from tflint_ckpt.rules.shared.joining import model_of
from tflint_ckpt.rules.shared.saved_variables import automatic_names, makers, never_checkpointed

RULE = Rule("CKP101", "unnamed-variable", Severity.WARNING, __doc__, lockable=True)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    runs = makers(analysis)
    transfers = [transfer for run in analysis.all_runs for transfer in run.transfers]
    by_name = [each for each in transfers if each.matching is Matching.NAME]
    # A transfer that is not modelled has no variables, and says nothing about the format.
    names_count = len(by_name) == len(transfers) or any(t.inventory.variables for t in by_name)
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
        matters = (
            names_count
            and any(variable.is_model_state for variable in variables)
            and not never_checkpointed(runs[name.location])
        )
        yield RULE.diagnostic(
            name.location,
            f"{problem}, so the order of creation decides the key: {some(keys)}",
            severity=RULE.severity if matters else Severity.INFO,
            help=remedy,
            keys=keys,
            group=model_of(analysis, runs[name.location], variables),
        )


def summary(places: Sequence[Diagnostic]) -> str:
    keys = some(key for place in places for key in place.keys)
    return (
        f"{len(places)} calls give their variables no name of their own, "
        f"so the order of creation decides the keys: {keys}"
    )
