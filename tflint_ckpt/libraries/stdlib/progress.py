"""Progress bars, which leave the iteration as it is."""

from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Unknown, Value, is_none
from tflint_ckpt.libraries.builtins.sequences import range_

models = Models("tqdm")
models.alias("tqdm", "tqdm.auto", "tqdm.autonotebook", "tqdm.notebook", "tqdm.std")


@models.function("tqdm", "tqdm_notebook", ignores="*args **kwargs")
def bar(rt: Runtime, iterable: Value = NONE) -> Value:
    return Unknown(exists=True) if is_none(iterable) else iterable


@models.function("trange", "tnrange", ignores="**kwargs")
def counting_bar(rt: Runtime, first: Value, /, *others: Value) -> Value:
    return range_(rt, first, *others)
