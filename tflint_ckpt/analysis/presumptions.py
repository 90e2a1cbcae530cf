"""Which saves a file from outside is taken to come from, where a run needs its content.

Where only a file can tell a run its model or format, this module picks the saves that it may come
from, and `judging/outside_files.py` interprets the run again with each. A script that loads its
model or else builds it gets a run without the file (`detours/fresh_starts.py`).
`detours/round_trips.py` judges a loader that is still unverified as a unit test uses it. Only
verdicts see those runs. Hazards and the lock never rest on an assumed file.

`load_model`, `model_from_json` and `import_meta_graph` take their model from the file, so there the
saves are picked by path, then by file name, then by the words in both: `--encoder` is taken for
`encoder.h5`. Failing that, each of the project's models has to load, up to eight. A `load_model` in
a script that shares no file or folder with a save is paired only if one script saves all that are
left.
"""

import posixpath
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from tflint_ckpt.analysis import kinship
from tflint_ckpt.analysis.pairing import CheckpointSource, assumed_source, partners
from tflint_ckpt.core.events import Event, Matching, Restore, Save, UnknownModelFile
from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.run import Load, Run
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.core.text import HOLE, may_equal
from tflint_ckpt.frameworks.keras.saving.stored_config import UNKNOWN
from tflint_ckpt.frameworks.keras.saving.transfer import ARCHIVE, HDF5, WEIGHTS, has_unknown_suffix
from tflint_ckpt.restore.matching.layouts import reads

_MOST_MODELS = 8
"""Each costs an interpretation."""

Saves = list[tuple[Run, Save]]


class Presumption(NamedTuple):
    """What a load is taken to find."""

    saver: Run
    content: Save | str
    """A save, or the path of the model's config among the saver's documents."""
    source: CheckpointSource | None = None
    """For a whole model or a graph, the save as a restore would be compared with it."""


def open_loads(run: Run) -> Iterator[tuple[Load, Event]]:
    """Those whose model, config or format only the file can tell."""
    for event in run.events:
        if isinstance(event, UnknownModelFile | Restore) and _is_open(event):
            yield Load(event.location, event.path, event.path_origins), event


def _is_open(event: UnknownModelFile | Restore) -> bool:
    if isinstance(event, UnknownModelFile) or event.lacks_model:
        return True
    if event.matching is Matching.ORDER:
        # As where it takes `weights.h5` if that exists, and else `model.weights.h5`.
        return event.path.endswith(HOLE + WEIGHTS.removeprefix("."))
    if event.demands is not None:
        return False
    by_default = event.matching in (Matching.OBJECT, Matching.PATH)
    return by_default and has_unknown_suffix(event.path) and not event.state_file


def presumptions(
    event: Event, run: Run, runs: Sequence[Run], everyone: Sequence[Run]
) -> list[Presumption]:
    """One for each model that it may load. All of them have to work."""
    savers = list(dict.fromkeys((*partners(run, runs), run)))
    if isinstance(event, UnknownModelFile):
        found = _graphs(event, run, savers) if event.is_graph else _configs(event, savers)
    elif isinstance(event, Restore) and event.demands is not None:
        found = _exports(event, run, savers)
        if not found and run.command.discovered:
            found = _exports(event, run, everyone)
    elif isinstance(event, Restore) and event.lacks_model:
        found = _models(event, run, savers)
        if not found and run.command.discovered:
            found = _models(event, run, everyone, are_related=False)
    else:
        assert isinstance(event, Restore)
        found = _formats(event, savers)
    return found if len(found) <= _MOST_MODELS else []


def _configs(wanted: UnknownModelFile, savers: Sequence[Run]) -> list[Presumption]:
    written = [
        (saver, path, document)
        for saver in savers
        for path, document in saver.documents.items()
        if "class_name" in document and document != UNKNOWN
    ]
    named = [each for each in written if kinship.named_alike(each[1], wanted.path)]
    found = named or [
        each for each in written if not kinship.names_another(wanted.path, each[1], each[0])
    ]
    distinct = {repr(document): Presumption(saver, path) for saver, path, document in found}
    return list(distinct.values())


def _graphs(wanted: UnknownModelFile, run: Run, savers: Sequence[Run]) -> list[Presumption]:
    """A graph lies beside its checkpoint, and so is paired as a restore from there would be."""
    restore = Restore(
        location=wanted.location,
        inventory=Inventory(),
        path=wanted.path,
        path_origins=wanted.path_origins,
    )
    saves = [
        (by, s) for by in savers for s in _last_at_each_line(by) if s.matching is Matching.NAME
    ]
    found = _by_path(restore, run, saves) or _likeliest(restore, saves)
    return [
        Presumption(saver, save, assumed_source(restore, run, save, saver, is_evident=False))
        for saver, save in _distinct(found)
    ]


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
    whole = [(saver, save) for saver, save in saves if save.config is not None]
    weights = [(by, save) for by, save in saves if kinship.made_alike(restore, run, save, by)]
    found = _by_path(restore, run, whole) or weights
    models = _distinct(found or _likeliest(restore, whole))
    if not are_related and len({saver.command.script for saver, _ in models}) > 1:
        return []
    is_evident = are_related and (bool(found) or len(models) == 1)
    return [
        Presumption(saver, save, assumed_source(restore, run, save, saver, is_evident=is_evident))
        for saver, save in models
    ]


def _exports(restore: Restore, run: Run, savers: Sequence[Run]) -> list[Presumption]:
    """A folder that the code spells out, and that no save may write, is another's model."""
    saves = [(by, save) for by in savers for save in _last_at_each_line(by) if save.offer]
    by_path = _by_path(restore, run, saves)
    is_open = restore.path_origins or HOLE in restore.path
    found = by_path or (_likeliest(restore, saves) if is_open else [])
    if (
        not found
        and kinship.is_placeholder(restore, run)
        and not kinship.sounds_pretrained(restore)
    ):
        found = saves
    distinct = {repr(save.offer): (by, save) for by, save in found}
    return [
        Presumption(by, save, assumed_source(restore, run, save, by, is_evident=bool(by_path)))
        for by, save in distinct.values()
    ]


def _by_path(restore: Restore, run: Run, saves: Saves) -> Saves:
    """Those whose path is made like its own, or may be the same, or is most like it."""
    alike = [(by, save) for by, save in saves if kinship.made_alike(restore, run, save, by)]
    named = [(by, save) for by, save in saves if kinship.named_alike(restore.path, save.path)]
    same = [(by, save) for by, save in named if may_equal(restore.path, save.path)]
    words = kinship.telling_words(restore.path)
    shared = [len(words & kinship.telling_words(save.path)) for _, save in named]
    closest = [each for each, count in zip(named, shared, strict=True) if count == max(shared)]
    return alike or same or closest


def _likeliest(restore: Restore, saves: Saves) -> Saves:
    """`--encoder` is taken for `encoder.h5`, and `facenet.h5` for no model of the project."""
    if kinship.sounds_pretrained(restore):
        return []
    saves = [
        (by, save) for by, save in saves if not kinship.names_another(restore.path, save.path, by)
    ]
    words = kinship.telling_words(
        posixpath.basename(restore.path), *(origin.word for origin in restore.path_origins)
    )
    return [each for each in saves if words & kinship.telling_words(each[1].path)] or saves


def _has_format(save: Save, path: str) -> bool:
    """Whether it is a Keras file that may go by this name."""
    if save.matching is Matching.NAME or (save.matching is Matching.OBJECT and not save.config):
        return False
    if has_unknown_suffix(path) or save.path.endswith(HOLE):
        return True
    return all(path.endswith(ends) == save.path.endswith(ends) for ends in (HDF5, ARCHIVE))


def _last_at_each_line(run: Run) -> list[Save]:
    return list({(save.location, save.path): save for save in run.saves}.values())


def _distinct(saves: Saves) -> Saves:
    """Saves that hold the same model count as one."""
    distinct: dict[Hashable, tuple[Run, Save]] = {}
    for saver, save in saves:
        keys = tuple((v.key, sizes_of(v.shape)) for v in save.inventory.variables)
        distinct.setdefault((save.matching, repr(save.config or keys)), (saver, save))
    return list(distinct.values())
