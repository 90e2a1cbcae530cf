"""A loop that makes fresh metrics for each epoch or evaluation does not make the model grow."""

from collections.abc import Sequence

from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.heap import Snapshot
from tflint_ckpt.interpreter.namespaces import Bindings, Entries
from tflint_ckpt.interpreter.values import Unknown, Value


def are_discarded(rt: RunState, made: Sequence[Variable], before: Snapshot) -> bool:
    """Whether all are of metrics, held at most by the names that the next iteration rebinds."""
    metrics, new = rt.record.metrics, {variable.serial for variable in made}
    if not new or not new.issubset(metrics.values()):
        return False
    serials = {id(value): serial for value, serial in metrics.items()}
    names = {variable.name for variable in made}
    for table, key, _, entry in rt.heap.changes_since(before):
        is_local = table is rt.frame.scope.names
        # A graph lists the latest variable of each name, which no eager checkpoint goes by.
        is_index = isinstance(table, Bindings) and key in names and not is_local
        if table.born < before.time and not is_index:
            start = table if isinstance(table, Entries) and not is_local else entry
            held = {serials[each] for each in _reached(start) & serials.keys()}
            if held & new and not (is_local and held <= new):
                return False
    return True


def _reached(start: object) -> set[int]:
    """The ids of what it holds, however indirectly."""
    seen, pending = dict[int, object](), [start]
    while pending:
        if id(part := pending.pop()) in seen:
            continue
        seen[id(part)] = part
        if isinstance(part, Entries):
            pending += part.held()
        elif isinstance(part, tuple):
            pending += part
        elif isinstance(part, Unknown):
            pending += (*part.options, *part.sources)
        elif isinstance(part, Value) and not part.symbolic:
            pending += (*part.parts(), *vars(part).values())
    return set(seen)
