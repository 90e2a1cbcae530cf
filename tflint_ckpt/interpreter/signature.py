"""The parameters of a model: which arguments it takes, and which it declares harmless.

A model that is a Python function has the signature that its `def` gives. Any other is written as

    "+input axis|dim use_bias=True _1"

where `|` separates the spellings of one parameter, the usual default is None, `_1` and the like
only hold a place, and `+` marks an operand that a gradient flows to. Only keywords follow a `*`.

Beside either, `ignores` lists the further arguments that change nothing in a checkpoint: keywords,
patterns such as `*_initializer`, `*args` for all positional ones and `**kwargs` for all keywords.
"""

import ast
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache, cached_property
from typing import Any, TypeVar

from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.values import Args, Const, Kwargs, Value, is_none

Model = Callable[..., object]
M = TypeVar("M", bound=Model)


@dataclass(frozen=True, eq=False)
class Signature:
    positional: tuple[str, ...]
    keywords: Mapping[str, str]
    """The parameter that each keyword stands for."""
    defaults: Mapping[str, object] = field(default_factory=dict)
    required: frozenset[str] = frozenset()
    differentiable: tuple[str, ...] = ()
    takes_args: bool = False
    takes_kwargs: bool = False
    """The model receives the other keywords, and answers for them itself."""
    ignores: tuple[str, ...] = ()

    @staticmethod
    def of(defaults: Mapping[str, object]) -> "Signature":
        """From a recorded table of parameters, in order."""
        return Signature(tuple(defaults), {name: name for name in defaults}, defaults)

    @staticmethod
    @cache
    def parse(text: str, ignores: str = "") -> "Signature":
        """Of a parameter that is listed twice, the first mention counts."""
        defaults: dict[str, object] = {}
        keywords: dict[str, str] = {}
        differentiable = []
        positional, _, keyword_only = text.partition("*")
        for word in (*positional.split(), *keyword_only.split()):
            names, _, default = word.partition("=")
            name, *others = names.removeprefix("+").split("|")
            defaults.setdefault(name, ast.literal_eval(default) if default else None)
            keywords |= dict.fromkeys((name, *others), name)
            differentiable += [name] if word.startswith("+") else []
        return Signature(
            tuple(defaults)[: len(defaults) - len(keyword_only.split())],
            keywords,
            defaults,
            differentiable=tuple(differentiable),
            ignores=tuple(ignores.split()),
        )

    def unread(self, kwargs: Kwargs) -> list[str]:
        """The keywords that the model neither takes nor declares harmless."""
        if self.takes_kwargs or "**kwargs" in self.ignores:
            return []
        others = (name for name in kwargs if name not in self.keywords)
        return [name for name in others if not any(fnmatchcase(name, p) for p in self.ignores)]

    def accepts(self, count: int, kwargs: Kwargs) -> bool:
        """Whether the call is valid, and the model takes or ignores each of its arguments."""
        if (answer := self._answers.get(call := (count, *kwargs))) is None:
            answer = self._answers[call] = self._accepts(count, kwargs)
        return answer

    @cached_property
    def _answers(self) -> dict[tuple[object, ...], bool]:
        return {}

    def _accepts(self, count: int, keywords: Kwargs) -> bool:
        if count > len(self.positional) and not (self.takes_args or "*args" in self.ignores):
            return False
        filled = self.positional[:count]
        is_repeated = any(self.keywords.get(name) in filled for name in keywords)
        is_complete = self.required.issubset((*filled, *keywords))
        return is_complete and not is_repeated and not self.unread(keywords)

    def taken(self, args: Args, kwargs: Kwargs) -> tuple[Args, Kwargs]:
        """An accepted call's arguments, less the ignored ones."""
        if kwargs and not self.takes_kwargs:
            kwargs = {name: value for name, value in kwargs.items() if name in self.keywords}
        return args if self.takes_args else args[: len(self.positional)], kwargs

    def given(self, args: Args, kwargs: Kwargs) -> dict[str, Value]:
        """A call's arguments by parameter, and its other keywords under their own names."""
        given = dict(zip(self.positional, args, strict=False))
        for keyword, value in kwargs.items():
            name = self.keywords.get(keyword, keyword)
            # A call may pass None for the spelling that it does not use.
            if name not in given or not is_none(value):
                given[name] = value
        return given

    def bind(self, args: Args, kwargs: Kwargs) -> dict[str, Value]:
        """The same, with the defaults of the parameters that are left."""
        constants, containers = self._lifted
        bound = dict(constants)
        for name in containers:
            bound[name] = lift(self.defaults[name])
        return bound | self.given(args, kwargs)

    @cached_property
    def _lifted(self) -> tuple[dict[str, Value], list[str]]:
        """The defaults, and the names of those that two calls must not share."""
        lifted = {name: lift(default) for name, default in self.defaults.items()}
        return lifted, [name for name, value in lifted.items() if type(value) is not Const]


def bind(text: str, args: Args, kwargs: Kwargs) -> dict[str, Value]:
    return Signature.parse(text).bind(args, kwargs)


def ignoring(ignores: str) -> Callable[[M], M]:
    """Declare harmless some arguments that a function has no parameters for."""

    def mark(model: M) -> M:
        if ignores:
            model.__dict__["ignores"] = tuple(ignores.split())
        return model

    return mark


_BY_CODE: dict[object, Signature] = {}


def signature_of(model: Any) -> Signature:
    """That of a function or bound method, after the runtime."""
    # Code is slow to hash. That of a model lives as long as its module.
    key = id(model.__code__), id(type(model)), model.__dict__.get("ignores")
    if (signature := _BY_CODE.get(key)) is None:
        signature = _BY_CODE[key] = _inspect(model)
    return signature


def _inspect(model: Any) -> Signature:
    code, skip = model.__code__, 1 + inspect.ismethod(model)
    defaults, optional = len(model.__defaults__ or ()), frozenset(model.__kwdefaults__ or ())
    positional = code.co_varnames[: code.co_argcount]
    keyword_only = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
    required = {*positional[skip : len(positional) - defaults], *keyword_only} - optional
    return Signature(
        positional[skip:],
        {name: name for name in (*positional[max(skip, code.co_posonlyargcount) :], *keyword_only)},
        required=frozenset(required),
        takes_args=bool(code.co_flags & inspect.CO_VARARGS),
        takes_kwargs=bool(code.co_flags & inspect.CO_VARKEYWORDS),
        ignores=getattr(model, "ignores", ()),
    )
