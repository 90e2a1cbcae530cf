"""With the old code at hand, a layer under another name is the same call at the same place."""

from collections.abc import Sequence
from itertools import pairwise

from tflint_ckpt.repair.remap.pairing.matcher import Couple, Ground
from tflint_ckpt.repair.remap.pairing.order import Scale, comes_first


def credit_old_code(matches: Sequence[Couple]) -> None:
    """Where both programs make the same calls in the same order, names do not matter."""
    if not all(match.old.variables[0].stack for match in matches):
        return
    ranked = sorted(matches, key=lambda match: match.new.variables[0].serial)
    if not all(_keep_their_order(a, b) for a, b in pairwise(ranked)):
        return
    for match in matches:
        if not match.evidence.is_direct and _is_same_call(match) and _is_placed(match, matches):
            match.evidence, match.doubt = Ground.OLD_CODE, ""


def _keep_their_order(a: Couple, b: Couple) -> bool:
    made = {comes_first(*two, Scale.CONSTRUCTION) for two in ((a.old, b.old), (a.new, b.new))}
    return a.old.variables[0].serial < b.old.variables[0].serial and made != {True, False}


def _is_same_call(match: Couple) -> bool:
    old, new = match.old.outline.config, match.new.outline.config
    return all(old[name] == new[name] for name in (old.keys() & new.keys()) - {"name"})


def _is_placed(match: Couple, matches: Sequence[Couple]) -> bool:
    """Twins that are merely made in the same order may be used the other way round."""
    twins = (m for m in matches if m is not match and _sizes(m) == _sizes(match))
    return all(comes_first(match.new, m.new, Scale.CALLS) is not None for m in twins)


def _sizes(match: Couple) -> list[object]:
    return [variable.shape for variable in match.old.variables]
