"""What a check tells the user."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from tflint_ckpt.core.fix import Fix
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.revision_result import RevisionResult
from tflint_ckpt.core.target import ANY_KERAS, Target
from tflint_ckpt.core.text import without_credentials


class Severity(str, Enum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


class Cause(str, Enum):
    AUTO_NAME = "auto-name"
    BUILT_TWICE = "built-twice"
    SCOPE = "scope"
    NOT_BUILT = "not-built"
    CONFIG = "config"
    DATA_SHAPE = "data-shape"
    OPTIMIZER_STATE = "optimizer-state"
    EMA = "ema"
    PARTIAL_CHECKPOINT = "partial-checkpoint"
    DIFFERENT_MODEL = "different-model"
    SAVER_SCOPE = "saver-scope"
    UNTRACKED = "untracked"
    UNBUILT = "unbuilt"
    REINITIALIZED = "reinitialized"
    SWAPPED = "swapped"
    API_RENAME = "api-rename"
    DTYPE = "dtype"
    PATH = "path"
    FORMAT = "format"
    UNKNOWN = "unknown"


class Status(str, Enum):
    VERIFIED = "verified"
    FAILED = "failed"
    UNVERIFIED = "unverified"


class Remedy(Enum):
    """What would give a verdict to a restore that has none."""

    CHECKPOINT = "pass the file that is restored with --checkpoint"
    RUN = "name the commands that save and restore with --run"
    VERSION = "say which release is used with --tensorflow-version or --keras-version"
    TRACE = "let real TensorFlow build the model with --trace"


class Related(NamedTuple):
    location: Location
    message: str


@dataclass(frozen=True, kw_only=True)
class Diagnostic:
    code: str
    rule: str
    severity: Severity
    message: str
    location: Location
    help: str = ""
    keys: tuple[str, ...] = ()
    """Every key concerned, however the text abbreviates."""
    cause: Cause | None = None
    """None on hazards."""
    reason: str = ""
    """The cause, in a sentence."""
    details: tuple[str, ...] = ()
    """Lines of evidence, such as a key with its two shapes."""
    related: tuple[Related, ...] = ()
    effect: Location | None = field(default=None, repr=False)
    """For a finding at an edit, where it takes effect. That is known without git's history."""
    subject: str = field(default="", repr=False, compare=False)
    """What it is about, if its place is only one of many. Baselines know it by this text."""
    version_1_subject: str = field(default="", repr=False, compare=False)
    """The text by which version 1 of the baseline knows it, if other. It may hold secrets."""
    fingerprint: str = ""
    """Stays the same when its lines move."""
    fix: Fix | None = None
    """Only set for the formats that show fixes."""
    inputs: frozenset[str] = field(default=frozenset(), repr=False, compare=False)
    """For a failure, the files that its runs read. It is shown when any of them is checked."""
    source: str = field(default="", repr=False, compare=False)
    """For a failure, the script of its run and what that reads, or the locked checkpoint."""
    failures: tuple[str, ...] = field(default=(), repr=False, compare=False)
    """Each key and how it fails, which a baseline accepts one by one."""
    others: tuple["Diagnostic", ...] = field(default=(), repr=False, compare=False)
    """The findings for which this one stands: of other runs, or at other places of a model."""
    group: frozenset[str] = field(default=frozenset(), repr=False, compare=False)
    """A report joins the findings of a rule that have one of these texts in common."""
    name: str = field(default="", repr=False, compare=False)
    """What a joined finding calls it."""

    @property
    def lasting_location(self) -> Location:
        """The place by which a baseline knows it."""
        return self.effect or self.location

    @property
    def places(self) -> set[Location]:
        """Where a comment can suppress it."""
        return {self.location, self.lasting_location}

    def __post_init__(self) -> None:
        """Any text may quote a path, and any path may be a URL."""
        vars(self).update(
            message=without_credentials(self.message),
            name=without_credentials(self.name),
            help=without_credentials(self.help),
            reason=without_credentials(self.reason),
            details=tuple(map(without_credentials, self.details)),
            related=tuple(Related(at, without_credentials(text)) for at, text in self.related),
        )


@dataclass(frozen=True, kw_only=True)
class RestoreResult:
    """The verdict on one restore of one run."""

    location: Location
    run: str
    against: str | None
    """The run or file that it was compared with."""
    status: Status
    gaps: tuple[Gap, ...] = ()
    assumes: tuple[str, ...] = ()
    """What the verdict rests on, each a clause that can follow "if"."""
    remedy: Remedy | None = None
    inputs: frozenset[str] = field(default=frozenset(), repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class Report:
    diagnostics: tuple[Diagnostic, ...]
    restores: tuple[RestoreResult, ...]
    target: Target
    """The versions of TensorFlow."""
    keras: Target = ANY_KERAS
    files_checked: int
    against: tuple[RevisionResult, ...] = ()


def by_rule(report: Report) -> list[tuple[tuple[str, str], int]]:
    """Each rule's code and name with its number of findings, the commonest first."""
    rules = sorted((diagnostic.code, diagnostic.rule) for diagnostic in report.diagnostics)
    return Counter(rules).most_common()
