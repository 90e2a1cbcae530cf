"""Whether a program's class takes its stored config, and comes back as it was.

In Keras 3, the constructor decides how your subclass of a functional model comes back:

- With no `__init__`, or one that passes on `(*args, **kwargs)`, and without `get_config` and
  `from_config`, it is made again from its stored graph.
- If it takes arguments and calls `super().__init__(inputs=..., outputs=...)`, it is made from its
  `get_config`. The inherited one has only `name`, `trainable` and `dtype`, and before Keras 3.7 the
  base class refuses that `dtype`.
- If it takes `(inputs, outputs, name)` or other `*args`, or before Keras 3.15 only keywords, it is
  made from its `get_config` too. The load is unverified if that uses the inherited one.
"""

import ast
from collections.abc import Iterator

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import Rejection
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.saving import rejections
from tflint_ckpt.frameworks.keras.saving.rejections import Refused, UnknownModel
from tflint_ckpt.frameworks.keras.saving.stored_code import CONDITIONS
from tflint_ckpt.frameworks.keras.saving.stored_config import UNKNOWN, Json
from tflint_ckpt.frameworks.layers.layer import BASE
from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.native import NativeClass
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Value, is_none

_OF_ANY_LAYER = frozenset(
    """
    name trainable dtype dynamic autocast activity_regularizer input_shape batch_input_shape
    batch_size input_dim weights implementation inputs outputs
    """.split()  # noqa: SIM905
)
_OF_ANY_SCORE = _OF_ANY_LAYER | {"reduction"}
_KERASS_STATE = _OF_ANY_LAYER | {"built"}
_MAY_SKIP = CONDITIONS | ast.With | ast.Match | ast.Lambda | ast.FunctionDef
_CHANGES_NO_RESULT = ("initializer", "regularizer", "constraint", "seed", "name", "trainable")


def check_constructor(cls: Class, given: set[str]) -> None:
    """For `cls(**config)`."""
    init = cls.lookup("__init__")
    if not isinstance(init, Function):
        return
    taken = init.parameters[1:]
    if missing := [each for each in taken if each not in given and each not in init.defaults]:
        raise Refused(rejections.unfit_config(cls.name, missing[0], missing=True))
    others, rest = given.difference(taken), init.node.args.kwarg
    if others and rest is None:
        raise Refused(rejections.unfit_config(cls.name, min(others), missing=False))
    if rest and (twice := others.intersection(_passed_beside(cls, init, rest.arg))):
        raise Refused(rejections.given_twice(cls.name, min(twice)))
    if rest and (surplus := others - _OF_ANY_SCORE) and _passes_to_score(cls, init, rest.arg):
        raise Refused(rejections.passed_to_base(cls.name, min(surplus)))


def _passes_to_score(cls: Class, init: Function, rest: str) -> bool:
    """Whether `**rest` goes straight to Keras's base class of losses or of metrics."""
    bases = [getattr(base, "name", "") for base in cls.bases]
    if len(cls.mro) > 1 or len(bases) != 1 or not bases[0].endswith((".Loss", ".Metric")):
        return False
    calls = (node for node in ast.walk(init.node) if isinstance(node, ast.Call))
    inherited = (call for call in calls if ast.unparse(call.func).endswith(").__init__"))
    passed = [each.value for call in inherited for each in call.keywords if each.arg is None]
    return bool(passed) and passed == _uses(init, rest)


def parameters(cls: Class) -> dict[str, bool] | None:
    """Whether each is required. None when the class may take other keys out of its config."""
    init = cls.lookup("__init__")
    if not isinstance(init, Function) or cls.lookup("from_config"):
        return None
    if (rest := init.node.args.kwarg) and (len(_uses(init, rest.arg)) != 1 or len(cls.mro) > 1):
        return None
    return {name: name not in init.defaults for name in init.parameters[1:]}


def _uses(function: Function, name: str) -> list[ast.Name]:
    return [n for n in ast.walk(function.node) if isinstance(n, ast.Name) and n.id == name]


def _passed_beside(cls: Class, init: Function, rest: str) -> Iterator[str]:
    """The arguments of `super().__init__` besides `**rest`, if that is its only use."""
    uses = _uses(init, rest)
    for statement in init.node.body if isinstance(init.node.body, list) else ():
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(ast.Call(), "__init__"), args, keywords)):
                if [each.value for each in keywords if each.arg is None] != uses or not uses:
                    continue
                yield from (each.arg for each in keywords if each.arg)
                if not any(isinstance(each, ast.Starred) for each in args):
                    yield from _base_parameters(cls)[: len(args)]


def _base_parameters(cls: Class) -> tuple[str, ...]:
    base = cls.bases[0] if len(cls.bases) == 1 else None
    blank = base.make() if isinstance(base, NativeClass) else None
    is_built_in = isinstance(blank, KerasLayer) and blank.kind is not BASE
    return blank.signature.positional if isinstance(blank, KerasLayer) and is_built_in else ()


def check_base_arguments(layer: KerasLayer, config: Json) -> None:
    """What `__init__` does not take by name ends up with Keras's base class."""
    surplus = (layer.arguments.keys() & config.keys()) - _OF_ANY_LAYER
    if surplus and layer.class_name in ("Layer", "Model"):
        raise Refused(rejections.passed_to_base(layer.type_name, min(surplus)))


def check_graph_arguments(rt: Runtime, model: KerasLayer, config: Json) -> None:
    """The same for a functional model of Keras 3, which has no use even for `dtype`."""
    passed = {name for name, value in model.arguments.items() if not is_none(value)}
    surplus = (passed & config.keys()) - {"inputs", "outputs", "name", "trainable"}
    if surplus and not rt.has(Behaviour.GRAPH_DROPS_KEYWORDS):
        raise Refused(rejections.passed_to_base(model.type_name, min(surplus)))


def forgotten(layer: KerasLayer, before: Json, now: Json) -> Rejection | None:
    """An argument that the config lacks, and that comes back with another value."""
    changed = [
        name
        for name, value in before.items()
        if not name.endswith(_CHANGES_NO_RESULT) and (value == UNKNOWN or now.get(name) != value)
    ]
    for name in changed:
        is_known = UNKNOWN not in (before[name], now.get(name, UNKNOWN))
        if is_known and _is_read_in_call(layer, name):
            return rejections.forgotten_argument(layer.type_name, name)
    if changed:
        raise UnknownModel(f"the config of `{layer.type_name}` lacks its argument `{changed[0]}`")
    return None


def plain_state(layer: KerasLayer) -> dict[str, Json]:
    """What `call` reads, of the attributes that only the constructor or outside code sets."""
    call, owner = layer.user_method("call"), layer.owner
    if call is None or not isinstance(owner, Instance):
        return {}
    state: dict[str, Value | None] = {}
    for name in sorted(attributes_read(call) - _set_after_init(owner.cls) - _KERASS_STATE):
        state[name] = held = layer.attributes.own(name)
        if isinstance(held, KerasLayer):
            state[f"{name}.activation"] = held.arguments.get("activation")
    return {
        name: held.value
        for name, held in state.items()
        if isinstance(held, Const) and isinstance(held.value, str | int | float | None)
        if not name.endswith(_CHANGES_NO_RESULT)
    }


def _set_after_init(cls: Class) -> set[str]:
    members = (each for base in cls.mro for each in base.attributes.values())
    methods = (each for each in members if isinstance(each, Function) and each.name != "__init__")
    return {
        node.attr
        for method in methods
        for node in ast.walk(method.node)
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    }


def altered(layer: KerasLayer, before: Json) -> Rejection | None:
    """An attribute that comes back with another value, whatever the config has."""
    for name, now in plain_state(layer).items():
        if before.get(name, now) != now:
            return rejections.altered_attribute(layer.type_name, name)
    return None


def defaulted(cls: Class, config: Json) -> list[str]:
    """The optional arguments that a config lacks."""
    optional = (name for name, is_required in (parameters(cls) or {}).items() if not is_required)
    lacking = (name for name in optional if name not in config and name not in _OF_ANY_LAYER)
    return [name for name in lacking if not name.endswith(_CHANGES_NO_RESULT)]


def is_called_as_given(cls: Class, argument: str) -> bool:
    """Whether `__init__` does nothing but keep the argument, and `call` surely calls it."""
    init, call = cls.lookup("__init__"), cls.lookup("call")
    if not isinstance(init, Function) or not isinstance(call, Function):
        return False
    nodes = list(ast.walk(init.node))
    for assignment in _assignments(nodes) if len(_uses(init, argument)) == 1 else ():
        match assignment:
            case (ast.Attribute(ast.Name(), kept), ast.Name(name)) if name == argument:
                mentions = [n for n in nodes if isinstance(n, ast.Attribute) and n.attr == kept]
                is_left_alone = len(mentions) == 1 and kept not in _set_after_init(cls)
                return is_left_alone and _surely_calls(call, kept)
    return False


def _assignments(nodes: list[ast.AST]) -> Iterator[tuple[ast.expr, ast.expr]]:
    for node in nodes:
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                yield from zip(targets, values, strict=False)
            case ast.Assign([target], value):
                yield target, value


def _surely_calls(method: Function, attribute: str) -> bool:
    nodes = list(ast.walk(method.node))
    callees = (ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call))
    is_straight = not any(isinstance(node, CONDITIONS) for node in nodes)
    return is_straight and any(f"{me}.{attribute}" in callees for me in method.parameters[:1])


def check_round_trip(layer: KerasLayer, stored: Json, again: Json) -> None:
    """A constructor that changes an argument changes it once more when the model is loaded."""
    for name in sorted(stored.keys() & again.keys() - _OF_ANY_LAYER):
        before, now = _plain(stored[name]), _plain(again[name])
        if before != now and _is_known(before) and _is_known(now):
            raise UnknownModel(f"`{layer.type_name}` comes back with another value of `{name}`")


def _plain(data: Json) -> Json:
    if isinstance(data, dict) and data.get("class_name") == "__tuple__":
        data = data["items"] if "items" in data else data["config"]["value"]
    return list(map(_plain, data)) if isinstance(data, list) else data


def _is_known(data: Json) -> bool:
    return all(map(_is_known, data)) if isinstance(data, list) else not isinstance(data, dict)


def _is_read_in_call(layer: KerasLayer, name: str) -> bool:
    call = layer.user_method("call")
    if call is None or not isinstance(layer.owner, Instance):
        return False
    attributes = {each for each in (name, f"_{name}") if layer.attributes.own(each)}
    return not attributes.isdisjoint(attributes_read(call))


def attributes_surely_read(cls: Class, name: str) -> set[str]:
    """Those that a method reads on every path, and that no method sets on the way."""
    method = cls.lookup(name)
    if not isinstance(method, Function):
        return set()
    inner = (node for node in ast.walk(method.node) if node is not method.node)
    if any(isinstance(node, _MAY_SKIP) for node in inner):
        return set()
    return attributes_read(method) - _set_after_init(cls)


def read_from_dict(cls: Class, config: Json) -> tuple[str, str] | None:
    """An argument that is stored as a dict, and an attribute that `__init__` wants of it."""
    init = cls.lookup("__init__")
    for node in ast.walk(init.node) if isinstance(init, Function) else ():
        match node:
            case ast.Attribute(ast.Name(name) | ast.Attribute(ast.Name(), name), wanted):
                stored = config.get(name)
                is_dict = isinstance(stored, dict) and "class_name" not in stored
                if is_dict and not hasattr(dict, wanted):
                    return name, wanted
    return None


def attributes_read(method: Function) -> set[str]:
    """Those of its first argument."""
    return {
        node.attr
        for node in ast.walk(method.node)
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)
        if [node.value.id] == method.parameters[:1]
    }
