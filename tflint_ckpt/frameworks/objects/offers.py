"""What is left of an object, and of its functions, in a SavedModel."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from tflint_ckpt.core.exports import (
    CALL,
    SIGNATURES,
    Form,
    GraphKind,
    Hop,
    Offer,
    Reaching,
    StoredGraph,
    StoredSignature,
    TensorForm,
)
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.tensors import Tensor
from tflint_ckpt.frameworks.base.variables import VariableValue
from tflint_ckpt.frameworks.layers.layer import Layer
from tflint_ckpt.frameworks.objects.functions import TensorSpec, TracedCall, TracedFunction
from tflint_ckpt.frameworks.objects.module import TfModule
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Native
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Unknown, Value, is_none
from tflint_ckpt.libraries.numpy.array_info import Shaped

DEFAULT = "serving_default"
DATA = Offer(free=frozenset({Reaching.ATTRIBUTE, Reaching.INDEX}))
"""A tensor, a variable, or a result of which nothing is known."""

_DEPTH = 3
_DICT_METHODS = ("keys", "values", "items", "get", "copy", "pop", "update")
_OF_FUNCTIONS = (
    *("structured_input_signature", "structured_outputs", "inputs", "outputs", "graph", "name"),
    *("output_shapes", "output_dtypes", "variables", "trainable_variables"),
)
_ANYTHING = Offer(free=frozenset(Reaching))


def attributes(**offers: Offer | None) -> dict[Hop, Offer | None]:
    return {Hop(Reaching.ATTRIBUTE, name): offer for name, offer in offers.items()}


def _entries(value: Value) -> dict[str, Value] | None:
    """Those of a dict that surely has these strings for keys."""
    if not isinstance(value, Dict):
        return None
    listed = list(value.entries.listing())
    names = [key.value for key, _, sure in listed if sure and isinstance(key, Const)]
    if len(names) < len(listed) or not all(isinstance(name, str) for name in names):
        return None
    return {name: item for name, (_, item, _) in zip(names, listed, strict=True)}


def form_of(value: Value) -> Form:
    value = value.example if isinstance(value, TensorSpec) else value
    if isinstance(value, Shaped):
        return TensorForm(value.info.shape, value.info.dtype, not isinstance(value, Tensor))
    if isinstance(value, Const) and isinstance(value.value, int | float | str):
        return value.value
    entries = _entries(value)
    return {name: form_of(item) for name, item in entries.items()} if entries else None


def table(entries: Mapping[str, Offer | None], *, is_whole: bool = True) -> Offer:
    parts = attributes(**dict.fromkeys(_DICT_METHODS, _ANYTHING))
    parts |= {Hop(Reaching.KEY, name): offer for name, offer in entries.items()}
    return Offer(parts, closed=frozenset(Reaching if is_whole else ()))


def result_of(value: Value) -> Offer:
    if not isinstance(value, Dict):
        return DATA
    keys = (key for key, _, sure in value.entries.listing() if sure and isinstance(key, Const))
    named = {key.value: DATA for key in keys if isinstance(key.value, str)}
    return table(named, is_whole=_entries(value) is not None)


def function(result: Offer, *graphs: StoredGraph) -> Offer:
    return Offer({CALL: result}, graphs=graphs)


def signature(inputs: Mapping[str, Form], outputs: Offer) -> Offer:
    described = attributes(**dict.fromkeys(_OF_FUNCTIONS, _ANYTHING))
    return Offer({CALL: outputs, **described}, graphs=(StoredGraph(GraphKind.SIGNATURE, inputs),))


def named_outputs(result: Value) -> Offer:
    """A signature always gives a dict."""
    if isinstance(result, Tensor):
        return table({"output_0": DATA})
    return result_of(result) if isinstance(result, Dict) else table({}, is_whole=False)


def with_signatures(root: Offer, signatures: Offer) -> Offer:
    about = attributes(tensorflow_version=DATA, tensorflow_git_version=DATA, graph_debug_info=DATA)
    return replace(root, parts={**root.parts, **about, SIGNATURES: signatures})


def common(options: Sequence[Offer]) -> Offer:
    """What holds whichever of them is stored."""
    parts: dict[Hop, Offer | None] = {}
    for hop in dict.fromkeys(hop for each in options for hop in each.parts):
        found = [part for each in options if (part := each.parts.get(hop))]
        parts[hop] = common(found) if len(found) == len(options) else None
    graphs = options[0].graphs
    return Offer(
        parts,
        frozenset.intersection(*(each.lacks for each in options)),
        frozenset.intersection(*(each.closed for each in options)),
        frozenset.intersection(*(each.free for each in options)),
        graphs if all(each.graphs == graphs for each in options) else (),
    )


def keyword(name: str, index: int) -> str:
    """That of a signature's input. TensorFlow changes a name that is no plain one."""
    return name if name.isidentifier() and name.islower() else f"{HOLE}{index}"


def on_disk(signatures: Iterable[StoredSignature] | None) -> Offer:
    """Of a folder that no run writes, only the signatures are known."""
    if signatures is None:
        return Offer()
    entries = {
        name: signature(
            {keyword(key, index): form for index, (key, form) in enumerate(inputs)},
            table(dict.fromkeys(outputs, DATA)),
        )
        for name, inputs, outputs in signatures
    }
    return with_signatures(Offer(), table(entries))


def _bound(traced: TracedFunction, call: TracedCall) -> tuple[dict[str, Value], frozenset[str]]:
    """The value of each parameter in that call, and those that had their default."""
    inner = traced.function.function if isinstance(traced.function, Bound) else traced.function
    if not isinstance(inner, Function) or inner.node.args.vararg or inner.node.args.kwarg:
        return {f"{HOLE}{i}": each for i, each in enumerate(call.args)} | {
            **call.kwargs
        }, frozenset()
    names = inner.parameters[inner is not traced.function :]
    given = dict(zip(names, call.args, strict=False)) | {**call.kwargs}
    values = {name: given.get(name) or inner.defaults.get(name) or Unknown() for name in names}
    defaults = {name: form_of(value) for name, value in inner.defaults.items()}
    same = (n for n, form in defaults.items() if form is not None and form == form_of(values[n]))
    return values, frozenset(defaults.keys() - given.keys()).union(same)


def _function(traced: TracedFunction) -> Offer:
    only = traced.only_call
    calls = [only] if only else traced.calls
    kind = GraphKind.CALLED if is_none(traced.signature) else GraphKind.DECLARED
    graphs = []
    for call in calls:
        values, optional = _bound(traced, call)
        forms = {name: form_of(value) for name, value in values.items()}
        graphs.append(StoredGraph(kind, forms, optional))
    results = [result_of(call.result) for call in calls]
    is_alike = results and results.count(results[0]) == len(results)
    return function(results[0] if is_alike else DATA, *graphs)


def signature_of(rt: Runtime, value: Value) -> Offer:
    if not (isinstance(value, TracedFunction) and (call := value.only_call)):
        return signature({HOLE: None}, table({}, is_whole=False))
    values, optional = _bound(value, call)
    inputs: dict[str, Form] = {}
    for parameter, given in values.items():
        if isinstance(given, Const) or parameter in optional:
            continue
        for leaf in (_entries(given) or {"": given}).values():
            label = leaf.attributes["name"] if isinstance(leaf, TensorSpec) else Unknown()
            name = parameter if is_none(label) and leaf is given else label.text(rt)
            inputs[keyword(name, len(inputs))] = form_of(leaf)
    return signature(inputs, named_outputs(call.result))


def given_signatures(rt: Runtime, signatures: Value) -> Offer:
    if isinstance(signatures, TracedFunction):
        return table({DEFAULT: signature_of(rt, signatures)})
    listed = signatures.entries.listing() if isinstance(signatures, Dict) else ()
    known = {key.text(rt): signature_of(rt, value) for key, value, sure in listed if sure}
    return table(known, is_whole=_entries(signatures) is not None)


def _members(rt: Runtime, value: Value) -> Iterator[tuple[str, Value]]:
    """Its attributes, after those of the program's classes. A doubtful one is unknown."""
    if isinstance(value, Instance):
        for cls in reversed(value.cls.mro):
            for key, member, sure in cls.attributes.listing():
                bound = value.bind(rt, member) if isinstance(member, TracedFunction) else member
                yield key.text(rt), bound if sure else Unknown()
    for holder in dict.fromkeys((value.unwrap(), value)):
        if isinstance(holder, Instance | Native):
            for key, member, sure in holder.attributes.listing():
                yield key.text(rt), member if sure else Unknown()


def _is_dropped(member: Value) -> bool:
    return isinstance(member, Const | Function)


def offer_of(rt: Runtime, value: Value, depth: int = 0) -> Offer | None:
    """None where it is not known whether the value is stored."""
    native = value.unwrap()
    if isinstance(native, TracedFunction):
        return _function(native)
    if isinstance(native, VariableValue):
        return DATA
    if not isinstance(native, TfModule | Layer):
        return None
    if depth > (_DEPTH if isinstance(native, TfModule) else 0):
        return Offer()
    members = dict(_members(rt, value))
    parts = attributes(
        **{n: offer_of(rt, each, depth + 1) for n, each in members.items() if not _is_dropped(each)}
    )
    called, graphs = Hop(Reaching.ATTRIBUTE, "__call__"), tuple[StoredGraph, ...]()
    if called in parts:
        method = parts[called] or Offer()
        parts[CALL], graphs = method.parts.get(CALL), method.graphs
    is_whole = isinstance(native, TfModule) and not any(HOLE in name for name in members)
    is_whole &= not (isinstance(value, Instance) and value.cls.inherited_unknown(rt, "__call__"))
    closed = frozenset((Reaching.ATTRIBUTE, Reaching.CALL) if is_whole else ())
    return Offer(parts, closed=closed, graphs=graphs)


def found_signatures(rt: Runtime, root: Value, offer: Offer) -> Offer:
    """Without `signatures`, TensorFlow takes the root's function if only one has fixed inputs."""
    members = dict(_members(rt, root)).values()
    fixed = [each for each in members if isinstance(each, TracedFunction) and each.only_call]
    doubtful = (each for each in members if isinstance(each, Unknown))
    are_valid = all(f.only_call and isinstance(f.only_call.result, Tensor | Dict) for f in fixed)
    if not (offer.closed and are_valid) or any(doubtful):
        return table({}, is_whole=False)
    return table({DEFAULT: signature_of(rt, fixed[0])} if len(fixed) == 1 else {})
