"""The program's start. An unchanged project is answered before the command line is imported."""

import gc
import os
import sys

from tflint_ckpt.cache.results import Transcript, run_cached

_COLLECTION_THRESHOLDS = (2_000_000, 10, 100)
"""Runs free most of what they build, so the first collection can wait for about 300 MB."""


def start() -> int:
    gc.set_threshold(*_COLLECTION_THRESHOLDS)
    arguments = sys.argv[1:]
    if "--no-cache" in arguments or "_TFLINT_CKPT_COMPLETE" in os.environ:
        code = _run(Transcript())
    else:
        code = run_cached(arguments, _run)
    # Python would otherwise take all that the run has built apart, piece by piece, as it exits.
    gc.freeze()
    return code


def _run(transcript: Transcript) -> int:
    from tflint_ckpt.cli import main

    try:
        main.main(prog_name="tflint-ckpt", obj=transcript)
    except SystemExit as end:
        return int(end.code or 0)


if __name__ == "__main__":
    sys.exit(start())
