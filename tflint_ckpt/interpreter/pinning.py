"""A value of which nothing is known is still the same each time that one process reads it."""

from collections.abc import Iterator

from tflint_ckpt.core.identity import untraced
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Native
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.scopes import Scope
from tflint_ckpt.interpreter.values import Unknown, Value


def pin_inputs(rt: Runtime, holder: Value) -> None:
    """Give an identity, good for this process, to what a function or a dict holds without one.

    A loop's item stands for many values, so it is the name that gets one and not the value.
    """
    tables = list(_tables(holder))
    inner = (each for table in tables for each in table.held() if not isinstance(each, Function))
    for table in (*tables, *(found for each in inner for found in _tables(each))):
        for key, value in list(table.items()):
            if type(value) is Unknown and value.lacks_identity:
                rt.heap.write(table, key, value.labelled(untraced(rt.next_number())))


def _tables(holder: Value) -> Iterator[Entries]:
    if isinstance(holder, Bound):
        yield from _tables(holder.function)
        yield from _tables(holder.receiver)
    elif isinstance(holder, Function):
        scope: Scope | None = holder.closure
        while scope is not None:
            yield scope.names
            scope = scope.parent
    elif isinstance(holder, Dict):
        yield holder.entries
    elif isinstance(holder, Instance | Native) and not holder.symbolic:
        yield holder.attributes
