"""Results for programs. Fields may be added; any other change raises `VERSION`."""

import json
from collections.abc import Iterable

from tflint_ckpt.core.comparison import Comparison
from tflint_ckpt.core.diagnostic import Diagnostic, Report, RestoreResult, by_rule
from tflint_ckpt.core.inventory import Gap, Listing, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.revision_result import RevisionResult
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.core.target import Target
from tflint_ckpt.core.text import HOLE, display, without_credentials

VERSION = 1

Object = dict[str, object]


def _range(target: Target) -> Object:
    low, high = (f"{major}.{minor}" for major, minor in (target.low, target.high))
    return {"min": low, "max": None if target.is_open else high, "source": target.source}


def report_json(report: Report, comparison: Comparison | None = None) -> str:
    return _document(
        files_checked=report.files_checked,
        tensorflow=_range(report.target),
        keras=_range(report.keras),
        restores=[_restore(restore) for restore in report.restores],
        diagnostics=[_diagnostic(diagnostic) for diagnostic in report.diagnostics],
        **({"against": list(map(_revision, report.against))} if report.against else {}),
        **({"comparison": _comparison(comparison)} if comparison else {}),
    )


def statistics_json(report: Report) -> str:
    rows = [
        {"code": code, "rule": rule, "count": number} for (code, rule), number in by_rule(report)
    ]
    return _document(statistics=rows)


def listings_json(listings: Iterable[Listing]) -> str:
    return _document(inventories=[_inventory(listing) for listing in listings])


def _document(**fields: object) -> str:
    text = display(json.dumps({"version": VERSION, **fields}, indent=2, ensure_ascii=False))
    # Escaped to ASCII, the output is the same valid JSON in any terminal encoding.
    return text + "\n" if text.isascii() else json.dumps(json.loads(text), indent=2) + "\n"


def _diagnostic(diagnostic: Diagnostic) -> Object:
    return {
        "code": diagnostic.code,
        "rule": diagnostic.rule,
        "severity": diagnostic.severity.value,
        "message": diagnostic.message,
        "help": diagnostic.help,
        **_point(diagnostic.location),
        "end_line": diagnostic.location.end_line,
        "end_column": diagnostic.location.end_column,
        "keys": diagnostic.keys,
        "cause": diagnostic.cause.value if diagnostic.cause else None,
        "reason": diagnostic.reason,
        "details": diagnostic.details,
        "fingerprint": diagnostic.fingerprint,
        "related": [{**_point(place), "message": message} for place, message in diagnostic.related],
    }


def _restore(restore: RestoreResult) -> Object:
    return {
        **_point(restore.location),
        "run": restore.run,
        "against": restore.against,
        "status": restore.status.value,
        "gaps": [_gap(gap) for gap in restore.gaps],
        "assumes": restore.assumes,
    }


def _revision(result: RevisionResult) -> Object:
    return {
        "revision": result.revision,
        "commit": result.commit,
        "affected": result.is_affected,
        "checkpoints": [
            {"name": name, "status": standing.value, "reason": without_credentials(reason)}
            for name, standing, reason in result.checkpoints
        ],
    }


def _comparison(comparison: Comparison) -> list[Object]:
    def side(variable: Variable | None) -> Object | None:
        return {"shape": sizes_of(variable.shape), "dtype": variable.dtype} if variable else None

    return [
        {"key": key, "fit": fit.value, "saved": side(saved), "restored": side(restored)}
        for key, fit, saved, restored in comparison.entries
    ]


def _inventory(listing: Listing) -> Object:
    return {
        "kind": listing.kind,
        "run": listing.run,
        **_point(listing.location),
        "variables": [_variable(variable) for variable in listing.inventory.variables],
        "gaps": [_gap(gap) for gap in listing.inventory.gaps],
    }


def _variable(variable: Variable) -> Object:
    return {
        "key": variable.key,
        "shape": sizes_of(variable.shape),
        "dtype": variable.dtype,
        "certain": variable.certain and HOLE not in variable.key,
        "role": variable.role.value,
        "created": _point(variable.location) if variable.location else None,
    }


def _gap(gap: Gap) -> Object:
    return {**_point(gap.location), "message": gap.message}


def _point(location: Location) -> Object:
    cell = {"cell": location.cell} if location.cell else {}
    return {"path": location.path, **cell, "line": location.line, "column": location.column}
