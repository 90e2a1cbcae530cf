"""The parameters of a guarded call, and what to give those that need a value."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tflint_ckpt.core.guard import ANY, DEFAULT, TENSOR, Arguments, Trial
from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value, is_none

_TENSOR = re.compile(
    r"(?i)_?(x|x\d|h|z|net|input|inputs\d?|inp|bottom|prev_layer|(\w+_)?(tensor|input)s?|input_"
    r"|images?|imgs?|features?|feature_maps?|hidden(_states)?|query|value|input_(layer|data))"
)
_SIZE = re.compile(r"(\w+_)?(units|filters|dims?|size|channels|classes|shape)|(num|n|nb)_\w+")
_USUAL = {
    **dict.fromkeys(("training", "is_training", "is_train", "trainable"), "True"),
    **dict.fromkeys(("reuse", "mask"), "None"),
    **dict.fromkeys(("name", "scope", "prefix"), "'name'"),
}
_REPETITIONS = "2"
"""A loop of known length has known keys. Two iterations tell the first from the rest."""


class CallParameter(NamedTuple):
    name: str
    function: Function
    annotation: ast.expr | None

    @property
    def default(self) -> Value | None:
        return self.function.defaults.get(self.name)


def parameters_of(callee: Value) -> list[CallParameter]:
    """A constructor also has those of its bases to which it hands `**kwargs`."""
    if isinstance(callee, Bound):
        return parameters_of(callee.function)[1:]
    if isinstance(callee, Function):
        if wrapped := callee.attributes.own("__wrapped__"):
            return parameters_of(wrapped)
        listed = callee.node.args
        named = (*listed.posonlyargs, *listed.args, *listed.kwonlyargs)
        return [CallParameter(each.arg, callee, each.annotation) for each in named]
    found: dict[str, CallParameter] = {}
    taken, positions = set[str | None](), 0
    for cls in callee.mro if isinstance(callee, Class) else ():
        if isinstance(initializer := cls.attributes.own("__init__"), Function):
            own = parameters_of(initializer)[1 + positions :]
            found |= {p.name: p for p in own if p.name not in taken and p.name not in found}
            if (call := _handing_on(initializer)) is None:
                break
            taken.update(keyword.arg for keyword in call.keywords)
            given = (ast.unparse(each) for each in call.args)
            positions = sum(each != "self" and each[0] != "*" for each in given)
    return list(found.values())


def _handing_on(initializer: Function) -> ast.Call | None:
    for node in ast.walk(initializer.node) if initializer.node.args.kwarg else ():
        match node:
            case ast.Call(
                func=ast.Attribute(attr="__init__"), keywords=[*_, ast.keyword(arg=None)]
            ):
                return node
    return None


def completed(
    rt: Runtime,
    parameters: Sequence[CallParameter],
    given: Arguments,
    trial: Trial,
    *,
    on_data: bool,
) -> Arguments:
    """`given` stays in its order. A keyword that is gone passes to the next that is required."""
    rest = parameters[sum(not name for name, _ in given) :]
    names, known = {name for name, _ in given}, {each.name for each in parameters}
    required = [each for each in rest if each.default is None and each.name not in names]
    found = [
        (required.pop(0).name if name and name not in known and required else name, value)
        for name, value in given
    ]
    for each in required:
        is_first = each is parameters[0] and (on_data or (trial.insists and not _is_setting(each)))
        found.append((each.name, _made_up(rt, each, trial, is_data=is_first)))
    for each in (each for each in rest if each.default and each.name not in names):
        if passed := dict(trial.passed).get(each.name):
            found.append((each.name, _made_up(rt, each, trial) if passed == ANY else passed))
        elif trial.insists and each.default and is_none(each.default) and _is_size(each):
            found.append((each.name, _made_up(rt, each, trial)))
    return tuple(found)


def _is_size(parameter: CallParameter) -> bool:
    return _SIZE.fullmatch(parameter.name) is not None


def _is_setting(parameter: CallParameter) -> bool:
    is_of_class = parameter.function.name == "__init__"
    return is_of_class or _is_size(parameter) or parameter.name in _USUAL


def _made_up(rt: Runtime, parameter: CallParameter, trial: Trial, *, is_data: bool = False) -> str:
    name, sizes = parameter.name, ", ".join([ANY] * (trial.rank - 1))
    if name in _USUAL:
        return _USUAL[name]
    if config_class(rt, parameter):
        return DEFAULT
    if is_data or _is_tensor(parameter):
        tensor = ANY if _is_keyed(parameter) else any_tensor(trial.rank)
        count = _unpacked(parameter)
        return f"[{', '.join([tensor] * count)}]" if count else tensor
    if _counts_iterations(parameter):
        return _REPETITIONS
    return f"[{sizes}]" if re.fullmatch(r"(input|image|img)_shape", name) and sizes else ANY


def any_tensor(rank: int) -> str:
    return f"{TENSOR}({', '.join([ANY] * (rank - 1))})" if rank else ANY


def config_class(rt: Runtime, parameter: CallParameter) -> Class | None:
    """The dataclass that it is annotated with, if all of its fields have defaults."""
    if not isinstance(parameter.annotation, ast.Name):
        return None
    cls = parameter.function.closure.find(parameter.annotation.id)
    if not isinstance(cls, Class) or not (fields := cls.lookup("__dataclass_fields__")):
        return None
    return cls if all(cls.lookup(name.text(rt)) for name in fields.elements(rt).items) else None


def _uses(parameter: CallParameter) -> Iterator[ast.AST]:
    """The nodes right above its name."""
    for node in ast.walk(parameter.function.node):
        children = ast.iter_child_nodes(node)
        if any(isinstance(each, ast.Name) and each.id == parameter.name for each in children):
            yield node


def _is_tensor(parameter: CallParameter) -> bool:
    annotation = ast.unparse(parameter.annotation) if parameter.annotation else ""
    if annotation in ("int", "float", "str", "bool"):
        return False
    is_layer_input = any(
        isinstance(node, ast.Call) and isinstance(node.func, ast.Call) for node in _uses(parameter)
    )
    return (
        is_layer_input or annotation.endswith("Tensor") or bool(_TENSOR.fullmatch(parameter.name))
    )


def _is_keyed(parameter: CallParameter) -> bool:
    keys = (node.slice for node in _uses(parameter) if isinstance(node, ast.Subscript))
    return any(isinstance(key, ast.Constant) and isinstance(key.value, str) for key in keys)


def _unpacked(parameter: CallParameter) -> int:
    """How many tensors it is taken apart into; 0 for a single one."""
    count = 0
    for node in _uses(parameter):
        match node:
            case ast.Assign(targets=[ast.Tuple(elts=parts) | ast.List(elts=parts)]):
                count = max(count, len(parts))
            case ast.Subscript(slice=ast.Constant(value=int(index))) if index < 16:
                count = max(count, index + 1, 2)
    return count


def _counts_iterations(parameter: CallParameter) -> bool:
    """Whether a `range` ends at it, or at the attribute of its name."""
    owner = parameter.function.closure.owner
    members = owner.attributes.values() if isinstance(owner, Class) else ()
    functions = (parameter.function, *(each for each in members if isinstance(each, Function)))
    for node in (node for function in functions for node in ast.walk(function.node)):
        match node:
            case ast.Call(func=ast.Name(id="range" | "xrange"), args=[end] | [_, end]):
                text = ast.unparse(end)
                if re.fullmatch(rf"(self\._?)?{re.escape(parameter.name)}( [-+] 1)?", text):
                    return True
    return False
