"""Prints the predicted keys and shapes of the project in a folder, scored against its checkpoints.

It is a program of its own so that it can be given a timeout.
"""

import json
import os
import sys
from collections.abc import Iterator
from typing import TypedDict

from tflint_ckpt.analysis.analysis import Analysis, analyse
from tflint_ckpt.analysis.pairing import file_at
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.events import Matching, Restore, Save, Transfer
from tflint_ckpt.core.shape import is_known
from tflint_ckpt.core.text import same_checkpoint
from tflint_ckpt.discovery.opening import open_project
from tflint_ckpt.restore.matching.difference import Loader, compare
from tflint_ckpt.restore.matching.layouts import reads


class Score(TypedDict):
    """A prediction beside a committed checkpoint."""

    checkpoint: str
    run: str
    keys: int
    """The predicted keys, and for a save those that only the file holds."""
    found: int
    shapes: int
    """The found keys whose shape is fully known and right."""
    wrong: list[str]


class Inventories(TypedDict):
    saved: int
    certain: int
    known: int
    scores: list[Score]


def inventories(analysis: Analysis) -> Inventories:
    saves = {save.location: save for run in analysis.runs for save in run.saves}.values()
    saved = [variable for save in saves for variable in save.inventory.variables]
    # Among runs that share a path, nothing says which one the author used.
    ranked = sorted(_scores(analysis), key=lambda s: (-len(s["wrong"]), s["shapes"], s["found"]))
    return Inventories(
        saved=len(saved),
        certain=sum(variable.certain for variable in saved),
        known=sum(is_known(variable.shape) for variable in saved),
        scores=list({score["checkpoint"]: score for score in ranked}.values()),
    )


def _scores(analysis: Analysis) -> Iterator[Score]:
    prefixes = [path.removesuffix(".index") for path in analysis.project.paths]
    for run in analysis.runs:
        for event in (*run.saves, *filter(_is_predicted, run.restores)):
            for prefix in prefixes:
                if same_checkpoint(event.path, prefix):
                    file = file_at(analysis.project, prefix, run)
                    if file and reads(event.matching, file.matching):
                        yield _score(run.label, event, file)


def _is_predicted(restore: Restore) -> bool:
    """A model that was built from the file would agree with it for free."""
    return not (restore.imported or restore.tolerant or restore.config)


def _score(run: str, event: Transfer, file: Checkpoint) -> Score:
    difference = compare(event.inventory, file.inventory, Loader(event.matching))
    # The keys of a Keras file are not compared by name, and its optimizer is stored apart.
    whole = isinstance(event, Save) and event.matching in (Matching.NAME, Matching.OBJECT)
    unpredicted = difference.unused if whole else []
    wrong = difference.failing + ([] if event.inventory.gaps else unpredicted)
    return Score(
        checkpoint=file.path,
        run=run,
        keys=len(event.inventory.variables) + len(unpredicted),
        found=len(difference.matched) + len(difference.reshaped) + len(difference.retyped),
        shapes=len(difference.matched) - len(difference.unmeasured),
        wrong=[variable.key for variable in wrong],
    )


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    json.dump(inventories(analyse(open_project())), sys.stdout)
