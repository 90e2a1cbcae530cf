"""What speaks for a save being the one that a restore reads, where their paths do not prove it."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from tflint_ckpt.core.events import Matching, Restore, Save, Transfer
from tflint_ckpt.core.inventory import Inventory, Variable
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.text import HOLE, display, may_equal
from tflint_ckpt.restore.faults.paths import differs_in_format, near_miss
from tflint_ckpt.restore.matching.difference import overlap
from tflint_ckpt.restore.timeline import ancestors, descendants

RESEMBLANCE = 1 / 3
"""The share of its weights that a restore has in common with a save that resembles it."""
_SETTINGS = (Source.FLAG, Source.ENVIRONMENT, Source.CONFIG)
_PRETRAINED = re.compile(r"pre.?train|imagenet|backbone|no.?top|download|get_file`|^\w+:/", re.I)
_COMMON_WORDS = frozenset(
    re.findall(
        r"\w+",
        """acc accuracy best checkpoint checkpoints ckpt dir epoch epochs file final full hdf iter
        keras last latest load loss model models name net network new output path save saved step
        test the train trained val weight weights""",
    )
)


def resemblance(wanted: Inventory, saved: Inventory) -> float:
    """The share of the wanted weights that were saved under their key, or made by their line."""
    weights = [variable for variable in wanted.variables if variable.is_model_state]
    lines = {variable.stack[:2] for variable in saved.variables}
    shared = sum(v.key in saved.by_key or v.stack[:2] in lines for v in weights)
    return shared / len(weights) if weights else 0.0


def is_meant(restore: Restore, save: Save, saver: Run) -> bool:
    """Whether two sides that resemble each other are evidently meant to be one model."""
    # One flag for the folder on both sides shows that a published model was trained here.
    ours_from, theirs_from = (
        {o.word for o in side.path_origins if o.source is Source.FLAG} for side in (restore, save)
    )
    is_foreign = sounds_pretrained(restore) and ours_from.isdisjoint(theirs_from)
    if is_foreign or names_another(restore.path, save.path, saver):
        return False
    if _is_other_variant(restore, save, saver):
        return False
    if restore.matching in (Matching.NAME, Matching.OBJECT):
        return True
    # Any two Keras models have a `dense/kernel`, so a few common keys say nothing.
    ours, theirs = (
        [v for v in side.inventory.variables if v.is_model_state] for side in (restore, save)
    )
    shares_code = not {v.stack[:2] for v in ours}.isdisjoint(v.stack[:2] for v in theirs)
    return shares_code or overlap({v.key for v in ours}, {v.key for v in theirs}) >= 1 / 2


def _is_other_variant(restore: Restore, save: Save, saver: Run) -> bool:
    """Whether it reads a sibling of the saved folder, whose name is the value of a setting."""
    ours, theirs = (posixpath.dirname(side.path).split("/") for side in (restore, save))
    pairs = list(zip(reversed(ours), reversed(theirs), strict=False))
    if HOLE in "".join(ours) or not any(a == b for a, b in pairs):
        return False
    values = {str(s.value) for s in saver.settings.values() if s.known and s.given}
    return any(a != b and b in values for a, b in pairs)


def is_backbone(restore: Restore, run: Run, save: Save) -> bool:
    """Whether it fills a part of a model from another file than the save's, as from outside."""
    if restore.matching is Matching.NAME or restore.described:
        return False
    is_fixed = not restore.path_origins and not may_equal(restore.path, save.path)
    if is_fixed and _weights(restore.inventory.variables) < _weights(run.made):
        return True
    earlier = (e for e in ancestors(save) if isinstance(e, Restore))
    return any(
        _weights(each.inventory.variables) < _weights(save.inventory.variables)
        for each in earlier
        if each.location == restore.location
    )


def is_starting_point(restore: Restore, save: Save, saver: Run) -> bool:
    """Whether training starts from a file whose name tells of another source than this save."""
    if named_alike(restore.path, save.path):
        return False
    is_foreign = _PRETRAINED.search(restore.path) or names_another(restore.path, save.path, saver)
    return bool(is_foreign) and any(each.location == restore.location for each in ancestors(save))


def _weights(variables: Sequence[Variable]) -> set[int]:
    return {variable.serial for variable in variables if variable.is_model_state}


def sounds_pretrained(restore: Restore) -> bool:
    """Whether its path, or the setting that gives it, speaks of weights from elsewhere."""
    texts = [restore.path, *(o.name for o in restore.path_origins), *restore.path_premises]
    return any(map(_PRETRAINED.search, texts))


def is_placeholder(restore: Restore, run: Run) -> bool:
    """A document's `path/to/weights` says nothing of the real file's name or suffix."""
    is_guessed = run.command.discovered and bool(restore.path_origins)
    return is_guessed and "path/to/" in restore.path.lower()


def telling_words(*texts: str) -> set[str]:
    """Those that tell one model's file from another's, as `encoder` does."""
    return set(re.findall(r"[a-z]{3,}", " ".join(texts).lower())) - _COMMON_WORDS


def names_another(path: str, written: str, saver: Run) -> bool:
    """Whether a file's name has only words that the run which writes another knows nothing of."""
    words = telling_words(posixpath.splitext(posixpath.basename(path))[0])
    known = telling_words(written, saver.label, *saver.inputs)
    return bool(words) and words.isdisjoint(known)


def open_settings(transfer: Transfer, run: Run) -> list[Origin]:
    """The settings in its path whose values are not known."""
    origins = (origin for origin in sorted(transfer.path_origins) if origin.source in _SETTINGS)
    return [o for o in origins if o not in run.settings or not run.settings[o].known]


def made_alike(restore: Restore, run: Run, save: Save, saver: Run) -> bool:
    """Whether two paths in a folder that is not known are made in one way, from one setting."""
    (folder, name), (home, saved) = posixpath.split(restore.path), posixpath.split(save.path)
    if folder != home or not may_equal(name, saved) or not (folder or name == saved):
        return False
    if restore.state_file and (not save.listed or save.state_file != restore.state_file):
        return False
    ours, theirs = open_settings(restore, run), open_settings(save, saver)
    if not ours:
        return not theirs and HOLE in folder and bool(folder.strip(f"{HOLE}/"))
    # The first argument of one script has nothing to do with that of another.
    is_same_script = run.command.script == saver.command.script
    named = {o.word for o in theirs if is_same_script or not o.is_position}
    return {origin.word for origin in ours} <= named


def is_overwritten(save: Save, saver: Run) -> bool:
    """Whether its run surely saves again under that name, in the folder that one setting gives."""
    if save.path.count(HOLE) != 1 or not save.path_origins or HOLE in posixpath.basename(save.path):
        return False
    later = (e for e in descendants(saver.events, save) if isinstance(e, Save) and e.is_sure)
    return any((e.path, e.path_origins) == (save.path, save.path_origins) for e in later)


def is_slip(restore: Restore, run: Run, save: Save, saver: Run) -> bool:
    """Whether its path is evidently meant for the save, and no setting can make it name that."""
    name, (home, saved) = posixpath.basename(restore.path), posixpath.split(save.path)
    ours, theirs = open_settings(restore, run), open_settings(save, saver)
    if restore.state_file or any(o.source in _SETTINGS for o in restore.path_origins - {*ours}):
        return False
    is_shared = bool(ours) and {o.word for o in ours} <= {o.word for o in theirs}
    if is_shared and restore.path == home and save in ancestors(restore):
        return True
    if may_equal(name, saved):
        return False
    miss = near_miss(replace(restore, path=name), {saved: save.location})
    is_near = name == posixpath.basename(home) or differs_in_format(name, saved)
    return is_shared or is_near or bool(miss and miss.proved)


def named_alike(path: str, other: str) -> bool:
    """Whether two files may have one name, of which more than the suffix is known."""
    names = [posixpath.basename(each) for each in (path, other)]
    return may_equal(*names) and all(posixpath.splitext(name)[0].strip(HOLE) for name in names)


def same_settings(restore: Restore, run: Run) -> tuple[str, ...]:
    """What it takes for paths that are `made_alike` to be equal."""
    return tuple(f"both runs get the same `{o.name}`" for o in open_settings(restore, run))


def file_of(restore: Restore, run: Run) -> str:
    """What it reads, in words."""
    if settings := open_settings(restore, run):
        return f"the file at `{settings[0].name}`"
    return display(restore.path) if restore.path.strip(f"{HOLE}/") else "its file"


def saved_by(restore: Restore, run: Run, saves: Iterable[Save]) -> str:
    """The assumption that it reads one of these."""
    places = dict.fromkeys(str(save.location) for save in saves)
    return f"{file_of(restore, run)} was saved by {' or '.join(places)}"
