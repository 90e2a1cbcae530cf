"""The layers that a model may have, where their number or their order is not known."""

from collections.abc import Iterator
from typing import NamedTuple

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.inventory import Hides
from tflint_ckpt.frameworks.base.tensors import Either
from tflint_ckpt.frameworks.keras import nodes
from tflint_ckpt.frameworks.keras.graphs import OpLayer
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.nodes import KerasHistory, flatten
from tflint_ckpt.frameworks.keras.saving.rejections import UnknownModel
from tflint_ckpt.frameworks.keras.versions import PACKAGES
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import External
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Unknown, Value

_OF_KERAS = frozenset(package.partition(".")[0] for package in PACKAGES)


class Foreign(NamedTuple):
    """What a package without a model adds to a model."""

    library: str
    class_name: str
    """Dotted, where it is known to be one layer of that class."""


Part = KerasLayer | Instance | Foreign
"""An instance is of the program's own class, whose base has no model."""


def possible_layers(rt: Runtime, model: Model) -> list[Part]:
    """Those of nested models take their place. Raises `UnknownModel` if there may be others."""
    found, pending = dict[Part, None](), [model]
    for each in pending:
        if each.owner is not each or each.is_built(rt) is False or each.has_uncalled_layers(rt):
            raise UnknownModel("its layers depend on the program's code")
        if each is not model and each.option("trainable").truth(rt) is not True:
            raise UnknownModel("a frozen model may come back with its weights in another order")
        for layer in _members(rt, each):
            if isinstance(layer, KerasLayer) and _may_be_custom(rt, layer):
                raise UnknownModel("an early MobileNet needs custom objects")
            if not isinstance(layer, Model):
                found[layer] = None
            elif layer not in pending:
                pending.append(layer)
    if any(isinstance(each, Foreign) for each in found) and _lends_own_code(rt):
        raise UnknownModel("a layer of another package may hold one of the program's")
    return [
        layer for layer in found if isinstance(layer, Instance) or layer.class_name != "InputLayer"
    ]


def _lends_own_code(rt: Runtime) -> bool:
    gaps = (block.gap for block in rt.findings.blocks if block.hides is Hides.VARIABLES)
    lent = (value for gap in gaps for value in rt.findings.reach(gap) or ())
    return any(
        isinstance(getattr(each, "owner", each), Instance) or each.user_code for each in lent
    )


def _foreign(value: Value, *, is_output: bool) -> Foreign | None:
    if not isinstance(value, Unknown) or not value.library or value.library in _OF_KERAS:
        return None
    maker: Value | None = value
    for _ in range(1 + is_output):
        maker = maker.made_by.callee if isinstance(maker, Unknown) and maker.made_by else None
    return Foreign(value.library, maker.name if isinstance(maker, External) else "")


def _may_be_custom(rt: Runtime, layer: KerasLayer) -> bool:
    is_doubted = layer.class_name == "DepthwiseConv2D" and layer.uncertainty is not None
    if not is_doubted or rt.env.may_have(Behaviour.OWNS_APPLICATIONS):
        return False
    is_standalone = layer.is_multi_backend(rt)
    return not rt.has(Behaviour.TRACKS_ATTRIBUTES if is_standalone else Behaviour.HAS_NEW_RESNET50)


def _members(rt: Runtime, model: Model) -> Iterator[Part]:
    if model.class_name == "Sequential":
        for layer in model.structure(rt).members:
            foreign = _foreign(layer, is_output=False)
            yield from [foreign] if foreign else _choices(layer)
    elif network := model.network(rt):
        yield from _behind(rt, model, network.outputs)
    else:
        raise UnknownModel("its graph is not known")


def _choices(value: Value) -> Iterator[KerasLayer]:
    if isinstance(layer := value.unwrap(), KerasLayer):
        yield layer
    elif isinstance(value, Unknown) and value.options:
        for option in value.options:
            yield from _choices(option)
    else:
        raise UnknownModel("one of its layers is not known")


def _behind(rt: Runtime, model: Model, outputs: Value) -> Iterator[Part]:
    """The layers that some tensors may have come through, with one stand-in for all ops."""
    history, op = rt.state(KerasHistory).nodes, OpLayer(model.package, "Operation")
    start = end = len(rt.findings.gaps) if model.gaps_before is None else model.gaps_before
    pending, seen, named = _tensors(outputs), set[Value](), set[Value]()
    while pending:
        if (value := pending.pop()) in seen:
            continue
        seen.add(value)
        node = history.get(value)
        if node and not isinstance(node.layer, OpLayer):
            for layer in _choices(node.layer):
                yield layer
                start = min(start, layer.gaps_before or 0)
                if layer.class_name != "InputLayer":
                    pending += _tensors(node.inputs)
                    pending += (each for each in node.sources if each.symbolic)
        elif isinstance(value, Unknown) and value.options:
            pending += (each for option in value.options for each in _tensors(option))
        elif part := _own_layer(value) or _foreign(value, is_output=True):
            yield part
            named.add(value)
            pending += nodes.operands(value)
        elif isinstance(value, Unknown) and (value.library or not value.symbolic):
            raise UnknownModel("it is not known which layers a tensor came through")
        else:
            pending += nodes.operands(value)
            if not isinstance(value, Either) and nodes.is_symbolic(rt, value):
                yield op
    hiding = (b for b in rt.findings.blocks if b.hides in (Hides.ANYTHING, Hides.VARIABLES))
    is_lost = any(isinstance(each, Unknown) for each in seen - named)
    if is_lost and any(start < block.number <= end for block in hiding):
        raise UnknownModel("code that is not followed may have added layers")


def is_foreign(output: Value) -> bool:
    """Whether a layer that has no model gave it."""
    return bool(_own_layer(output) or _foreign(output, is_output=True))


def _own_layer(output: Value) -> Instance | None:
    """The one that gave it, if that has a base class without a model."""
    making = output.made_by if isinstance(output, Unknown) and output.library else None
    return making.receiver if making and isinstance(making.receiver, Instance) else None


def _tensors(structure: Value) -> list[Value]:
    return [each for each in flatten(structure) if each.symbolic or isinstance(each, Unknown)]
