"""Whether a path that is picked among several saves is that of the newest."""

import posixpath
from collections.abc import Iterator, Sequence

from tflint_ckpt.core.events import Matching, Restore, Save
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.origin import Pick, Source
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.text import HOLE, display
from tflint_ckpt.restore.faults.named_steps import SavedFile, is_many, saved_files
from tflint_ckpt.restore.faults.untrained_saves import is_early
from tflint_ckpt.restore.timeline import ancestors


def wrong_pick(restore: Restore, saves: Sequence[Save], saving: Run) -> Iterator[Gap]:
    """`saves` are those of `saving` that the restore's path may name."""
    picks = {Pick(o.name) for o in restore.path_origins if o.source is Source.PICK}
    is_found = restore.state_file or any(o.source is Source.DATA for o in restore.path_origins)
    if HOLE in posixpath.basename(restore.path) and not is_found:
        yield from _rotated_out(restore, saves)
    if len(picks) != 1:
        return
    pick, files = picks.pop(), _kept(saves)
    names = [file.path for file in files]
    is_series = any(map(is_many, files)) or any(save.worst for save in saves if HOLE in save.path)
    if pick is Pick.LAST_BY_KEY or (len(set(names)) < 2 and not is_series):
        return
    if HOLE not in "".join(names):
        chosen = {Pick.LAST_BY_NAME: max(names), Pick.FIRST_BY_NAME: min(names)}.get(pick)
        if chosen is None:
            yield Gap(restore.location, f"it may pick another checkpoint than {names[-1]}")
        elif chosen != names[-1]:
            yield Gap(restore.location, f"by name it picks {chosen}, and {names[-1]} is newer")
    elif any(save.worst is pick for save in saves):
        yield Gap(restore.location, f"by name it picks the worst of {display(restore.path)}")
    elif pick is Pick.ANY or any(_ends_in_step(save) or is_early(save, saving) for save in saves):
        yield Gap(restore.location, f"it may not pick the newest of {display(restore.path)}")


def _kept(saves: Sequence[Save]) -> list[SavedFile]:
    files = list(saved_files(saves))
    keepers = {save.keeper for save in saves}
    keeper = keepers.pop() if len(keepers) == 1 else None
    return files[-keeper.limit :] if keeper and keeper.limit else files


def _ends_in_step(save: Save) -> bool:
    """TensorFlow appends it without padding, so that `10` sorts before `9`."""
    return save.matching in (Matching.NAME, Matching.OBJECT) and save.path.endswith(f"-{HOLE}")


def _rotated_out(restore: Restore, saves: Sequence[Save]) -> Iterator[Gap]:
    """A path that the run remembers, such as that of its best step, outlives its file."""
    before = ancestors(restore)
    own = [save for save in saves if save in before and save.keeper]
    if not own or (keeper := own[-1].keeper) is None:
        return
    own = [save for save in own if save.keeper == keeper]
    is_final = own[-1].is_sure and not (own[-1].schedule or own[-1].repeats)
    saves_only_best = len({s.location for s in own}) == 1 and not any(s.is_sure for s in own)
    if is_final or saves_only_best:
        return
    files = list(saved_files(own))
    if len(files) > (keeper.limit or 1) or any(map(is_many, files)):
        yield Gap(keeper.location, "max_to_keep may have deleted the checkpoint that is restored")
