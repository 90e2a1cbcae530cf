"""Writing a file so that an interruption leaves either the old content or the new."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from tflint_ckpt.core.errors import UsageError


def write_atomically(path: Path, data: bytes) -> None:
    """An existing file keeps its permissions, and a link keeps pointing at it."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        with open(draft, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from error
    finally:
        with suppress(OSError):
            draft.unlink()
