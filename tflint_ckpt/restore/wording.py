"""The phrases and pointers that diagnoses share."""

from collections.abc import Iterable, Sequence

from tflint_ckpt.core.diagnostic import Related
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.text import display


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def some(words: Iterable[object], limit: int = 3) -> str:
    """The first few of the distinct words, as a phrase."""
    distinct = list(dict.fromkeys(display(str(word)) for word in words))
    if len(distinct) > limit + 1:
        distinct[limit:] = [f"{len(distinct) - limit} more"]
    return " and ".join(filter(None, (", ".join(distinct[:-1]), *distinct[-1:])))


def top_scope(variable: Variable) -> str:
    head, slash, _ = variable.key.partition("/")
    return head + slash


def scopes(variables: Iterable[Variable], limit: int = 5) -> str:
    return some(map(top_scope, variables), limit)


def where_created(variables: Sequence[Variable], message: str = "") -> tuple[Related, ...]:
    """Points at the first of the variables."""
    return tuple(
        Related(variable.location, message or f"{variable.key} is created here")
        for variable in variables[:1]
        if variable.location
    )


def one_per_place(related: Iterable[Related]) -> tuple[Related, ...]:
    return tuple({each.location: each for each in related}.values())


def sorted_keys(variables: Iterable[Variable]) -> tuple[str, ...]:
    return tuple(sorted(variable.key for variable in variables))
