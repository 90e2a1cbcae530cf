import json
from dataclasses import replace

from tflint_ckpt import (
    Cause,
    Diagnostic,
    Gap,
    Inventory,
    Listing,
    Location,
    Related,
    Report,
    RestoreResult,
    Severity,
    Status,
    Target,
    Variable,
)
from tflint_ckpt.core.diagnostic import Remedy
from tflint_ckpt.core.shape import shape_of
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.report import text
from tflint_ckpt.report.code_frame import code_frame
from tflint_ckpt.report.json import listings_json, report_json
from tflint_ckpt.report.listing import tables
from tflint_ckpt.report.terminal import Style, Styler

RESTORE = Location("infer.py", 2, 5, 2, 30)
GAP = Gap(Location.point("net.py", 7), "lost track")
FAILURE = Diagnostic(
    code="CKP202",
    rule="shape-mismatch",
    severity=Severity.ERROR,
    message="1 variable will not fit",
    location=RESTORE,
    help="pass --units=8",
    keys=(f"dense{HOLE}/kernel",),
    cause=Cause.CONFIG,
    reason="it depends on --units",
    details=("w   code [4]   checkpoint [8]",),
    related=(Related(Location.point("train.py", 9, 3), "saved here"),),
)
REPORT = Report(
    diagnostics=(FAILURE,),
    restores=(
        RestoreResult(location=RESTORE, run="infer.py", against="train.py", status=Status.FAILED),
        RestoreResult(
            location=Location("eval.py", 2),
            run="eval.py",
            against=None,
            status=Status.UNVERIFIED,
            gaps=(GAP,),
        ),
    ),
    target=Target((1, 12), (1, 15), "requirements.txt"),
    files_checked=3,
)
VARIABLES = (
    Variable("w", shape_of([None, 10]), "float32"),
    Variable(f"b{HOLE}", None, None, certain=False),
)
LISTING = Listing("save", "train.py", Location.point("train.py", 9), Inventory(VARIABLES, (GAP,)))


def source(path: str, cell: int | None) -> list[str]:
    return ["def load():", "    saver.restore(sess, ckpt)"]


def frame(span: Location, *lines: str) -> list[str]:
    return list(code_frame(span, lines, Styler(), Style.RED))


def test_text() -> None:
    assert text.full(REPORT, source, Styler()).splitlines() == [
        "error[CKP202] shape-mismatch: 1 variable will not fit",
        "  --> infer.py:2:5",
        "  2 |     saver.restore(sess, ckpt)",
        "    |     ^^^^^^^^^^^^^^^^^^^^^^^^^",
        "   w   code [4]   checkpoint [8]",
        "   cause: it depends on --units",
        "   see: train.py:9:3: saved here",
        "   help: pass --units=8",
        "",
        "Checked 3 files. TensorFlow: 1.12 to 1.15 (requirements.txt).",
        "Restores: 0 verified, 1 failed, 1 not verified.",
        "  failed: infer.py:2 in `infer.py` against `train.py`",
        "  not verified: eval.py:2 in `eval.py`: lost track (net.py:7)",
        "Found 1 error.",
    ]


def test_the_summary_counts_calls_and_gives_one_remedy() -> None:
    def result(line: int, status: Status = Status.UNVERIFIED, **fields) -> RestoreResult:
        place = Location("a.py", line)
        return RestoreResult(location=place, run="a.py", against="b.py", status=status, **fields)

    restores = (
        result(1, remedy=Remedy.RUN),
        result(1, Status.VERIFIED, assumes=("both runs read the same `--vocab`",)),
        *[result(2, remedy=Remedy.RUN)] * 5,
        *(result(line, remedy=Remedy.TRACE) for line in (3, 4, 5)),
    )
    report = replace(REPORT, diagnostics=(), restores=restores)
    assert text.full(report, source, Styler()).splitlines()[1:] == [
        "Restores: 1 verified, 0 failed, 4 not verified.",
        "  verified: a.py:1 in `a.py` against `b.py` (not verified in 1 other run)",
        "    if both runs read the same `--vocab`",
        *(f"  not verified: a.py:{line} in `a.py` against `b.py`" for line in (2, 3, 4)),
        "  not verified: 1 more, listed by --format json",
        "To decide 3 more, let real TensorFlow build the model with --trace.",
        "No findings.",
    ]


def test_concise() -> None:
    assert text.concise(REPORT, Styler()) == "infer.py:2:5: CKP202 error: 1 variable will not fit\n"


def test_control_characters_stay_text() -> None:
    odd = "a\x1b[2J\n\u202e\udc80"
    diagnostic = replace(
        FAILURE, message=odd, help=odd, reason=odd, details=(odd,), location=Location(f"{odd}.py")
    )
    report = replace(REPORT, diagnostics=(diagnostic,))
    output = text.full(report, lambda path, cell: [odd], Styler()) + text.concise(report, Styler())
    assert output.count(r"a\x1b[2J\n\u202e\udc80") == 8
    assert output.replace("\n", "").isprintable()
    assert json.loads(report_json(report).encode("ascii"))["diagnostics"][0]["message"] == odd


def test_carets_line_up_after_tabs_and_wide_characters() -> None:
    assert frame(Location("a.py", 1, 6, 1, 9), "\t重 = f()") == [
        "  1 |     重 = f()",
        "    |          ^^^",
    ]


def test_a_long_span_or_line_is_cut() -> None:
    assert frame(Location("a.py", 1, 1, 50, 2), *["x"] * 50)[8:] == ["    | ..."]
    code, carets = frame(Location("a.py", 1, 5001, 1, 5002), "a" * 5000 + "X" + "a" * 5000)
    assert len(code) < 200
    assert code.index("X") == carets.index("^")


def test_a_missing_line_has_no_frame() -> None:
    assert frame(Location.point("a.py", 9), "x") == []


def test_report_json() -> None:
    document = json.loads(report_json(REPORT))
    assert document["version"] == 1
    assert document["tensorflow"] == {"min": "1.12", "max": "1.15", "source": "requirements.txt"}
    assert [each["status"] for each in document["restores"]] == ["failed", "unverified"]
    assert document["diagnostics"] == [
        {
            "code": "CKP202",
            "rule": "shape-mismatch",
            "severity": "error",
            "message": "1 variable will not fit",
            "help": "pass --units=8",
            "path": "infer.py",
            "line": 2,
            "column": 5,
            "end_line": 2,
            "end_column": 30,
            "keys": ["dense*/kernel"],
            "cause": "config",
            "reason": "it depends on --units",
            "details": ["w   code [4]   checkpoint [8]"],
            "fingerprint": "",
            "related": [{"path": "train.py", "line": 9, "column": 3, "message": "saved here"}],
        }
    ]


def test_listing_text() -> None:
    assert tables([LISTING], Styler()).splitlines() == [
        "save at train.py:9 in `train.py`: 2 variables",
        "  b*  [...]   ?          (uncertain)",
        "  w   [?,10]  float32",
        "  gap: net.py:7: lost track",
    ]


def test_listing_json() -> None:
    [inventory] = json.loads(listings_json([LISTING]))["inventories"]
    assert (inventory["kind"], inventory["path"], inventory["line"]) == ("save", "train.py", 9)
    assert [(v["key"], v["shape"], v["dtype"], v["certain"]) for v in inventory["variables"]] == [
        ("w", [None, 10], "float32", True),
        ("b*", None, None, False),
    ]
    assert inventory["gaps"][0]["message"] == "lost track"
