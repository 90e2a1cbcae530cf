"""One measurement of one promise."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.differential.batch import MOST_INVALID_IN_A_ROW
from benchmarks.differential.oracle import OracleError, start
from benchmarks.differential.upkeep.fixing import fixed
from benchmarks.differential.upkeep.locking import locked
from benchmarks.differential.upkeep.outcomes import Kind, Outcome
from benchmarks.differential.upkeep.scripts import edits

PROMISES = ("fix", "unsafe-fixes", "lock")


def outcomes(promise: str, python: Path, seed: int, count: int, keep: Path) -> Iterator[Outcome]:
    """Of `count` programs, and of those replaced on the way. Doubtful ones are left in `keep`."""
    with start(python, keep / "answers") as tensorflow:
        if promise != "lock" and tensorflow.version >= (2, 0):
            raise OracleError(f"{promise} is measured on TensorFlow 1.15")
        invalid_in_a_row = 0
        for number, (program, edited) in enumerate(edits(seed, tensorflow.version)):
            with TemporaryDirectory() as scratch:
                folder = Path(scratch, "project")
                if promise == "lock":
                    outcome = locked(tensorflow, program, edited, folder)
                else:
                    # These answers depend on files that the product wrote, so none is kept.
                    forgetful = replace(tensorflow, cache=Path(scratch))
                    writer = python if promise == "unsafe-fixes" else None
                    outcome = fixed(forgetful, program.original, folder, writer)
                if outcome.kind.is_wrong or outcome.kind is Kind.WARNED:
                    kept = keep / f"{promise}-{tensorflow.release}-{seed}-{number}"
                    shutil.copytree(folder, kept, dirs_exist_ok=True)
                    outcome = outcome._replace(detail=f"{kept}: {outcome.detail}")
            yield outcome
            # Only a program that counts shows that TensorFlow works.
            is_invalid = outcome.kind is Kind.INVALID
            invalid_in_a_row = 0 if outcome.kind.counts else invalid_in_a_row + is_invalid
            if invalid_in_a_row == MOST_INVALID_IN_A_ROW:
                raise OracleError(f"TensorFlow runs no program: {outcome.detail}")
            if not (count := count - outcome.kind.counts):
                return
