"""What every rule declares about itself."""

from collections.abc import Iterable
from dataclasses import dataclass

from tflint_ckpt.core.diagnostic import Cause, Diagnostic, Related, Severity
from tflint_ckpt.core.location import Location


@dataclass(frozen=True)
class Rule:
    code: str
    name: str
    severity: Severity
    """The default; one finding may be more or less certain."""
    manual: str
    """Its module's docstring: a summary line, then Markdown sections."""
    lockable: bool = False
    """It warns of edits, which a lock catches when they happen."""

    @property
    def summary(self) -> str:
        return self.manual.strip().partition("\n")[0]

    @property
    def page(self) -> str:
        """The manual under a title, as Markdown."""
        title = f"# {self.code} {self.name}\n\nDefault severity: {self.severity.value}."
        return f"{title}\n\n{self.manual.strip()}\n"

    def answers_to(self, selector: str) -> bool:
        """Whether this is its name, its code or the start of its code, such as `CKP1`."""
        is_prefix = len(selector) >= len("CKP") and self.code.startswith(selector.upper())
        return is_prefix or selector == self.name

    def diagnostic(
        self,
        location: Location,
        message: str,
        *,
        severity: Severity | None = None,
        help: str = "",
        keys: Iterable[str] = (),
        cause: Cause | None = None,
        reason: str = "",
        details: Iterable[str] = (),
        related: Iterable[Related] = (),
        inputs: Iterable[str] = (),
        subject: str = "",
        version_1_subject: str = "",
        source: str = "",
        failures: Iterable[str] = (),
        group: Iterable[str] = (),
        name: str = "",
    ) -> Diagnostic:
        return Diagnostic(
            code=self.code,
            rule=self.name,
            severity=severity or self.severity,
            message=message,
            location=location,
            help=help,
            keys=tuple(keys),
            cause=cause,
            reason=reason,
            details=tuple(details),
            related=tuple(related),
            inputs=frozenset(inputs),
            subject=subject,
            version_1_subject=version_1_subject,
            source=source,
            failures=tuple(failures),
            group=frozenset(group),
            name=name,
        )
