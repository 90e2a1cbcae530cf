"""Results with their paths and cells spelled as the reader needs them."""

from collections.abc import Callable
from dataclasses import replace

from tflint_ckpt.core.diagnostic import Diagnostic, Related, Report, RestoreResult
from tflint_ckpt.core.inventory import Gap, Inventory, Listing, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.text import without_credentials

PathRewriter = Callable[[str], str]


def rewrite_report_paths(report: Report, rewrite_path: PathRewriter) -> Report:
    return replace(
        report,
        diagnostics=tuple(_diagnostic(each, rewrite_path) for each in report.diagnostics),
        restores=tuple(_restore(each, rewrite_path) for each in report.restores),
    )


def rewrite_listing_paths(listing: Listing, rewrite_path: PathRewriter) -> Listing:
    variables = tuple(_variable(each, rewrite_path) for each in listing.inventory.variables)
    inventory = Inventory(variables, _gaps(listing.inventory.gaps, rewrite_path))
    return listing._replace(location=_location(listing.location, rewrite_path), inventory=inventory)


def _diagnostic(diagnostic: Diagnostic, rewrite_path: PathRewriter) -> Diagnostic:
    related = tuple(
        Related(_location(place, rewrite_path), text) for place, text in diagnostic.related
    )
    fix = diagnostic.fix
    if fix is not None:
        fix = replace(
            fix, edit=fix.edit._replace(location=_location(fix.edit.location, rewrite_path))
        )
    location = _location(diagnostic.location, rewrite_path)
    others = tuple(_diagnostic(each, rewrite_path) for each in diagnostic.others)
    return replace(diagnostic, location=location, related=related, fix=fix, others=others)


def _restore(restore: RestoreResult, rewrite_path: PathRewriter) -> RestoreResult:
    location = _location(restore.location, rewrite_path)
    gaps, assumes = _gaps(restore.gaps, rewrite_path), map(without_credentials, restore.assumes)
    return replace(restore, location=location, gaps=gaps, assumes=tuple(assumes))


def _variable(variable: Variable, rewrite_path: PathRewriter) -> Variable:
    stack = (
        site._replace(location=_location(site.location, rewrite_path)) for site in variable.stack
    )
    return replace(variable, stack=tuple(stack))


def _gaps(gaps: tuple[Gap, ...], rewrite_path: PathRewriter) -> tuple[Gap, ...]:
    return tuple(Gap(_location(at, rewrite_path), without_credentials(text)) for at, text in gaps)


def _location(location: Location, rewrite_path: PathRewriter) -> Location:
    return location._replace(path=rewrite_path(location.path)).by_cell()
