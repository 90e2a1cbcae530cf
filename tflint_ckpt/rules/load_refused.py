"""The loader will raise, although no key or shape is at fault.

## Why it matters

The message often points elsewhere. The load raises when:

- A custom class is neither registered nor among `custom_objects`.
- The model is not built, so it has no variables to fill.
- This loader, or this version of Keras, does not read the file's format.
- The file has more layers or weights than the model, in a format that demands equal counts.
- A new optimizer meets the state of a legacy one.
- `assert_consumed`, `assert_existing_objects_matched` or `assert_nontrivial_match` fails.
- The path is a `pathlib.Path` where only a string is taken, or has square brackets, which
  TensorFlow reads as a pattern.
- The Saver is made after its graph is finalized.

A save that Keras refuses is reported too, as is a `set_weights` with the wrong arrays. Where only
some of the project's versions refuse, the restore is unverified.

## Example

```python
import keras

class Double(keras.layers.Layer):
    def call(self, inputs):
        return inputs * 2

keras.Sequential([keras.Input((8,)), keras.layers.Dense(4), Double()]).save("model.keras")
keras.models.load_model("model.keras")
```

## Use instead

```python
import keras

class Double(keras.layers.Layer):
    def call(self, inputs):
        return inputs * 2

keras.Sequential([keras.Input((8,)), keras.layers.Dense(4), Double()]).save("model.keras")
keras.models.load_model("model.keras", custom_objects={"Double": Double})
```
"""

from collections.abc import Iterator

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.core.rule import Rule
from tflint_ckpt.restore.faults.fault import FaultKind
from tflint_ckpt.restore.faults.refusals import refused_saves
from tflint_ckpt.rules.shared.failures import faults

RULE = Rule("CKP210", "load-refused", Severity.ERROR, __doc__)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    return faults(analysis, RULE, FaultKind.REFUSED, refused_saves)
