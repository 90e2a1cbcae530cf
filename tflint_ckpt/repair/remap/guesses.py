"""Telling a variable that was renamed from a new one that only has its shape.

TensorFlow's automatic names say nothing about a variable's purpose, and the user's names do. So a
pair is a guess when it gives up a name that the user chose for another.
"""

import re
from collections.abc import Mapping, Sequence

from tflint_ckpt.repair.remap.keys import LIBRARY_LEAVES, KeyPath, KeyStructure
from tflint_ckpt.restore.matching.difference import unnumbered

_AUTOMATIC = re.compile(
    r"Variable|dense|(separable_|depthwise_)?conv[123]d(_transpose)?|(batch|layer)_normalization"
    r"|LayerNorm|InstanceNorm|GroupNorm|(basic_rnn|simple_rnn|lstm|gru)_cell|sequential"
)
"""A file does not record who chose a name. These are the defaults that few would choose."""


def guesses(
    wanted: KeyStructure, saved: KeyStructure, sources: Mapping[str, str]
) -> dict[str, str]:
    """Those of the sources, by wanted key, that only their shape speaks for."""
    by_key = {member.key: member for member in saved.members}
    weights = [member for member in saved.members if member.variable.is_model_state]
    # A scope that the code still has was not renamed.
    outer = _outer_scope(weights) - {part for member in wanted.members for part in member.path}
    return {
        member.key: source.key
        for member in wanted.members
        if (source := by_key.get(sources.get(member.key, ""))) and _is_guess(member, source, outer)
    }


def _outer_scope(weights: Sequence[KeyPath]) -> set[str]:
    """The scope around the whole model, if the names inside it say which part each variable is."""
    scopes = {member.path[0] for member in weights}
    inner = {part for member in weights for part in member.path[1:]} - {*LIBRARY_LEAVES}
    is_named = len({member.path[:-1] for member in weights}) > 1 or any(
        not _AUTOMATIC.fullmatch(unnumbered(part)) for part in inner
    )
    return scopes if len(scopes) == 1 and is_named else set()


def _is_guess(wanted: KeyPath, saved: KeyPath, outer: set[str]) -> bool:
    numbered = {unnumbered(each.name) for each in wanted.variable.auto_names}

    def is_automatic(part: str) -> bool:
        return unnumbered(part) in numbered or bool(_AUTOMATIC.fullmatch(unnumbered(part)))

    ours, theirs = (
        {unnumbered(part) if is_automatic(part) else part for part in member.path}
        for member in (wanted, saved)
    )
    scopes = outer - {saved.path[-1]}
    return bool(ours - theirs) and not all(map(is_automatic, theirs - ours - scopes))
