"""What can size or name the variables of a layer that has no model."""

import re
from typing import NamedTuple

from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import NO_ORIGINS, Origins

_WEIGHTLESS = re.compile(
    r"activation|(?<!p)relu|[egs]elu|dropout|pool|noise|random|augment|pad|crop|resiz|sampl"
    r"|initializer|regulari[sz]er|constraint|loss|metric|schedul|callback|optimi[sz]er|dataset"
    r"|loader|generator$|tokenizer|buffer|driver|env|tuner|distributions|logg|summar|hook|strategy",
    re.I,
)
_SIZING = re.compile(
    r"unit|filter|kernel|dim|size|head|layer|depth|width|channel|class|label|hidden|stack|vocab"
    r"|block|feature|output|rank|group|expert|multiplier|expan|bias$|include_top|use_\w*norm",
    re.I,
)
_HARMLESS = re.compile(
    r"batch(?!_?norm)|buffer|pool|step|stride|dilat|drop|rate|epoch|seed|seq|beam|cache|chunk|prob"
    r"|eps|momentum|decay|init|regul|activ|weight|train|freez|return|output_(att|hidden_s)|axis"
    r"|token|secret|passw|key$|auth|^pin$",
    re.I,
)
_FACTOR = re.compile(r"multiplier|expan|width|depth", re.I)


class UnmodelledCall(NamedTuple):
    name: str
    arguments: tuple[tuple[str, str], ...]
    """Each is a keyword or a position, and its value as text."""
    origins: Origins = NO_ORIGINS
    location: Location | None = None

    def __str__(self) -> str:
        given = (text if slot.isdigit() else f"{slot}={text}" for slot, text in self.arguments)
        return f"{self.name}({', '.join(given)})"

    def may_equal(self, other: "UnmodelledCall") -> bool:
        """Without a signature, an argument that only one has may be a default, or positional."""
        ours, theirs = dict(self.arguments), dict(other.arguments)
        shared = ((ours[at], theirs[at]) for at in ours.keys() & theirs.keys())
        if self.name != other.name or any(_differ(*pair) for pair in shared):
            return False
        for a, b in ((ours, theirs), (theirs, ours)):
            positional = {a[at] for at in a.keys() - b.keys() if at.isdigit()}
            named = {b[at] for at in b.keys() - a.keys() if not at.isdigit()} - {"True", "False"}
            is_nested = positional <= named or named <= positional
            if not is_nested and not any("?" in text for text in positional | named):
                return False
        return True


def _differ(a: str, b: str) -> bool:
    """A known number may be what an unknown one stands for."""
    return a != b and all(a.count(mark) == b.count(mark) for mark in "?~")


NO_CALLS: frozenset[UnmodelledCall] = frozenset()


def may_own_weights(callee: str) -> bool:
    return not _WEIGHTLESS.search(callee)


def is_harmless(name: str) -> bool:
    """Whether what is called so is known to size nothing, or may be a secret."""
    return _HARMLESS.search(name) is not None


def is_sizing(keyword: str) -> bool:
    return _SIZING.search(keyword) is not None and not is_harmless(keyword)


def is_factor(keyword: str) -> bool:
    """Whether a fraction under this keyword multiplies a size."""
    return _FACTOR.search(keyword) is not None and not is_harmless(keyword)
