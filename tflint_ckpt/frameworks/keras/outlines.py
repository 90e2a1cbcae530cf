"""What Keras's layers, models and optimizers add to an outline."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import pairwise

from tflint_ckpt.core.events import Assign
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.outline import Outline
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.variables import VariableValue
from tflint_ckpt.frameworks.keras.graphs import OpLayer
from tflint_ckpt.frameworks.keras.holdings import NAMED_WEIGHT
from tflint_ckpt.frameworks.keras.inputs import InputLayer
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.nodes import KerasHistory, KerasNode
from tflint_ckpt.frameworks.keras.optimizers import KerasOptimizer
from tflint_ckpt.frameworks.keras.sequential import Sequential
from tflint_ckpt.frameworks.keras.variables import is_keras_variable
from tflint_ckpt.frameworks.keras.vocabularies import LookupLayer
from tflint_ckpt.frameworks.objects.graph import Edge, node_of
from tflint_ckpt.frameworks.objects.outlines import Contents, contents_of, known_values
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Value, is_none

_OF_TRAINING = ("inputs", "outputs", "loss")
_NOT_RECORDED = ("activation", "rate", "epsilon", "momentum")
"""For the networks of `keras.applications`, since no shape depends on them."""
_NORMS = ("BatchNormalization", "LayerNormalization", "GroupNormalization")
_DEFAULTS: dict[str, object] = {"epsilon": 1e-3, "mask_zero": False, "go_backwards": False}
"""These change a layer's outputs and not its weights, so the signatures leave them out."""


@contents_of.register
def _layer(layer: KerasLayer, rt: Runtime) -> Contents | None:
    if isinstance(layer, OpLayer):
        return None
    is_model = isinstance(layer, Model)
    held = [Edge(*e) for e in layer.tracked() if not (is_model and e[0] in _OF_TRAINING)]
    attributes = {node_of(edge.value): edge.name for edge in reversed(held)}
    graph = layer.graph_layers().items if isinstance(layer, Model) else ()
    edges = [Edge(attributes.get(node_of(each), ""), each) for each in graph] + held
    weights = (each for each in layer.stored_weights().items if isinstance(each, VariableValue))
    head = Outline(
        kind=_kind(rt, layer),
        is_custom=isinstance(layer.owner, Instance),
        keras=3 if layer.is_keras_3(rt) else 2,
        name="" if HOLE in layer.label.text else layer.label.text,
        is_numbered=bool(layer.label.automatic) or _is_unnamed_input(layer),
        order=layer.attributes.born,
        first_call=layer.first_call,
        config=_config(layer),
        gaps=tuple(_gaps(rt, layer)),
    )
    return Contents(
        head,
        edges,
        [(each, _weight_name(layer, each, attributes.get(node_of(each), ""))) for each in weights],
        wiring=_wiring(rt, layer) if isinstance(layer, Model) else {},
    )


def _kind(rt: Runtime, layer: KerasLayer) -> str:
    is_plain = isinstance(layer, Model) and layer.owner is layer and layer.is_functional(rt)
    return "Functional" if is_plain else layer.type_name


def _is_unnamed_input(layer: KerasLayer) -> bool:
    is_input = isinstance(layer, InputLayer) or layer.class_name == "InputLayer"
    return is_input and is_none(layer.arguments.get("name", NONE))


def _weight_name(layer: KerasLayer, weight: VariableValue, attribute: str) -> str:
    """Keras 2 files a weight under the name that `add_weight` is given, in either format."""
    own = weight.name.text.rpartition("/")[2]
    automatic = own.rstrip("_0123456789").lower() == "variable" or HOLE in own
    is_added = is_keras_variable(weight) or NAMED_WEIGHT + own in layer.attributes
    return attribute if automatic or (attribute and not is_added) else own


def _config(layer: KerasLayer) -> dict[str, object]:
    if layer.uncertainty:
        return {}
    current = {
        name: layer.attributes.own(layer.attribute_name(name)) or value
        for name, value in layer.arguments.items()
        if name not in ("name", "weights", "inputs", "outputs", "layers")
    }
    if isinstance(layer, LookupLayer) and (tokens := layer.tokens.get()).rest is None:
        current["vocabulary"] = List(tokens)
    config = _defaults(layer, current) | known_values(layer.own_arguments | current)
    if layer.is_replayed:
        return {name: value for name, value in config.items() if name not in _NOT_RECORDED}
    is_linear = "activation" in current and is_none(current["activation"])
    return {"activation": None} | config if is_linear else config


def _defaults(layer: KerasLayer, arguments: Mapping[str, Value]) -> dict[str, object]:
    omitted = {name for name, value in arguments.items() if is_none(value)}
    if layer.class_name not in _NORMS:
        omitted.discard("epsilon")
    return {name: value for name, value in _DEFAULTS.items() if name in omitted}


def _gaps(rt: Runtime, layer: KerasLayer) -> Iterator[Gap]:
    if isinstance(layer, LookupLayer) and (table := layer.table):
        assigned = (e.variables or () for e in rt.findings.events if isinstance(e, Assign))
        if not any(table.serial in each for each in assigned):
            yield Gap(
                table.location or rt.location,
                f"this `{layer.type_name}` has no vocabulary, and Keras reads none from a file of "
                "weights; pass it the old one as `vocabulary=`",
            )


def _wiring(rt: Runtime, model: Model) -> dict[Hashable, Sequence[Value]]:
    if isinstance(model, Sequential):
        layers = model.graph_layers().items
        chain = {node_of(after): [before] for before, after in pairwise(layers)}
        return {node_of(first): [] for first in layers[:1]} | {**chain}
    network = model.network(rt)
    if network is None or not network.complete:
        return {}
    history = rt.state(KerasHistory).nodes
    sources: dict[KerasNode, list[Value]] = {}
    wiring: dict[Hashable, list[Value]] = {}
    for node in network.nodes:
        parents = (history[each] for each in node.sources if each in history)
        # An op is no layer in every release, so what feeds it stands in for it.
        found = (
            layer
            for parent in parents
            for layer in (
                sources.get(parent, ()) if isinstance(parent.layer, OpLayer) else [parent.layer]
            )
        )
        sources[node] = list(dict.fromkeys(found))
        wiring.setdefault(node_of(node.layer), []).extend(sources[node])
    return {**wiring}


@contents_of.register
def _optimizer(optimizer: KerasOptimizer, rt: Runtime) -> Contents:
    inner = optimizer.attributes.own("inner_optimizer")
    slots = optimizer.all_slots()
    if inner and isinstance(wrapped := inner.unwrap(), KerasOptimizer):
        slots += wrapped.all_slots()
    names = {slot.serial: name for _, name, slot in slots}
    held = (*optimizer.variable_list().items, *(value for _, value, _ in optimizer.tracked()))
    variables = (
        each for each in (*held, *(s for *_, s in slots)) if isinstance(each, VariableValue)
    )
    owner = optimizer.owner
    head = Outline(
        kind=owner.cls.name if isinstance(owner, Instance) else optimizer.class_name,
        is_custom=isinstance(owner, Instance),
        is_optimizer=True,
        order=optimizer.attributes.born,
        config=known_values(optimizer.arguments),
    )
    return Contents(
        head,
        weights=[(v, names.get(v.serial) or v.name.text.rpartition("/")[2]) for v in variables],
        primaries={slot.serial: weight for weight, _, slot in slots},
    )
