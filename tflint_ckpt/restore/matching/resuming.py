"""A script that restores its objects, and saves those very objects later.

Its next run asks for what this one saved, so the two fit however little is known of them.
"""

from collections.abc import Iterator

from tflint_ckpt.core.events import Assertion, Restore, Save
from tflint_ckpt.core.identity import Identity, Repeats
from tflint_ckpt.core.inventory import MAY_MISS_LAYERS, Hides, Inventory
from tflint_ckpt.restore.matching.difference import Difference
from tflint_ckpt.restore.matching.sameness import ALL_TRACKED, SAME_START

RESUMING_ASSUMES = (SAME_START, ALL_TRACKED)


def resumes(restore: Restore, save: Save, difference: Difference) -> bool:
    if restore not in save.continues or difference.fails:
        return False
    # That would also take the optimizer's state to exist by the time of the assertion.
    if any(check.assertion is Assertion.CONSUMED for check in restore.checks):
        return False
    saved = save.inventory.by_key
    is_whole = all(v.key in saved for v in difference.unsure if v.is_model_state)
    return is_whole and all(map(_is_sound, (restore.inventory, save.inventory)))


def _is_sound(inventory: Inventory) -> bool:
    """Whether nothing hints that it raises, misses layers, or is another one in each run."""
    return (
        all(block.hides is not Hides.FAILURE for block in inventory.blocks)
        and all(gap.message != MAY_MISS_LAYERS for gap in inventory.gaps)
        and all(each.repeats is Repeats.ALWAYS for each in filter(None, _identities(inventory)))
    )


def _identities(inventory: Inventory) -> Iterator[Identity | None]:
    yield from (seal.identity for seal in inventory.seals)
    for variable in inventory.variables:
        if variable.is_model_state:
            yield from (variable.guard, variable.shape_identity)
            yield from (dim.identity for dim in variable.shape or ())
