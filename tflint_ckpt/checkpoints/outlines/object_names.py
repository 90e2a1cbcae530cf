"""The names of a checkpoint's objects, from the names that their variables had."""

import re
from dataclasses import replace

from tflint_ckpt.core.outline import Outline

_Scope = tuple[str, ...]
_CELL = re.compile(r"cells?(_\d+)?$")


def with_names(root: Outline) -> Outline:
    """A layer that is called builds its weights in a scope of its name, inside its caller's."""
    scopes: dict[Outline, _Scope] = {}
    _find(root, scopes)
    return _named(root, scopes, ())


def _find(owner: Outline, scopes: dict[Outline, _Scope]) -> set[_Scope]:
    """Notes an object's scope, and gives what that says of its holder's."""
    told = {scope for child in owner.children for scope in _find(child, scopes)}
    if _is_container(owner):
        return told
    weights = (each.variable for each in owner.weights if each.variable.is_model_state)
    own = {tuple(each.name.split("/")[:-1]) for each in weights}
    # A variable that a constructor makes has no scope.
    candidates = own - {()} or told - {()}
    if not own - {()} and candidates:
        # A dictionary passes for a layer, and so tells of a scope that is one too short.
        deepest = max(candidates, key=len)
        candidates = {each for each in candidates if each != deepest[: len(each)]} | {deepest}
    if len(candidates) != 1:
        return set()
    scope = candidates.pop()
    if _builds_in_holder(owner, scope):
        return {scope}
    scopes[owner] = scope
    return {scope[:-1]}


def _builds_in_holder(owner: Outline, scope: _Scope) -> bool:
    """So do the cells of TensorFlow 2.1 and earlier, and the layer of Keras 2's TimeDistributed."""
    if any(each.name == "recurrent_kernel" for each in owner.weights) or owner.attribute == "cell":
        is_held = owner.attribute == "cell" or owner.attribute.isdigit()
        return is_held and not _CELL.search(scope[-1])
    return owner.attribute == "layer" and scope[-1].startswith("time_distributed")


def _is_container(owner: Outline) -> bool:
    names = [each.attribute for each in owner.children] + [each.name for each in owner.weights]
    return bool(names) and all(name.isdigit() for name in names)


def _named(owner: Outline, scopes: dict[Outline, _Scope], outer: _Scope) -> Outline:
    """A dictionary, or a layer that was built without a call, only seems to have a scope."""
    scope = scopes.get(owner, ())
    seen = [scopes.get(child) for child in owner.children]
    for child, inner in zip(owner.children, seen, strict=True):
        if inner and seen.count(inner) > 1:
            del scopes[child]
    children = tuple(_named(child, scopes, scope or outer) for child in owner.children)
    return replace(owner, name=scope[-1] if scope and scope != outer else "", children=children)
