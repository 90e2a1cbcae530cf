"""How the keys of one inventory relate to each other."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import NamedTuple

from tflint_ckpt.checkpoints.tensors import SHADOW_SUFFIX
from tflint_ckpt.core.inventory import Inventory, Role, Variable
from tflint_ckpt.restore.causes.evidence import follows, is_shadow
from tflint_ckpt.restore.matching.difference import unnumbered
from tflint_ckpt.restore.matching.renames import modern_parts

LIBRARY_LEAVES = {"kernel", "bias", "beta", "gamma", "moving_mean", "moving_variance"}
"""These say what a variable is for, so none of them is another under a new name."""


class KeyPath(NamedTuple):
    """A variable, and the path by which it is recognized."""

    variable: Variable
    path: tuple[str, ...]
    siblings: Mapping[str, Variable]
    """The variables directly in its scope, by their last part."""

    @property
    def key(self) -> str:
        return self.variable.key

    @property
    def family(self) -> tuple[str, ...]:
        return tuple(map(_stem, self.path))

    @property
    def numbers(self) -> tuple[int, ...]:
        return tuple(int(part[len(_stem(part)) + 1 :] or 0) for part in self.path)


class Follower(NamedTuple):
    """A slot or shadow, whose key is `prefix + owner + suffix`."""

    variable: Variable
    prefix: str
    owner: str
    suffix: str

    @property
    def member(self) -> KeyPath:
        return KeyPath(self.variable, tuple(self.suffix.split("/")[1:]), {})


@dataclass(frozen=True)
class KeyStructure:
    members: tuple[KeyPath, ...]
    """Those that follow no other. A shadow stands in for a variable that is not there."""
    followers: tuple[Follower, ...]

    @classmethod
    def of(cls, inventory: Inventory) -> "KeyStructure":
        variables = inventory.by_key
        owners = {
            key
            for key, variable in variables.items()
            if not follows(variable) and key.rpartition("/")[0] not in variables
        }
        members, followers = [], []
        scopes = defaultdict[tuple[str, ...], dict[str, Variable]](dict)
        for key, variable in variables.items():
            splits = () if key in owners else _splits(key)
            if split := next((each for each in splits if each[1] in owners), None):
                followers.append(Follower(variable, *split))
                continue
            path = modern_parts(_own_name(variable).removesuffix(":0")) or (key,)
            scopes[path[:-1]][path[-1]] = variable
            members.append(KeyPath(variable, path, scopes[path[:-1]]))
        return cls(tuple(members), tuple(followers))


def shadow_suffix(key: str) -> str:
    found = SHADOW_SUFFIX.search(key)
    return found[0] if found else ""


def _own_name(variable: Variable) -> str:
    if is_shadow(variable) and variable.role is not Role.SHADOW:
        return variable.name
    return variable.key.removesuffix(shadow_suffix(variable.key))


def _splits(key: str) -> Iterator[tuple[str, str, str]]:
    """Longest first. An optimizer puts the scope that it runs in before its variable's name."""
    starts = [0, *(index + 1 for index, letter in enumerate(key) if letter == "/")]
    for start, end in sorted(combinations(starts, 2), key=lambda span: span[0] - span[1]):
        yield key[:start], key[start : end - 1], key[end - 1 :]


_stem = cache(unnumbered)
