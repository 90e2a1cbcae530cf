"""Which saves a Keras file from outside is taken to come from, where a run needs its content."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tflint_ckpt.analysis import kinship
from tflint_ckpt.analysis.pairing import CheckpointSource, assumed_source, partners
from tflint_ckpt.core.events import Event, Matching, Restore, Save, UnknownConfig
from tflint_ckpt.core.run import Load, Run
from tflint_ckpt.core.text import HOLE, may_equal
from tflint_ckpt.frameworks.keras.saving.stored_config import UNKNOWN
from tflint_ckpt.frameworks.keras.saving.transfer import ARCHIVE, HDF5, has_unknown_suffix
from tflint_ckpt.restore.matching.layouts import reads

_MOST_MODELS = 8
"""Each costs an interpretation."""


class Presumption(NamedTuple):
    """What a load is taken to find."""

    saver: Run
    content: Save | str
    """A save, or the path of the model's config among the saver's documents."""
    source: CheckpointSource | None = None
    """For a whole model, what it is then compared with."""


def open_loads(run: Run) -> Iterator[tuple[Load, Event]]:
    """Those whose model, config or format only the file can tell."""
    for event in run.events:
        if isinstance(event, UnknownConfig):
            yield Load(event.location, event.path), event
        elif isinstance(event, Restore) and (event.lacks_model or _lacks_format(event)):
            yield Load(event.location, event.path, event.path_origins), event


def _lacks_format(restore: Restore) -> bool:
    by_default = restore.matching in (Matching.OBJECT, Matching.PATH)
    return by_default and has_unknown_suffix(restore.path) and not restore.state_file


def presumptions(
    event: Event, run: Run, runs: Sequence[Run], everyone: Sequence[Run]
) -> list[Presumption]:
    """One for each model that it may load. All of them have to work."""
    savers = list(dict.fromkeys((*partners(run, runs), run)))
    if isinstance(event, UnknownConfig):
        found = _configs(event, savers)
    elif isinstance(event, Restore) and event.lacks_model:
        found = _models(event, run, savers)
        if not found and run.command.discovered:
            found = _models(event, run, everyone, are_related=False)
    else:
        assert isinstance(event, Restore)
        found = _formats(event, savers)
    return found if len(found) <= _MOST_MODELS else []


def _configs(wanted: UnknownConfig, savers: Sequence[Run]) -> list[Presumption]:
    written = [
        (saver, path, document)
        for saver in savers
        for path, document in saver.documents.items()
        if "class_name" in document and document != UNKNOWN
    ]
    named = [each for each in written if kinship.named_alike(each[1], wanted.path)]
    found = named or [each for each in written if not _names_another(wanted.path, each[1], each[0])]
    distinct = {repr(document): Presumption(saver, path) for saver, path, document in found}
    return list(distinct.values())


def _formats(restore: Restore, savers: Sequence[Run]) -> list[Presumption]:
    """The save that resembles it most, if the file's suffix would select another loader."""

    lines = {variable.location for variable in restore.inventory.variables}

    def likeness(each: tuple[Run, Save]) -> tuple[float, bool, bool]:
        saved = each[1].inventory
        shares_code = not lines.isdisjoint(variable.location for variable in saved.variables)
        is_read = reads(restore.matching, each[1].matching)
        return kinship.resemblance(restore.inventory, saved), shares_code, is_read

    saves = [(saver, save) for saver in savers for save in _last_at_each_line(saver)]
    best = max(saves, key=likeness, default=None)
    if best is None or best[1].matching not in (Matching.ORDER, Matching.PATH):
        return []
    return [] if reads(restore.matching, best[1].matching) else [Presumption(*best)]


def _models(
    restore: Restore, run: Run, savers: Sequence[Run], *, are_related: bool = True
) -> list[Presumption]:
    saves = [
        (saver, save)
        for saver in savers
        for save in _last_at_each_line(saver)
        if save.config != UNKNOWN and _has_format(save, restore.path)
    ]
    alike = [
        (saver, save) for saver, save in saves if kinship.made_alike(restore, run, save, saver)
    ]
    whole = [(saver, save) for saver, save in saves if save.config is not None]
    named = [(saver, save) for saver, save in whole if kinship.named_alike(restore.path, save.path)]
    at_path = [(saver, save) for saver, save in named if may_equal(restore.path, save.path)]
    found = [each for each in alike if each in whole] or alike or at_path or named
    models = _distinct(found or _likeliest(restore, whole))
    if not are_related and len(models) > 1:
        return []
    is_evident = are_related and (bool(found) or len(models) == 1)
    return [
        Presumption(saver, save, assumed_source(restore, run, save, saver, is_evident=is_evident))
        for saver, save in models
    ]


def _likeliest(restore: Restore, saves: list[tuple[Run, Save]]) -> list[tuple[Run, Save]]:
    """`--encoder` is taken for `encoder.h5`, and `facenet.h5` for no model of the project."""
    if kinship.sounds_pretrained(restore):
        return []
    saves = [(by, save) for by, save in saves if not _names_another(restore.path, save.path, by)]
    words = kinship.telling_words(
        posixpath.basename(restore.path), *(origin.word for origin in restore.path_origins)
    )
    return [each for each in saves if words & kinship.telling_words(each[1].path)] or saves


def _names_another(path: str, written: str, saver: Run) -> bool:
    """Whether a file's name has only words that the run which writes another knows nothing of."""
    words = kinship.telling_words(posixpath.splitext(posixpath.basename(path))[0])
    known = kinship.telling_words(written, saver.label, *saver.inputs)
    return bool(words) and words.isdisjoint(known)


def _has_format(save: Save, path: str) -> bool:
    """Whether it is a Keras file that may go by this name."""
    if save.matching is Matching.NAME or (save.matching is Matching.OBJECT and not save.config):
        return False
    if has_unknown_suffix(path) or save.path.endswith(HOLE):
        return True
    return all(path.endswith(ends) == save.path.endswith(ends) for ends in (HDF5, ARCHIVE))


def _last_at_each_line(run: Run) -> list[Save]:
    return list({(save.location, save.path): save for save in run.saves}.values())


def _distinct(saves: list[tuple[Run, Save]]) -> list[tuple[Run, Save]]:
    """Saves that hold the same model count as one."""
    first = {(save.matching, repr(save.config)): (by, save) for by, save in reversed(saves)}
    return list(reversed(first.values()))
