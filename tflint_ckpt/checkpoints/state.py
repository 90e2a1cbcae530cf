"""The `checkpoint` file, in which a Saver records the prefixes that it wrote."""

import os
import re

from tflint_ckpt.cache import observed
from tflint_ckpt.checkpoints.protos import parse_text
from tflint_ckpt.checkpoints.single_file import matching_files
from tflint_ckpt.checkpoints.unreadable import Unreadable, corrupt, reading

_MAX_SIZE = 2**20


def is_state(head: bytes) -> bool:
    return re.match(rb"(\xef\xbb\xbf)?\s*(all_)?model_checkpoint_path", head) is not None


def newest_recorded(data: bytes) -> str | None:
    """The prefix on the first line of a state file, as it is spelled there."""
    try:
        state = parse_text("CheckpointState", data.partition(b"\n")[0])
    except Unreadable:
        return None
    return state.model_checkpoint_path.decode(errors="replace") or None


def recorded_prefixes(path: str) -> list[str]:
    """The prefixes in a state file as they are spelled there, the newest first."""
    with reading(path) as file:
        data = file.read(_MAX_SIZE)
        # A Saver that keeps everything lists everything. The newest is on the first line.
        state = parse_text("CheckpointState", data.partition(b"\n")[0] if file.read(1) else data)
        if not state.model_checkpoint_path:
            raise corrupt("it names no checkpoint")
    names = (state.model_checkpoint_path, *reversed(state.all_model_checkpoint_paths))
    return [name.decode(errors="replace") for name in dict.fromkeys(names)]


def locate(folder: str, recorded: str) -> str | None:
    """Where a recorded prefix is now: as recorded, or else beside the state file."""
    # The path may be another machine's, with that system's separator.
    places = (recorded, re.split(r"[/\\]", recorded)[-1])
    prefixes = (os.path.join(folder, place) for place in places)
    return next((p for p in prefixes if observed.is_file(f"{p}.index") or matching_files(p)), None)
