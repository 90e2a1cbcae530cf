"""Carrying out a plan in the user's TensorFlow."""

import json
import math
import os
import re
from collections.abc import Iterable
from pathlib import Path

from tflint_ckpt.checkpoints.bundle import read_bundle
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.repair.remap.output import DRAFT_NAME, drafting
from tflint_ckpt.repair.remap.plan import Copy, Plan
from tflint_ckpt.restore.matching.difference import compare
from tflint_ckpt.trace.process import supervise, tail
from tflint_ckpt.trace.user_python import NO_TENSORFLOW

_WRITER = Path(__file__).with_name("writer.py")
_SHARD_BYTES = 64 * 2**20
_STRING_BYTES = 2**10
"""A guess, since only a shape says how large a tensor is."""


def write(plan: Plan, source: str, prefix: Path, python: str) -> None:
    try:
        with drafting(prefix) as draft:
            _run_writer(plan, Path(source).absolute(), draft, python)
            written = read_bundle(str(draft / DRAFT_NAME))
            if written.notes or compare(plan.inventory, written.inventory).fails:
                raise UsageError("nothing was written: TensorFlow's result is not what was planned")
    except OSError as error:
        raise UsageError(f"cannot write {prefix}: {error.strerror}") from error


def _run_writer(plan: Plan, source: Path, draft: Path, python: str) -> None:
    shards = _shards(plan.copies)
    request, log = draft / "request", draft / "log"
    fields = {
        # TensorFlow reads a path as a pattern, so the folder's name is kept out of it.
        "source": os.path.join(os.curdir, source.name),
        "draft": str(draft),
        "prefix": str(draft / DRAFT_NAME),
        "shards": [list(map(_instruction, shard)) for shard in shards],
    }
    request.write_text(json.dumps(fields))

    def status() -> str:
        started = {name.partition(".")[0] for name in os.listdir(draft) if ".data-" in name}
        if DRAFT_NAME in started:
            return "merging the shards"
        return (
            f"writing shard {len(started)} of {len(shards)}" if started else "starting TensorFlow"
        )

    words = [python, str(_WRITER), str(request)]
    try:
        code = supervise(words, source.parent, os.environ, log, None, status)
    except OSError as error:
        raise UsageError(f"cannot run {python}: {error.strerror}") from error
    if not code:
        return
    cause = tail(log).rpartition("\n")[2]
    if code < 0:
        cause = f"{python} was killed by signal {-code}"
    elif NO_TENSORFLOW.fullmatch(cause):
        cause = f"it takes TensorFlow, which {python} lacks; name another with --python"
    raise UsageError(f"nothing was written: {cause or f'{python} exited with {code}'}")


def _instruction(copy: Copy) -> dict[str, str | None]:
    complaint = f"{copy.dtype} cannot hold the value of {copy.source.key}"
    return {
        "saved_key": copy.source.key,
        "saved_dtype": copy.source.dtype,
        "key": copy.key,
        "dtype": copy.dtype,
        "check": None if copy.is_sure else complaint,
    }


def _shards(copies: Iterable[Copy]) -> list[list[Copy]]:
    """The writer holds one of these in memory at a time."""
    shards, room = list[list[Copy]](), 0
    for copy in copies:
        size = _size(copy)
        if not shards or size > room:
            shards.append([])
            room = _SHARD_BYTES
        shards[-1].append(copy)
        room -= size
    return shards


def _size(copy: Copy) -> int:
    bits = re.search(r"\d+", copy.dtype or "")
    each = _STRING_BYTES if copy.dtype == "string" else math.ceil(int(bits[0]) / 8) if bits else 1
    return each * math.prod(size or 0 for size in sizes_of(copy.source.shape) or ())
