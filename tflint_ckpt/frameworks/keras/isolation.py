"""Which models the earlier gaps of a run cannot have touched."""

from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Unknown, Value, contents


def is_isolated(rt: Runtime, root: KerasLayer) -> bool:
    """Whether there are gaps, and it consists of Keras's own layers, all made after the last.

    Their automatic names may still have been shifted.
    """
    if not rt.findings.gaps or root.gaps_before != len(rt.findings.gaps):
        return False
    pending: list[Value] = [root.owner]
    seen = set[int]()
    while pending:
        value = pending.pop()
        layer = value.unwrap()
        if isinstance(value, Instance) or (isinstance(value, Unknown) and value.library):
            return False
        if not isinstance(layer, KerasLayer) or id(layer) in seen:
            continue
        seen.add(id(layer))
        if layer.gaps_before not in (None, len(rt.findings.gaps)):
            return False
        if isinstance(layer, Model):
            members, rest, _ = layer.layer_list(rt)
            if rest is not None or not all(isinstance(m.unwrap(), KerasLayer) for m in members):
                return False
            pending += members
        pending += contents(layer.attributes.held())
    return True
