"""A path nearly names a checkpoint, or a test can never find one.

## Why it matters

A checkpoint goes by a prefix, such as `out/model-100`, and no file has that name. A restore rejects
the `.index`, `.meta` and `.data-*` files, the folder, and the prefix without its step. Worse,
`os.path.exists(prefix)` is always false, so a program that tests it silently starts afresh.

A slip in `.ckpt`, a slash or the step counts as a near miss. It is a warning when the program
searches the folder next to the one that training writes, when it catches the error, and when an
Estimator predicts without a `model_dir`.

`latest_checkpoint` never finds Keras's HDF5 files, what `Checkpoint.write` wrote, or a save with
`write_state=False` or another `latest_filename`. Nor does it follow a folder that has moved, if the
state file holds an absolute path. A `tf.train.Checkpoint` restores nothing from None, which is a
warning in a run that does not train.

The file may also be gone, through `max_to_keep` or the program's own deleting, or never be written:
before Keras 3.10, `save_best_only` skips every save when `fit` does not log its metric.

A checkpoint that is merely absent from this disk is not reported.

## Example

```python
import tensorflow as tf

tf.get_variable("weights", [784, 10])
saver = tf.train.Saver()
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    saver.save(session, "out/model", global_step=100)
    saver.restore(session, "out/model")
```

## Use instead

```python
import tensorflow as tf

tf.get_variable("weights", [784, 10])
saver = tf.train.Saver()
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    saver.save(session, "out/model", global_step=100)
    saver.restore(session, tf.train.latest_checkpoint("out"))
```
"""

from collections.abc import Iterator

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.core.rule import Rule
from tflint_ckpt.restore.faults.fault import FaultKind
from tflint_ckpt.restore.faults.paths import restores_from_none, skipping_guards
from tflint_ckpt.rules.shared.failures import faults

RULE = Rule("CKP204", "bad-checkpoint-path", Severity.ERROR, __doc__)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    return faults(
        analysis,
        RULE,
        FaultKind.BAD_PATH,
        lambda run: (*skipping_guards(run), *restores_from_none(run)),
    )
