"""`random`, where it picks from or reorders known values."""

from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value, join_all
from tflint_ckpt.libraries.builtins.ordering import shuffled

models = Models("random")


@models.function(ignores="*args")
def shuffle(rt: Runtime, x: Value) -> None:
    if isinstance(sequence := x.unwrap(), List):
        sequence.replace(rt, shuffled(sequence.content))


@models.function()
def choice(rt: Runtime, seq: Value) -> Value:
    return join_all(seq.elements(rt).all)
