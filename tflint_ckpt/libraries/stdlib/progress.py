"""Progress bars, which leave the iteration as it is."""

from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Unknown, Value, is_none
from tflint_ckpt.libraries.builtins.sequences import range_

models = Models("tqdm")
models.alias("tqdm", "tqdm.auto", "tqdm.autonotebook", "tqdm.notebook", "tqdm.std")

_MEMBERS = frozenset(
    """
    clear close desc disable display format_dict last_print_n n postfix refresh reset
    set_description set_description_str set_postfix set_postfix_str total unpause update write
    """.split()  # noqa: SIM905
)


@models.function("tqdm", "tqdm_notebook", ignores="*args **kwargs")
def bar(rt: Runtime, iterable: Value = NONE) -> Value:
    if is_none(iterable):
        return Unknown(exists=True)
    vars(iterable)["wrapper_members"] = _MEMBERS
    return iterable


@models.function("trange", "tnrange", ignores="**kwargs")
def counting_bar(rt: Runtime, first: Value, /, *others: Value) -> Value:
    return bar(rt, range_(rt, first, *others))
