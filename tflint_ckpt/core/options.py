"""The options that the command line and the Python API share."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

from tflint_ckpt.core.diagnostic import Severity
from tflint_ckpt.core.errors import UsageError

FAIL_ON = {
    "error": {Severity.ERROR},
    "warning": {Severity.ERROR, Severity.WARNING},
    "info": set(Severity),
    "never": set(),
}
"""The severities that give exit code 1, for each value of `--fail-on`."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """They override the settings. Their paths start at the current folder."""

    runs: Sequence[str] = ()
    select: Sequence[str] | None = None
    ignore: Sequence[str] = ()
    exclude: Sequence[str] = ()
    tensorflow_version: str | None = None
    keras_version: str | None = None
    import_path: Sequence[str | PathLike[str]] = ()
    python: str | PathLike[str] | None = None
    checkpoint: str | PathLike[str] | None = None
    baseline: str | PathLike[str] | None = None
    against: str | None = None
    no_against: bool = False
    no_cache: bool = False
    trace: bool = False
    trace_timeout: float | None = None
    trace_unconfined: bool = False

    def __post_init__(self) -> None:
        if not self.trace and self.trace_timeout is not None:
            raise UsageError("--trace-timeout applies only with --trace")
        if not self.trace and self.trace_unconfined:
            raise UsageError("--trace-unconfined applies only with --trace")
