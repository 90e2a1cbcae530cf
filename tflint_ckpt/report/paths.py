"""Results with their paths and cells spelled as the reader needs them."""

from collections.abc import Callable
from dataclasses import replace

from tflint_ckpt.core.diagnostic import Diagnostic, Related, Report, RestoreResult
from tflint_ckpt.core.inventory import Gap, Inventory, Listing, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.text import without_credentials

Respell = Callable[[str], str]


def respell_report(report: Report, respell: Respell) -> Report:
    return replace(
        report,
        diagnostics=tuple(_diagnostic(each, respell) for each in report.diagnostics),
        restores=tuple(_restore(each, respell) for each in report.restores),
    )


def respell_listing(listing: Listing, respell: Respell) -> Listing:
    variables = tuple(_variable(each, respell) for each in listing.inventory.variables)
    inventory = Inventory(variables, _gaps(listing.inventory.gaps, respell))
    return listing._replace(location=_location(listing.location, respell), inventory=inventory)


def _diagnostic(diagnostic: Diagnostic, respell: Respell) -> Diagnostic:
    related = tuple(Related(_location(place, respell), text) for place, text in diagnostic.related)
    fix = diagnostic.fix
    if fix is not None:
        fix = replace(fix, edit=fix.edit._replace(location=_location(fix.edit.location, respell)))
    location = _location(diagnostic.location, respell)
    return replace(diagnostic, location=location, related=related, fix=fix)


def _restore(restore: RestoreResult, respell: Respell) -> RestoreResult:
    location = _location(restore.location, respell)
    return replace(restore, location=location, gaps=_gaps(restore.gaps, respell))


def _variable(variable: Variable, respell: Respell) -> Variable:
    stack = (site._replace(location=_location(site.location, respell)) for site in variable.stack)
    return replace(variable, stack=tuple(stack))


def _gaps(gaps: tuple[Gap, ...], respell: Respell) -> tuple[Gap, ...]:
    return tuple(Gap(_location(at, respell), without_credentials(text)) for at, text in gaps)


def _location(location: Location, respell: Respell) -> Location:
    return location._replace(path=respell(location.path)).by_cell()
