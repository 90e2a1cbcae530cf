"""What is left of a Keras model in a SavedModel, and the layer that loads one."""

from dataclasses import replace

from tflint_ckpt.core.exports import CALL, Form, GraphKind, Offer, Reaching, StoredGraph
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base import eager
from tflint_ckpt.frameworks.base.tensors import Tensor
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.nodes import KerasHistory, flatten
from tflint_ckpt.frameworks.objects import offers
from tflint_ckpt.frameworks.objects.offers import DATA, DEFAULT, attributes, table
from tflint_ckpt.frameworks.objects.saved_model import load_export, stored_object
from tflint_ckpt.frameworks.ops.structures import only_or_all
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import FALSE, NONE, TRUE, Const, Unknown, Value, is_none

models = Models()

_ONLY_IN_KERAS = (
    *("predict", "predict_on_batch", "evaluate", "fit", "compile", "summary", "layers", "weights"),
    *("get_layer", "get_weights", "save", "save_weights", "load_weights"),
)
_SERVE = Const("serve")


def _ends(rt: Runtime, model: Model) -> tuple[Value, Value]:
    network = model.network(rt)
    if network is None or model.user_method("call"):
        return Unknown(), Unknown()
    return only_or_all(network.inputs), only_or_all(network.outputs)


def _takes_training(model: Model) -> bool:
    call = model.owner.cls.lookup("call") if isinstance(model.owner, Instance) else None
    return isinstance(call, Function) and "training" in call.parameters


def _layer_name(rt: Runtime, end: Value) -> str:
    node = rt.state(KerasHistory).nodes.get(end)
    label = getattr(node and node.layer.unwrap(), "label", None)
    return label.text if label and label.certain else HOLE


def _named_inputs(rt: Runtime, inputs: Value) -> dict[str, Form]:
    named = ((_layer_name(rt, each), offers.form_of(each)) for each in flatten(inputs))
    return {offers.keyword(name, index): form for index, (name, form) in enumerate(named)}


def _traced_outputs(rt: Runtime, model: Model) -> Offer:
    """Keras 2 calls a subclassed model once more, and names its outputs by their places."""
    if model.first_inputs is None or model.attributes.own("output_names"):
        return table({}, is_whole=False)
    with eager.symbolic(rt):
        outputs = model.run(rt, model.first_inputs, (), {"training": FALSE})
    if isinstance(outputs, Dict):
        is_flat = all(isinstance(each, Tensor) for _, each, _ in outputs.entries.listing())
        return offers.result_of(outputs) if is_flat else table({}, is_whole=False)
    is_listed = type(outputs) in (List, Tuple)
    items, rest, _ = (outputs if is_listed else Tuple((outputs,))).elements(rt)
    if rest or not all(isinstance(each, Tensor) for each in items):
        return table({}, is_whole=False)
    return table({f"output_{index + 1}": DATA for index in range(len(items))})


@stored_object.register
def whole(model: Model, rt: Runtime, signatures: Value = NONE, traces: Value = TRUE) -> Offer:
    """As `tf.saved_model.save` stores it, and Keras 2's `save`."""
    root = offers.offer_of(rt, model.owner) or Offer()
    lacks = attributes(**dict.fromkeys(_ONLY_IN_KERAS)).keys() - root.parts.keys()
    inputs, outputs = _ends(rt, model)
    if model.is_keras_3(rt):
        root = replace(root, lacks=frozenset(lacks | ({CALL} - root.parts.keys())))
        default = offers.signature({HOLE: None}, offers.named_outputs(outputs))
    else:
        lists = attributes(variables=DATA, trainable_variables=DATA, regularization_losses=DATA)
        form, optional = offers.form_of(inputs), frozenset({"training"})
        graphs = [StoredGraph(GraphKind.CALLED, {HOLE: form, "training": False}, optional)]
        graphs.append(StoredGraph(GraphKind.CALLED, {HOLE: form, "training": True}))
        if model.user_method("call") and not _takes_training(model):
            graphs = [StoredGraph(GraphKind.CALLED, {HOLE: form})]
        parts = {**root.parts, **lists, CALL: offers.result_of(outputs)}
        root = Offer(parts, frozenset(lacks), graphs=tuple(graphs) if traces.truth(rt) else ())
        names = dict.fromkeys((_layer_name(rt, each) for each in flatten(outputs)), DATA)
        is_one = isinstance(outputs, Tensor) and HOLE not in "".join(names)
        named = table(names, is_whole=is_one)
        if is_none(signatures) and model.user_method("call") and model.network(rt) is None:
            named = _traced_outputs(rt, model)
        default = offers.signature(_named_inputs(rt, inputs), named)
    given = None if is_none(signatures) else offers.given_signatures(rt, signatures)
    return offers.with_signatures(root, given or table({DEFAULT: default}))


def archive(rt: Runtime, model: Model, *, has_own_inputs: bool) -> Offer:
    """As `export` stores it."""
    inputs, outputs = _ends(rt, model)
    # Keras 2 passes the inputs of a dict as a list.
    if has_own_inputs or (isinstance(inputs, Dict) and not model.is_keras_3(rt)):
        inputs = Unknown()
    form = offers.form_of(inputs)
    serve = offers.function(offers.result_of(outputs), StoredGraph(GraphKind.CALLED, {HOLE: form}))
    default = offers.signature(_named_inputs(rt, inputs), offers.named_outputs(outputs))
    parts = attributes(
        serve=serve, variables=DATA, trainable_variables=DATA, non_trainable_variables=DATA
    )
    root = Offer(parts, closed=frozenset({Reaching.ATTRIBUTE, Reaching.CALL}))
    return offers.with_signatures(root, table({"serve": default, DEFAULT: default}))


@models.function("keras.layers.TFSMLayer", "tf.keras.layers.TFSMLayer", ignores="**kwargs")
def layer(
    rt: Runtime,
    filepath: Value,
    call_endpoint: Value = _SERVE,
    call_training_endpoint: Value = NONE,
) -> Value:
    loaded = load_export(rt, filepath)
    if not is_none(call_training_endpoint):
        loaded.endpoint(rt, call_training_endpoint)
    rt.gap("the variables of a `TFSMLayer` are not known", reach=())
    return loaded.endpoint(rt, call_endpoint)
