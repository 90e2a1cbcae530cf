"""Training and inference build different variables.

## Why it matters

A checkpoint is written in one mode and read in the other. When `is_training`, a mode flag or an
Estimator's mode changes a variable's existence, name or shape, the two sides disagree: the restore
fails, or inference runs without a layer that was trained.

Optimizer state, counters, metrics and dropout may differ freely.

A model gets one finding, which lists the places. It is only info where a run that only restores is
verified to get these very variables, and in a program that trains a model and never saves it.

## Example

```python
import tensorflow as tf

def block(net, is_training):
    if is_training:
        net = tf.layers.batch_normalization(net, training=True, name="norm")
    return net
```

## Use instead

```python
import tensorflow as tf

def block(net, is_training):
    return tf.layers.batch_normalization(net, training=is_training, name="norm")
```
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic, Related, Severity, Status
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.rule import Rule
from tflint_ckpt.restore.failing_keys import stable_key
from tflint_ckpt.restore.wording import some
from tflint_ckpt.rules.shared.dependencies import Aspect, Dependency, dependencies
from tflint_ckpt.rules.shared.joining import model_of
from tflint_ckpt.rules.shared.saved_variables import never_checkpointed

RULE = Rule("CKP105", "divergent-paths", Severity.WARNING, __doc__)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    faults: dict[tuple[Aspect, Location], list[Dependency]] = defaultdict(list)
    for each in dependencies(analysis):
        if each.modes and each.variable.is_model_state:
            # One size or scope spreads to many variables, and is still one fault.
            source = each.location if each.aspect is Aspect.EXISTENCE else each.modes[0].location
            faults[each.aspect, source].append(each)
    restored = _restored_for_inference(analysis)
    for (aspect, _), found in faults.items():
        first, keys = found[0], list(dict.fromkeys(each.variable.key for each in found))
        mode = first.modes[0]
        related = [Related(mode.location, f"{mode.name} comes from here")]
        if aspect is Aspect.EXISTENCE and first.variable.location:
            related.insert(0, Related(first.variable.location, "created in only one mode"))
        spread = f"{aspect.value} {mode.word} {mode.location.path}"
        runs = {each.run for each in found}
        is_harmless = never_checkpointed(runs) or any(
            restored[run.key].issuperset(keys) for run in runs
        )
        yield RULE.diagnostic(
            first.location,
            f"the {aspect.value} of {some(keys, 2)} depends on {mode.name}",
            severity=Severity.INFO if is_harmless else RULE.severity,
            help="build the same variables in every mode, and let the mode change only their use",
            keys=keys,
            related=related,
            subject="" if aspect is Aspect.EXISTENCE else spread,
            failures={stable_key(each.variable) for each in found},
            group=model_of(analysis, runs, (each.variable for each in found)),
            name=mode.name,
        )


def summary(places: Sequence[Diagnostic]) -> str:
    keys = some((key for place in places for key in place.keys), 2)
    return f"in {len(places)} places, {keys} depend on {some(place.name for place in places)}"


def _restored_for_inference(analysis: Analysis) -> dict[object, set[str]]:
    """For a run that only restores, and for its saving run, the keys that are proved to fit."""
    restored: dict[object, set[str]] = defaultdict(set)
    for verdict in analysis.verdicts:
        if verdict.status is Status.VERIFIED and verdict.difference and not verdict.run.saves:
            for run in verdict.runs:
                restored[run.key] |= {pair.wanted.key for pair in verdict.difference.matched}
    return restored
