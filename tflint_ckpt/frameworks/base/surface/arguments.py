"""Binding a call's arguments through the real function's parameters to those of its model."""

from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from tflint_ckpt.frameworks.base.surface import harmless
from tflint_ckpt.frameworks.base.surface.releases import releases_of
from tflint_ckpt.frameworks.base.surface.table import (
    Parameters,
    Release,
    parameters,
    recorded_name,
)
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.signature import Signature
from tflint_ckpt.interpreter.surface import Arranged
from tflint_ckpt.interpreter.values import SPREAD, Args, Kwargs, Value, is_none


class _Binding(NamedTuple):
    """Where the arguments of one form of call go, each by its index in the call."""

    positional: int
    """So many stay where they are."""
    named: tuple[tuple[int, str], ...]
    others: tuple[tuple[int, str, tuple[str, ...]], ...]
    """Those that the model lacks, each with the parameters that it may be and that may matter."""
    is_plain: bool
    """The model reads each argument just where the call has it."""


def arrange(rt: Runtime, name: str, signature: Signature, args: Args, kwargs: Kwargs) -> Arranged:
    recorded = recorded_name(name)
    if recorded is None or not (args or kwargs):
        return Arranged(args, kwargs)
    form = recorded, signature, len(args), tuple(kwargs)
    binding = _binding(*form, None) or _binding(*form, releases_of(rt, name, _plans(*form)))
    assert binding is not None
    if binding.is_plain:
        return Arranged(args, kwargs)
    given = (*args, *kwargs.values())
    named: dict[str, Value] = {}
    for index, target in binding.named:
        if target not in named or not is_none(given[index]):
            named[target] = given[index]
    others: dict[str, Value] = {}
    unread: list[str] = []
    for index, target, telling in binding.others:
        others[target] = given[index]
        unread += [each for each in telling if not _is_default(recorded, each, given[index])]
    return Arranged(given[: binding.positional], named, others, tuple(unread))


@cache
def _binding(
    name: str,
    signature: Signature,
    count: int,
    keywords: tuple[str, ...],
    releases: tuple[Release, ...] | None,
) -> _Binding | None:
    """None where the releases differ, and have to be given."""
    accepted = _plans(name, signature, count, keywords)
    plans = [accepted[release] for release in releases or accepted if release in accepted]
    if releases is None and len(set(plans)) > 1:
        return None
    options = plans or [_plan(None, signature, count, keywords)]
    positional, named, others = 0, [], []
    for index, targets in enumerate(zip(*options, strict=True)):
        target = targets[0]
        if len(set(targets)) > 1 or not _is_read(signature, target):
            telling = (t for t in targets if _may_matter(name, signature, t))
            others.append((index, target, tuple(telling)))
        elif positional == index < count and _is_at(signature, index, target):
            positional += 1
        else:
            named.append((index, target))
    is_plain = positional == count and tuple(target for _, target in named) == keywords
    return _Binding(positional, tuple(named), tuple(others), is_plain)


def read_arguments(
    rt: Runtime, name: str, text: str, args: Args, kwargs: Kwargs, ignores: str = ""
) -> dict[str, Value]:
    """For a model that takes `*args, **kwargs`: the arguments by the parameters in `text`."""
    signature = Signature.parse(text, ignores)
    return signature.bind((), given_arguments(rt, name, signature, args, kwargs))


def given_arguments(
    rt: Runtime, name: str, signature: Signature, args: Args, kwargs: Kwargs
) -> dict[str, Value]:
    """Those that the call gives, by parameter. One that the model does not read leaves a gap."""
    call = arrange(rt, name, signature, args, kwargs)
    if call.unread:
        rt.gap(describe_unread(name, call))
    return call.given(signature)


def defaults_to_none(rt: Runtime, name: str, parameter: str) -> bool:
    reals = parameters(recorded_name(name) or name)
    does = {each: real.defaults.get(parameter, ...) is None for each, real in reals.items()}
    return any(map(does.get, releases_of(rt, name, does)))


def describe_unread(name: str, call: Arranged) -> str:
    callee = name.removesuffix(".__init__").rpartition(".")[2]
    return f"the argument `{call.unread[0]}` of `{callee}` is not modelled"


def unread_parameters(name: str, signature: Signature) -> set[str]:
    """The real parameters that make the result unknown, unless they keep their defaults."""
    targets = {
        _target(real, signature, parameter)
        for real in parameters(name).values()
        for parameter in real.names
    }
    lacking = (each for each in targets if not _is_read(signature, each))
    return {each for each in lacking if not _is_harmless(name, signature, each)}


@cache
def _plans(
    name: str, signature: Signature, count: int, keywords: tuple[str, ...]
) -> dict[Release, tuple[str, ...]]:
    """The plan of each release that accepts such a call."""
    known = tuple(keyword for keyword in keywords if keyword != SPREAD)
    return {
        release: _plan(real, signature, count, keywords)
        for release, real in parameters(name).items()
        if real.accepts(count, known)
    }


def _plan(
    real: Parameters | None, signature: Signature, count: int, keywords: tuple[str, ...]
) -> tuple[str, ...]:
    """The parameter for each argument. Where the real one is not known, the model's order holds."""
    order = real.positional if real else ()
    surplus = (f"#{index + 1}" for index in range(len(signature.positional), count))
    names = (*order, *(*signature.positional, *surplus)[len(order) :])[:count]
    return tuple(_target(real, signature, each) for each in (*names, *keywords))


def _target(real: Parameters | None, signature: Signature, parameter: str) -> str:
    """The model's name for a parameter. It may have one of its own, in the same place."""
    if parameter in signature.keywords:
        return signature.keywords[parameter]
    if real is None or parameter not in real.positional[: len(signature.positional)]:
        return parameter
    own = signature.positional[real.positional.index(parameter)]
    is_taken = own == "name" or own in {signature.keywords.get(each) for each in real.names}
    is_alias = own[1:].isdigit() or (parameter not in real.defaults and not is_taken)
    return own if is_alias else parameter


def _is_at(signature: Signature, index: int, target: str) -> bool:
    return signature.positional[index : index + 1] == (target,)


def _is_read(signature: Signature, target: str) -> bool:
    if target in signature.keywords or target in signature.positional or target == SPREAD:
        return True
    return signature.takes_kwargs and not target.startswith("#")


@cache
def _is_harmless(name: str, signature: Signature, parameter: str) -> bool:
    if "**kwargs" in signature.ignores and not parameter.startswith("#"):
        return True
    if "*args" in signature.ignores and (
        parameter.startswith("#") or _is_positional(name, parameter)
    ):
        return True
    is_ignored = any(fnmatchcase(parameter, each) for each in signature.ignores if each != "*args")
    return is_ignored or harmless.is_harmless_argument(name, parameter)


def _is_positional(name: str, parameter: str) -> bool:
    return any(parameter in real.positional for real in parameters(name).values())


def _may_matter(name: str, signature: Signature, parameter: str) -> bool:
    return _is_read(signature, parameter) or not _is_harmless(name, signature, parameter)


def _is_default(name: str, parameter: str, value: Value) -> bool:
    reals = [real for real in parameters(name).values() if parameter in real.names]
    try:
        plain = value.plain()
    except NotKnown:
        return False
    defaults = [real.defaults.get(parameter, ...) for real in reals] or [None]
    return all(plain == default for default in defaults)
