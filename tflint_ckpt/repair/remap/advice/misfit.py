"""A failure that a conversion may mend, with all that is known of its file."""

from dataclasses import dataclass

from tflint_ckpt.core.events import Transfer
from tflint_ckpt.core.run import Run
from tflint_ckpt.lock.entries import LockEntry

OLD_WEIGHTS = "it holds this model's weights from Keras 2 or TensorFlow 1"
OLD_MODEL = "it is a whole Keras 2 model, with no Lambda layer"
ONLY_RENAMED = "only names or nesting have changed since it was saved"


@dataclass(frozen=True)
class Misfit:
    run: Run
    transfer: Transfer
    """The restore that fails. Where the code has none, today's save stands for it."""
    path: str | None = None
    """That of the file, from the root. It need not exist."""
    saver: Run | None = None
    """Today's run that writes such files."""
    save: Transfer | None = None
    """The one of `saver` that writes this file."""
    entry: LockEntry | None = None
    """What a lock or a revision knows of the file."""
    condition: str = ""
    """What must hold of a file that nothing describes, as a clause that can follow "if"."""


def to_convert(command: str, then: str = "") -> str:
    return f"To convert a checkpoint, run `{command}`{then}"


def to_convert_if(condition: str, command: str) -> str:
    return f"If {condition}, convert the file with `{command}`, and load the output"
