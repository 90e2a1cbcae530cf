"""What the user is told about a fault of ours."""

import traceback
from pathlib import Path

from tflint_ckpt import __version__


def request_for_report(error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = "/".join(Path(frame.filename).parts[-2:])
    return (
        f"internal error at {place}:{frame.lineno}: {type(error).__name__}: {error}. "
        f"This is a bug in tflint-ckpt {__version__}. "
        "Please report it, with this message and the code that was being checked."
    )
