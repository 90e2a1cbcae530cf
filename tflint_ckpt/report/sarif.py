"""SARIF 2.1.0."""

import json
from collections.abc import Mapping, Sequence
from typing import Protocol
from urllib.parse import quote

from tflint_ckpt.core.diagnostic import Diagnostic, Report, Severity
from tflint_ckpt.core.fix import Fix
from tflint_ckpt.core.location import Location
from tflint_ckpt.report.json import Object
from tflint_ckpt.report.terminal import printable
from tflint_ckpt.report.text import prose

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}


class Described(Protocol):
    """What a report needs of a rule."""

    @property
    def code(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def severity(self) -> Severity: ...
    @property
    def summary(self) -> str: ...
    @property
    def manual(self) -> str: ...


def sarif(report: Report, rules: Sequence[Described], version: str) -> str:
    indices = {rule.code: index for index, rule in enumerate(rules)}
    driver = {"name": "tflint-ckpt", "semanticVersion": version, "rules": list(map(_rule, rules))}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": [_result(each, indices) for each in report.diagnostics],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule: Described) -> Object:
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
        {"id": number, **_location(place), "message": _message(printable(message))}
        for number, (place, message) in enumerate(diagnostic.related, 1)
    ]
    cause = {"cause": diagnostic.cause.value} if diagnostic.cause else {}
    return {
        "ruleId": diagnostic.code,
        "ruleIndex": indices[diagnostic.code],
        "level": _LEVELS[diagnostic.severity],
        "message": _message("\n".join(prose(diagnostic))),
        "locations": [_location(diagnostic.location)],
        **({"relatedLocations": related} if related else {}),
        **({"fixes": [_fix(diagnostic.fix)]} if diagnostic.fix else {}),
        "partialFingerprints": {"tflintCkpt/v1": diagnostic.fingerprint},
        "properties": {"keys": diagnostic.keys, **cause},
    }


def _fix(fix: Fix) -> Object:
    place, text = fix.edit
    replacement: Object = {"deletedRegion": _region(place), "insertedContent": {"text": text}}
    change = {"artifactLocation": _artifact(place), "replacements": [replacement]}
    return {"description": _message(printable(fix.title)), "artifactChanges": [change]}


def _location(place: Location) -> Object:
    # The lines of a cell are not those of its file, so the message names the cell.
    region = {"startLine": 1} if place.cell else _region(place)
    return {"physicalLocation": {"artifactLocation": _artifact(place), "region": region}}


def _artifact(place: Location) -> Object:
    uri = quote(place.path, errors="surrogateescape")
    return {"uri": f"file://{uri}"} if uri.startswith("/") else {"uri": uri, "uriBaseId": "SRCROOT"}


def _region(place: Location) -> Object:
    return {
        "startLine": place.line,
        "startColumn": place.column,
        "endLine": place.end_line,
        "endColumn": place.end_column,
    }


def _message(text: str) -> Object:
    if "](" in text:
        # Even plain text may embed a link, as `[text](target)`.
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": _without_placeholders(text)}


def _without_placeholders(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
