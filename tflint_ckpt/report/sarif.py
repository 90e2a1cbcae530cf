"""SARIF 2.1.0."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from tflint_ckpt.core.diagnostic import Diagnostic, Report, Severity
from tflint_ckpt.core.fix import Fix
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.rule import Rule
from tflint_ckpt.report.json import Object
from tflint_ckpt.report.terminal import printable
from tflint_ckpt.report.text import prose, with_cell

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_BASE = "SRCROOT"
_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}


def sarif(report: Report, rules: Sequence[Rule], version: str, top: Path) -> str:
    """The report's paths start at `top`, or are absolute."""
    indices = {rule.code: index for index, rule in enumerate(rules)}
    driver = {"name": "tflint-ckpt", "semanticVersion": version, "rules": list(map(_rule, rules))}
    run = {
        "tool": {"driver": driver},
        "originalUriBaseIds": {_BASE: {"uri": f"{top.as_uri().removesuffix('/')}/"}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(each, indices) for each in report.diagnostics],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule: Rule) -> Object:
    manual = _without_placeholders(rule.manual.strip())
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": _message(rule.summary),
        "fullDescription": _message(rule.summary),
        "help": {"text": manual, "markdown": manual},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
    }


def _result(diagnostic: Diagnostic, indices: Mapping[str, int]) -> Object:
    related = [
        {"id": number, **_location(place), "message": _message(with_cell(place, message))}
        for number, (place, message) in enumerate(diagnostic.related, 1)
    ]
    # GitHub shows a related location only where the message links to it.
    links = (
        f"see: [{_literal(with_cell(place, message))}]({number})"
        for number, (place, message) in enumerate(diagnostic.related, 1)
    )
    text = "\n".join((*map(_unlinked, prose(diagnostic)), *links))
    cause = {"cause": diagnostic.cause.value} if diagnostic.cause else {}
    fixes = [each.fix for each in (diagnostic, *diagnostic.others) if each.fix]
    return {
        "ruleId": diagnostic.code,
        "ruleIndex": indices[diagnostic.code],
        "level": _LEVELS[diagnostic.severity],
        "message": {"text": _without_placeholders(text)},
        "locations": [_location(diagnostic.location)],
        **({"relatedLocations": related} if related else {}),
        **({"fixes": [_fix(fixes)]} if fixes else {}),
        "partialFingerprints": {"tflintCkpt/v1": diagnostic.fingerprint},
        "properties": {"keys": diagnostic.keys, **cause},
    }


def _fix(fixes: Sequence[Fix]) -> Object:
    """They are one, since SARIF takes several fixes for alternatives."""
    by_file: dict[str, list[Object]] = defaultdict(list)
    for place, text in sorted(fix.edit for fix in fixes):
        replacement: Object = {"deletedRegion": _region(place), "insertedContent": {"text": text}}
        by_file[place.path].append(replacement)
    changes = [
        {"artifactLocation": _artifact(Location(path)), "replacements": replacements}
        for path, replacements in by_file.items()
    ]
    title = "; ".join(fix.title for fix in fixes)
    return {"description": _message(printable(title)), "artifactChanges": changes}


def _location(place: Location) -> Object:
    # The lines of a cell are not those of its file, so the message names the cell.
    region = _region(Location(place.path) if place.cell else place)
    return {"physicalLocation": {"artifactLocation": _artifact(place), "region": region}}


def _artifact(place: Location) -> Object:
    if (path := Path(place.path)).is_absolute():
        return {"uri": path.as_uri()}
    return {"uri": quote(place.path, errors="surrogateescape"), "uriBaseId": _BASE}


def _region(place: Location) -> Object:
    return {
        "startLine": place.line,
        "startColumn": place.column,
        "endLine": place.end_line,
        "endColumn": place.end_column,
    }


def _message(text: str) -> Object:
    return {"text": _without_placeholders(_unlinked(text))}


def _unlinked(text: str) -> str:
    """Even plain text may embed a link, as `[text](target)`."""
    return _literal(text) if "](" in text else text


def _literal(text: str) -> str:
    return text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")


def _without_placeholders(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
